import geopandas as gpd
import pytest

from gvatlas import InputError
from gvatlas.api.load import load
from gvatlas.api.measures import aggregate

pytestmark = pytest.mark.usefixtures("database")

VIOLENT = ["HOMICIDE", "SEX ABUSE", "ROBBERY", "ASSAULT W/DANGEROUS WEAPON"]


def test_washingtons_violent_crimes_are_counted_as_geopandas_counts_them(real_data):
    tracts, crimes = (
        real_data / "dc/tracts_2010.geojson",
        real_data / "dc/Crime_Incidents_in_2017.zip",
    )
    load("tracts", tracts, name="t")
    load("crimes", crimes, name="c")
    made = aggregate("c", tracts="t", as_="m", where=["class=violent"])

    points = gpd.read_file(crimes).drop_duplicates(["CCN", "START_DATE", "OFFENSE", "geometry"])
    points = points[points["OFFENSE"].isin(VIOLENT)].to_crs(26985)
    joined = points.sjoin_nearest(gpd.read_file(tracts).to_crs(26985), max_distance=50)
    expected = joined["GEOID"].value_counts().reindex(made.values.index, fill_value=0)
    assert made.counts["snapped"] == 27
    assert made.counts["counted"] == len(points)
    # Projecting bends an edge by millimetres, and these points lie on the border streets.
    assert (made.values - expected).abs().sum() <= 0.01 * len(points)


def test_one_citys_crimes_do_not_give_the_rest_of_its_county_zeros(real_data):
    load("tracts", real_data / "houston/harris_tracts_2010.geojson", name="t")
    load("crimes", real_data / "houston/crime_2010_geocoded.csv.gz", name="c")
    with pytest.raises(InputError, match="195 of 786 tracts"):
        aggregate("c", tracts="t", as_="m", where=["class=violent"])
    assert aggregate("c", tracts="t", as_="m", empty_as_null=True).values.isna().sum() == 195
