from datetime import datetime

import pytest
import shapely
from pyproj import Transformer

from gvatlas.errors import InputError

HEADER = "id,time,lon,lat\n"
GOOD = HEADER + "a,2014-01-27 03:35,-77.001,38.861\nb,2014-07-14 23:43,-77.009,38.847\n"
TIMES = "SELECT occurred_at::text, time_precision_seconds FROM core.shot ORDER BY 1"


@pytest.mark.parametrize("within", [None, "city"])
def test_rows_far_from_the_rest_are_rejected(put, put_areas, rows, within):
    put_areas({"all": shapely.box(-77.1, 38.8, -76.9, 39)}, name="city")
    far = "c,2014-02-01 01:01,-0.002,0.001\nd,2014-02-01 01:01,0,0\ne,2014-02-01 01:01,77.0,38.9\n"
    done = put("shots", GOOD + far, within=within)
    assert (done.rows_read, done.rows_loaded, done.rows_rejected) == (5, 2, 3)
    found = rows("SELECT row_number, content->>'lon', reason FROM core.rejected_row ORDER BY 1")
    assert [row[:2] for row in found] == [(4, "-0.002"), (5, "0"), (6, "77.0")]
    assert all("outside" in row[2] for row in found)


def test_a_distant_town_is_kept_with_its_own_time_zone(put, rows):
    city = [f"a{n},2020-01-15 12:01,{-77 - n / 100},38.9\n" for n in range(20)]
    town = [f"b{n},2020-01-15 12:01,{-87.7 - n / 100},41.8\n" for n in range(10)]
    assert put("shots", HEADER + "".join(city + town)).rows_loaded == 30
    assert rows("SELECT DISTINCT occurred_at::time::text FROM core.shot ORDER BY 1") == [
        "17:01:00",
        "18:01:00",
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEADER + "a,2014-01-27 03:35,38.9,-77.0\n", "swapped"),
        ("id,time,x,y\na,2014-01-27 03:35,403249,138982\n", "--crs"),
        (HEADER + "a,13/01/2014 03:35,-77,38.9\nb,01/14/2014 03:35,-77,38.9\n", "mixes"),
        ("id,when seen,lon,lat\na,2014-01-27,-77,38.9\n", "--column time=HEADER"),
        ("time,timestamp,lon,lat\n22:15,2020-03-15 02:15,-77,38.9\n", "disagrees with 'time'"),
        ("case id,report id,time,lon,lat\n1,2,2014-01-27,-77,38.9\n", "--column key="),
        ("time,lon,lat,Birth Date\n2014-01-27,-77,38.9,1980-01-01\n", "birth dates"),
        ("time,address\n2014-01-27,100 K St NW\n", "--timezone"),
        (
            "time,lon,lat,note\n" + '2014-01-27,-77,38.9,"a\n' + "2014-01-28,-77,38.9,b\n" * 2,
            "quotation",
        ),
        (HEADER, "no rows"),
        ("", "empty"),
    ],
)
def test_a_file_that_cannot_be_understood_changes_nothing(put, rows, text, cause):
    with pytest.raises(InputError, match=cause):
        put("shots", text)
    assert rows("SELECT count(*) FROM core.dataset") == [0]
    assert rows("SELECT count(*) FROM pg_tables WHERE schemaname = 'core_partitions'") == [0]


def test_projected_coordinates_are_converted_and_degrees_are_kept_exactly(put, rows):
    x, y = Transformer.from_crs(4326, "ESRI:102003", always_xy=True).transform(-77.03, 38.9)
    put("shots", f"time,x,y\n2014-01-27 03:35,{x},{y}\n", crs="ESRI:102003")
    put("shots", "time,x,y\n2015-01-27 03:35,-77.03200000000001,38.918706741200005\n")
    projected, exact = rows("SELECT ST_X(geom), ST_Y(geom) FROM core.shot ORDER BY occurred_at")
    assert projected == pytest.approx((-77.03, 38.9), abs=1e-7)
    assert exact == (-77.03200000000001, 38.918706741200005)


def test_times_in_a_changed_hour_follow_the_earlier_clock_and_are_flagged(put, rows):
    put("shots", HEADER + "a,2011-11-06 01:30,-74,40.7\nb,2011-03-13 02:30,-74,40.7\n")
    assert rows("SELECT occurred_at::text, local_time, time_flag FROM core.shot ORDER BY 1") == [
        ("2011-03-13 07:30:00+00", datetime(2011, 3, 13, 3, 30), "nonexistent"),
        ("2011-11-06 05:30:00+00", datetime(2011, 11, 6, 1, 30), "ambiguous"),
    ]


