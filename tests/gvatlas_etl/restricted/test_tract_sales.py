"""The public summaries of sales by tract. All records are made up."""

from datetime import date
from itertools import count

import numpy as np
import pytest

import gvatlas
from gvatlas.database.connection import connect
from gvatlas.models.risk.disclosure import is_safe

TRACTS = "abcde"


@pytest.fixture
def market(agency):
    """Load five tracts, and return a function that loads sales and recoveries in them."""
    squares = [
        f"POLYGON(({x} 38, {x + 1} 38, {x + 1} 39, {x} 39, {x} 38))" for x in range(-99, -94)
    ]
    rows = ({"geoid": g, "geometry": square} for g, square in zip(TRACTS, squares, strict=True))
    agency.load("tracts", *rows)
    numbers = count(1000)

    def sales(tract, number, day="2019-06-15", **changes):
        home = {"purchaser_lon": -98.5 + TRACTS.index(tract), "purchaser_lat": 38.5}
        return [
            {"sale_id": n, "purchaser_id": n, "serial": f"AB{n}", "sale_date": day}
            | {"transaction_type": "sale", **home, **changes}
            for n in (next(numbers) for _ in range(number))
        ]

    return sales


def publish(*datasets):
    query = f"SELECT * FROM restricted.publish_tract_sales({', '.join(['%s'] * len(datasets))})"
    return gvatlas.sql(query, datasets, role="etl").published_year.tolist()


def shown(column="sales", year=2019):
    query = f"SELECT geoid, {column} FROM gis.tract_sales WHERE year = %s AND {column} IS NOT NULL"
    return dict(gvatlas.sql(query, [year], role="gis").to_numpy().tolist())


def test_a_closed_year_is_published_once_with_its_small_counts_hidden(agency, market, tmp_path):
    rows = [
        *market("a", 29, "2019-01-05"),
        *market("a", 1, "2019-12-31"),
        *market("a", 5, transaction_type="denial"),
        *market("b", 12),
        *market("c", 3),
        *market("d", 40, purchaser_id="collector"),
        *market("a", 20, "2018-07-01"),  # the records begin in the middle of that year
        *market("a", 20, "2020-06-01"),  # and end in the middle of this one
        *market("a", 1, "2002-06-01"),  # a mistyped year
    ]
    agency.sell(*rows, tracts="tracts")
    assert publish("sales") == [2019]
    # c and d hold four purchasers between them, so b is hidden with them.
    assert shown() == {"a": 30}

    agency.sell(*market("a", 1), *market("a", 20, date.today().isoformat()))
    assert publish("sales") == list(range(2020, date.today().year))
    assert (shown(), shown(year=2020)) == ({"a": 30}, {"a": 20})

    (tmp_path / "keys.txt").write_text("1000\n")
    gvatlas.delete("sales", keys=tmp_path / "keys.txt")
    assert shown() == {}


def test_recoveries_are_shown_only_where_the_rest_are_many_too(agency, market):
    sold = {tract: market(tract, 30, "2019-01-05") for tract in "abcd"}
    agency.sell(
        *(row for rows in sold.values() for row in rows),
        *market("a", 20, "2021-01-01"),
        tracts="tracts",
    )

    def recover(rows, day):
        guns = ({"make": "Glock", "serial": row["serial"], "recovery_date": day} for row in rows)
        agency.load("recoveries", *guns)

    recover(sold["a"][:12] + sold["b"][:25] + sold["c"][:2], "2019-01-20")
    recover(sold["d"][:14] + sold["a"][:3], "2020-01-05")  # the 365th day; three for a second time
    recover(sold["d"][14:16], "2020-01-06")
    assert publish("sales", "recoveries") == []
    recover([{"serial": "ZZ999"}], "2022-01-05")  # one stray date covers nothing
    assert publish("sales", "recoveries") == []
    recover([{"serial": f"ZZ{number}"} for number in range(10, 30)], "2020-12-31")
    assert publish("sales", "recoveries") == [2019]
    assert shown() == dict.fromkeys("abcd", 30)
    assert shown("recovered") == {"d": 14}
    gvatlas.delete("recoveries")
    assert shown() == {}


def test_no_small_count_is_shown_or_left_by_subtraction(database):
    random = np.random.default_rng(1)
    with connect("etl") as connection:
        for _ in range(300):
            counts = random.choice([0, 1, 4, 10, 11, 12, 50], random.integers(2, 7)).tolist()
            geoids = [None, *map(str, range(1, len(counts)))]  # the first have no tract
            query = "SELECT * FROM restricted.shown_counts(%s::text[], %s::int8[], %s::int8[])"
            found = dict(connection.execute(query, [geoids, counts, counts]).fetchall())
            assert all(n >= 11 and counts[int(geoid)] == n for geoid, n in found.items())
            left = sum(counts) - sum(found.values())
            assert not found or is_safe([left, left - counts[0]])
            assert len(found) >= sum(n >= 11 for n in counts[1:]) - 1
