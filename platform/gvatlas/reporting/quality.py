"""The quality of the data behind the runs: what was loaded, left out and placed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePath

from sqlalchemy import Connection

from gvatlas.events import EVENT_TABLES
from gvatlas.reporting.blocks import Row, Table, number, pairs
from gvatlas.reporting.reading import column, fetch

# A kind that is not listed shows totals only, so a new restricted kind is safe by default.
_PUBLIC = {"shots", "crimes", "outlets", "tracts", "streets", "places", "place-crime"}
_LATEST_LOADS = 10
_MEASURES = """
    WITH RECURSIVE used AS (
        SELECT * FROM core.measure WHERE dataset = :tracts AND (
            measure = ANY(:named)
            OR measure IN (SELECT measure FROM results.coefficient WHERE run_id = :run)
        )
        UNION
        SELECT m.* FROM core.measure AS m
        JOIN used ON m.dataset = used.dataset AND m.measure = ANY(used.source_measures)
    )
    SELECT * FROM used ORDER BY measure
"""


@dataclass(frozen=True)
class Dataset:
    """A row of `core.dataset`, with its tables and the notes of its latest load."""

    row: Row
    tables: Sequence[Table]
    notes: Sequence[str]


def datasets(connection: Connection, runs: list[Row]) -> list[Dataset]:
    """Describe each dataset that the runs rest on; with no runs, every dataset."""
    measures = {(m["dataset"], m["measure"]): m for r in runs for m in _measures(connection, r)}
    used = {name for run in runs for name in run["datasets"]}
    used |= {name for measure in measures.values() for name in measure["source_datasets"]}
    found = []
    for row in fetch(connection, "SELECT * FROM core.dataset ORDER BY dataset"):
        name = row["dataset"]
        if runs and name not in used:
            continue
        query = "SELECT * FROM core.load WHERE dataset = :name ORDER BY load_id DESC LIMIT :most"
        loads = fetch(connection, query, name=name, most=_LATEST_LOADS)
        if row["kind"] in _PUBLIC:
            own = [measure for key, measure in measures.items() if key[0] == name]
            tables = [*_public(connection, row, loads), _measure_table(own)]
            notes = [
                note for load in loads if load["kind"] == row["kind"] for note in load["notes"]
            ]
            found.append(Dataset(row, tables, list(dict.fromkeys(notes))))
        else:
            found.append(Dataset(row, [_restricted(loads)], []))
    return found


def cautions(connection: Connection, run: Row) -> list[str]:
    """Return the reasons why a run may be out of date."""
    given = {name: run[name] for name in ("run_id", "model", "name", "datasets", "started_at")}
    changed = """
        SELECT DISTINCT dataset FROM core.load WHERE dataset = ANY(:datasets)
        AND loaded_at > :started_at AND rows_loaded + rows_deleted > 0 ORDER BY 1
    """
    later = """
        SELECT run_id, status FROM results.run
        WHERE model = :model AND name = :name AND run_id > :run_id AND status <> 'running'
        ORDER BY run_id DESC LIMIT 1
    """
    names = column(fetch(connection, changed, **given), "dataset")
    remade = [m["measure"] for m in _measures(connection, run) if m["made_at"] > run["started_at"]]
    return [
        *[f"Since this run, a load has changed {', '.join(names)}."] * bool(names),
        *[f"Since this run, these measures were made again: {', '.join(remade)}."] * bool(remade),
        *(
            f"A later run of this name, number {row['run_id']}, {row['status']}."
            for row in fetch(connection, later, **given)
        ),
    ]


def _measures(connection: Connection, run: Row) -> list[Row]:
    if run["model"] != "bym":
        return []
    options = run["options"]
    named = [options[name] for name in ("outcome", "population", "expected") if options[name]]
    return fetch(connection, _MEASURES, tracts=options["tracts"], named=named, run=run["run_id"])


def _measure_table(measures: list[Row]) -> Table:
    rows = [
        {"Measure": row["measure"], "Origin": row["origin"], "What it is": row["label"] or ""}
        for row in measures
    ]
    return Table("Measures that were used", "", rows, labels=3)


def _public(connection: Connection, dataset: Row, loads: list[Row]) -> Iterator[Table]:
    if dataset["kind"] in EVENT_TABLES:
        yield _events(connection, dataset)
    rows = [
        {
            "Loaded": f"{load['loaded_at']:%Y-%m-%d}",
            "Files": _files(load["files"]),
            **{
                name.capitalize(): number(load[f"rows_{name}"])
                for name in ("read", "loaded", "unchanged", "duplicate", "rejected")
            },
        }
        for load in loads
    ]
    yield Table("Rows in the latest loads", "", rows, labels=2)
    query = """
        SELECT reason, count(*) FROM core.rejected_row WHERE load_id = ANY(:loads)
        GROUP BY 1 ORDER BY 2 DESC, 1
    """
    reasons = fetch(connection, query, loads=column(loads, "load_id"))
    rejected = [{"Reason": row["reason"], "Rows": number(row["count"])} for row in reasons]
    yield Table("Why rows were rejected", "", rejected)


def _files(files: list[str]) -> str:
    more = f" and {len(files) - 3:,} more" if len(files) > 3 else ""
    return ", ".join(PurePath(file).name for file in files[:3]) + more


def _events(connection: Connection, dataset: Row) -> Table:
    query = f"""
        SELECT count(*)::float8 AS "Events",
               min(local_time)::date AS "First date", max(local_time)::date AS "Last date",
               (count(*) - count(geom))::float8 AS "Without a place",
               count(*) FILTER (WHERE match_type IS NOT NULL AND geom IS NOT NULL)::float8
                   AS "Placed by their address",
               count(*) FILTER (WHERE time_precision_seconds >= 3600)::float8
                   AS "Timed only to the hour or the day",
               count(time_flag)::float8 AS "In an hour when the clocks changed"
        FROM core.{EVENT_TABLES[dataset["kind"]].name} WHERE dataset = :name
    """
    found = fetch(connection, query, name=dataset["dataset"])[0]
    return pairs("Stored events", "", [*found.items(), ("Time zone", dataset["timezone"])])


def _restricted(loads: list[Row]) -> Table:
    def count(value: int) -> str:
        return "1 to 10" if 0 < value <= 10 else number(value)

    rows = [
        {
            "Loaded": f"{load['loaded_at']:%Y-%m-%d}",
            "Read": count(load["rows_read"]),
            # One count of the two would give the other away.
            "Rejected": count(load["rows_rejected"])
            if not 0 < load["rows_read"] - load["rows_rejected"] <= 10
            else number(None),
        }
        for load in loads
    ]
    return Table("Rows in the latest loads", "These records are restricted.", rows)