@pytest.mark.parametrize(
    ("headers", "cells", "instant", "precision"),
    [
        ("datetime", "2014-07-05T03:43:46Z", "2014-07-05 03:43:46", 1),
        ("date,time", "7/4/2014,23:43:46", "2014-07-05 03:43:46", 1),
        ("datetime", "2014/07/05 09:13:46+0530", "2014-07-05 03:43:46", 1),
        ("timestamp", "1404531826000", "2014-07-05 03:43:46", 1),
        ("date time", "1/27/06 3:35", "2006-01-27 08:35:00", 60),
        ("date", "7/14/2017 8:14:39 AM", "2017-07-14 12:14:39", 1),
        ("date", '"July 14th, 2017 12:05 am"', "2017-07-14 04:05:00", 60),
        ("date", "27.01.2006 15:35", "2006-01-27 20:35:00", 60),
        ("date,hour", "6/1/18,13", "2018-06-01 17:00:00", 3600),
        ("date,time range", "5/30/2008,3:00AM -4:00AM", "2008-05-30 07:00:00", 3600),
        ("date,time range", "5/30/2008,3-5PM", "2008-05-30 19:00:00", 7200),
        ("DATE OCC,TIME OCC", "03/21/2020 12:00:00 AM,130", "2020-03-21 05:30:00", 60),
        ("report date,start date", "2017-10-28,2017-10-20", "2017-10-20 04:00:00", 86400),
        ("year,month,day", "2017,10,20", "2017-10-20 04:00:00", 86400),
    ],
)
def test_times_are_read_with_their_precision(put, rows, headers, cells, instant, precision):
    put("shots", f"{headers},lon,lat\n{cells},-77,38.9\n")
    assert rows(TIMES) == [(f"{instant}+00", precision)]
    assert rows("SELECT timezone FROM core.dataset") == ["America/New_York"]


def test_digits_that_are_always_zero_are_not_precision(put, rows):
    put("shots", HEADER + "a,2014-01-27 03:35:00,-77,38.9\nb,2014-01-28 04:10:00,-77,38.9\n")
    put("shots", HEADER + "c,2015/01/27 00:00:00+00,-77,38.9\nd,2015/01/28 00:00:00+00,-77,38.9\n")
    assert rows(TIMES)[1:3] == [("2014-01-28 09:10:00+00", 60), ("2015-01-27 05:00:00+00", 86400)]


def test_dates_that_fit_both_orders_are_month_first_and_the_summary_says_so(put, rows):
    done = put("shots", HEADER + "a,1/2/2014 3:35,-77,38.9\nb,3/4/2014 3:35,-77,38.9\n")
    assert rows("SELECT local_time::date::text FROM core.shot ORDER BY 1") == [
        "2014-01-02",
        "2014-03-04",
    ]
    assert any("month first" in note for note in done.notes)


def test_a_time_in_utc_beside_a_local_date_and_hour_is_named(put, rows):
    text = """
        time,date,hour,lon,lat
        2010-01-01 06:00:00,1/1/2010,0,-95.4,29.7
        2010-07-02 03:00:00,7/1/2010,22,-95.4,29.7
    """
    with pytest.raises(InputError, match="'time' disagrees with 'date' and 'hour'"):
        put("shots", text.replace("03:00:00", "01:00:00"))
    assert any("disagrees with 'date' and 'hour' unless" in n for n in put("shots", text).notes)
    assert put("shots", text, timezone="UTC").rows_unchanged == 2
    assert put("shots", text, column={"date": "date", "time": "hour"}).rows_unchanged == 2
    assert rows("SELECT timezone FROM core.dataset") == ["America/Chicago"]


def test_the_rows_of_three_victims_become_one_event(put, rows):
    row = "7,2019-08-23 22:10,-73.8,40.7,"
    text = f"INCIDENT_KEY,time,lon,lat,STATISTICAL_MURDER_FLAG\n{row}FALSE\n{row}TRUE\n{row}FALSE\n"
    done = put("shots", text)
    assert (done.rows_loaded, done.rows_duplicate) == (1, 2)
    assert rows("SELECT source_key, victim_count, fatal FROM core.shot") == [("7", 3, True)]


