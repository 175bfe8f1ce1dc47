"""The page's size with large inputs, which are copies of small fits' rows. `-s` prints it."""

import pytest

import gvatlas

pytestmark = pytest.mark.slow

# Each copy moves up to 2 km within one of 16 cities, and to one of 12 years.
A_MILLION_SHOTS = """
    CREATE TEMPORARY TABLE copies AS
    SELECT 10000 + row_number() OVER () AS id, local_time + copy % 12 * interval '365 days' AS at,
           ST_Translate(geom, copy % 4 * 0.3 + random() / 50, copy / 4 % 4 * 0.3 + random() / 50)
               AS geom, run_id, triggered_probability, rescaled_gap
    FROM results.event_trigger, generate_series(1, 1200) AS copy LIMIT 1000000;

    INSERT INTO core.shot
        (dataset, source_key, occurred_at, local_time, time_precision_seconds, geom)
    SELECT 'shots', 'copy' || id, at, at, 60, geom FROM copies;
    INSERT INTO results.event_trigger (
        run_id, event_id, source_key, merged_count, local_time, geom, triggered_probability,
        cascade_id, generation, rescaled_gap, occurred_at
    )
    SELECT run_id, id, 'copy' || id, 1, at, geom, triggered_probability, id, 0, rescaled_gap, at
    FROM copies
"""
EIGHT_TIMES_THE_TRACTS = """
    INSERT INTO core.tract (dataset, geoid, population, geom)
    SELECT dataset, geoid || '-' || copy, population, ST_Translate(geom, copy, 0)
    FROM core.tract, generate_series(1, 7) AS copy;
    INSERT INTO results.tract_risk OVERRIDING USER VALUE
    SELECT renamed.* FROM results.tract_risk AS risk, generate_series(1, 7) AS copy,
        jsonb_populate_record(risk, jsonb_build_object('geoid', risk.geoid || '-' || copy)) renamed
"""


def test_a_million_shots_and_many_tracts_fit_in_ten_megabytes(database, report):
    def measured(what):
        page = report()
        print(f"{what}: {len(page.text.encode()) / 1e6:.1f} MB")
        assert len(page.text.encode()) < 10e6
        return page

    gvatlas.simulate_shots(name="shots", events=1000, days=365)
    gvatlas.fit_hawkes(events="shots", placebos=0)
    gvatlas.sql(A_MILLION_SHOTS, role="etl")
    page = measured("A million shots")
    assert sum(page.hover(page.panels("Where the events were")[0])["Events"][0]) > 1_000_000

    slopes = gvatlas.simulate_tracts(name="state", size=9000).slopes
    gvatlas.fit_bym(tracts="state", outcome="events", log=tuple(slopes), draws=400)
    # Rounded corners give each tract as many points as a census one has.
    gvatlas.sql("UPDATE core.tract SET geom = ST_ChaikinSmoothing(geom, 5)", role="etl")
    page = measured("With 9,000 tracts")
    assert len(page.panels("Crude and fitted risk")[1]["classes"]) == 9000

    gvatlas.sql(EIGHT_TIMES_THE_TRACTS, role="etl")
    page = measured("With 72,000 tracts")
    observed = page.hover(page.panels("Crude and fitted risk")[1])["Observed"][0]
    assert sum(observed) == pytest.approx(
        gvatlas.get_run("state").table("tract_risk").observed.sum(), rel=0.001
    )