def test_shared_and_broken_keys_lose_no_event_and_spend_no_id(put, rows):
    put("shots", GOOD)
    before = rows("SELECT shot_id FROM core.shot WHERE source_key = 'a'")
    broken = "".join(f"#REF!,2014-03-0{day} 01:01,-77,38.9\n" for day in (1, 2, 3, 4))
    text = GOOD + "a,2014-01-27 03:36,-77.001,38.861\n" + broken
    assert (put("shots", text).rows_loaded, put("shots", text).rows_loaded) == (5, 0)
    assert put("shots", GOOD).rows_unchanged == 2
    assert rows("SELECT count(*) FROM core.shot") == [7]
    assert rows("SELECT shot_id FROM core.shot WHERE local_time = '2014-01-27 03:35'") == before


def test_identical_rows_without_a_key_both_load_but_only_once(put):
    assert put("shots", "time,lon,lat\n" + "1/27/14 3:35,-77.001,38.861\n" * 2).rows_loaded == 2
    resaved = "LAT;LON;Time\n" + "38,861;-77,0010;2014-01-27T08:35:00Z\n" * 2
    assert put("shots", resaved).rows_unchanged == 2


def test_keys_that_start_again_in_each_file_do_not_overwrite_events(put):
    put("shots", GOOD)
    next_year = GOOD.replace("2014", "2015").replace("38.8", "38.9")
    with pytest.raises(InputError, match="start again"):
        put("shots", next_year)
    assert put("shots", next_year, column="key=").rows_loaded == 2


def test_offences_are_classed_and_unknown_ones_are_listed(put, rows, write):
    offenses = [
        "13A",
        "09B",
        "ASSAULT W/DANGEROUS WEAPON",
        "Simple assault",
        "Drug/Narcotic Violations",
        "Statutory rape",
        "Mopery",
    ]
    weapons = ["12", "KNIFE", "GUN", "", "", "", ""]
    lines = (
        f"{n},2018-06-01 01:0{n},-77,38.9,{o},{w}\n"
        for n, (o, w) in enumerate(zip(offenses, weapons, strict=True))
    )
    text = "id,time,lon,lat,offense,weapon\n" + "".join(lines)
    assert any("Mopery (1)" in note for note in put("crimes", text).notes)
    assert rows("SELECT class, firearm FROM core.crime ORDER BY source_key") == [
        ("violent", True), ("other", False), ("violent", True), ("other", None), ("drug", None),
        ("other", None), (None, None),
    ]  # fmt: skip
    own = write("Offense,Class\nmopery,other\n* assault,Violent\n", "codes.csv")
    assert put("crimes", text, codes=own).rows_updated == 2


def test_each_offence_of_one_incident_is_a_crime(put, rows):
    row = "9,2018-06-01 01:01,-77,38.9,"
    put("crimes", f"incident number,time,lon,lat,offense\n{row}Robbery\n{row}Narcotics\n")
    assert rows("SELECT class FROM core.crime ORDER BY 1") == ["drug", "violent"]


def test_an_address_in_parts_is_joined_and_kept_unplaced(put, rows):
    text = """
        Date,Block Range,Street Name,Type,Suffix,Offense
        1/27/10,9600-9699,MARLIVE,LN,-,Theft
        1/27/10,"9,650",MARLIVE,LN,-,Theft
        1/27/10,100-199,NAN,ST,W,Theft
    """
    put("crimes", text, timezone="america/chicago")
    assert rows("SELECT address, geom FROM core.crime ORDER BY 1") == [
        ("100-199 NAN ST W", None),
        ("9600-9699 MARLIVE LN", None),
        ("9650 MARLIVE LN", None),
    ]


def test_a_reload_places_addresses_and_a_later_one_without_streets_keeps_them(put, rows):
    text = "time,address\n2020-01-01 01:01,100 Main St\n2020-01-01 01:01,5 Nowhere Rd\n"
    put("shots", text, timezone="America/New_York")
    put("streets", "number,street,lon,lat\n100,Main St,-77.01,38.9\n", name="s", file="s.csv")
    assert put("shots", text, geocode_with="s").rows_updated == 2
    assert put("shots", text).rows_unchanged == 2
    found = rows("SELECT ST_X(geom), match_type = 'unmatched' FROM core.shot ORDER BY address")
    assert found == [(pytest.approx(-77.01), False), (None, True)]


@pytest.mark.parametrize(
    ("headers", "cells"),
    [
        ("Date,Time,AM/PM", "3/14/2020,10:15,PM"),
        ("Date,Time,AM/PM", "3/14/2020,10:15 PM,PM"),
        ("Date Time,Time Zone", "3/15/2020 02:15,UTC"),
        ("Date,Time (UTC)", "3/15/2020,02:15"),
        ("Occurred Date Time,Occurred Date,Occurred Time", "3/14/2020 10:15 PM,3/14/2020,2215"),
        ("incident_time,incident_timestamp", "22:15,2020/03/15 02:15:00+00"),
        ("date_,time", "2020-03-13 20:00:00-04,22:15"),
        ("Date of Report,Date1 of Occurrence,Time1 of Occurrence", "3/20/2020,3/14/2020,22:15"),
    ],
)
def test_every_column_that_bears_on_a_time_is_read(put, rows, headers, cells):
    put("shots", f"{headers},lon,lat\n" + f"{cells},-77,38.9\n" * 3)
    assert set(rows(TIMES)) == {("2020-03-15 02:15:00+00", 60)}


def test_an_offset_that_the_hour_column_belies_shifts_no_row(put, rows):
    text = "id,occurred on date,hour,lon,lat\n1,2023-09-02 23:10:00+00,23,-71.1,42.3\n"
    with pytest.raises(InputError, match="--ignore-offsets"):
        put("shots", text)
    for options, hour in (({"ignore_offsets": True}, 23), ({"timezone": "UTC"}, 19)):
        put("shots", text, **options)
        assert rows("SELECT local_time FROM core.shot") == [datetime(2023, 9, 2, hour, 10)]


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("1.001;-77,01;38,91\n2.000;-77,02;38,92\n3,0;-77,03;38,93", ["1001", "2000", "3"]),
        ("1,001;-77.01;38.91\n2.000;-77.02;38.92\n3.0;-77.03;38.93", ["1001", "2.000", "3"]),
    ],
)
def test_a_numeric_key_is_read_by_its_files_decimal_mark(put, rows, text, keys):
    put("shots", "id;lon;lat;time\n" + "".join(f"{row};2020-01-01\n" for row in text.split()))
    assert rows("SELECT source_key FROM core.shot ORDER BY 1") == keys


def test_a_citys_own_numbers_are_not_taken_for_national_codes(put, rows):
    offenses = {
        100: "Homicide",
        200: "Rape",
        300: "Vehicular hijacking",
        600: "Theft",
        900: "Arson",
    }
    lines = (f"{code},{name},2018-06-01,-77,38.9,0\n" for code, name in offenses.items())
    put("crimes", "UCR Code,Offense,date,lon,lat,Shooting\n" + "".join(lines))
    assert rows("SELECT offense FROM core.crime WHERE class = 'violent' ORDER BY 1") == [
        "Homicide",
        "Rape",
        "Vehicular hijacking",
    ]
    assert rows("SELECT DISTINCT firearm FROM core.crime") == [None]


@pytest.mark.parametrize("pair", ["(38.9, -77.01)", "[-77.01, 38.9]"])
def test_a_pair_of_degrees_is_read_in_either_order(put, rows, pair):
    put("shots", f'time,coordinates\n2020-01-01,"{pair}"\n')
    assert rows("SELECT ST_AsText(geom) FROM core.shot") == ["POINT(-77.01 38.9)"]


def test_a_withheld_point_is_placed_by_its_address_and_cross_street(put, rows):
    lines = '"LINESTRING(-77.01 38.9,-77 38.9)",Main St\n"LINESTRING(-77 38.9,-77 38.91)",Oak St\n'
    put(
        "streets", "wkt,street,from address,to address\n" + lines.replace("\n", ",1,99\n"), name="s"
    )
    text = """
        time,address,cross street,lon,lat
        2020-01-01 01:01,MAIN ST,OAK ST,REDACTED,REDACTED
        2020-01-01 01:02,50 OAK ST,MAIN ST,-1.0,-1.0
    """
    put("shots", text, geocode_with="s")
    assert rows("SELECT match_type FROM core.shot ORDER BY 1") == ["address", "intersection"]


def test_a_namesake_street_of_another_city_does_not_set_the_time_zone(put, rows):
    put("streets", "number,street,lon,lat\n1,Main St,-77.01,38.9\n", name="s", file="s.csv")
    text = "time,address\n" + "".join(f"2020-01-01 01:01,{n}01 Main St\n" for n in range(12))
    with pytest.raises(InputError, match="time zone is unknown"):
        put("shots", text, geocode_with="s")
    put("shots", text, geocode_with="s", timezone="America/Chicago")
    assert rows("SELECT DISTINCT local_time FROM core.shot") == [datetime(2020, 1, 1, 1, 1)]
