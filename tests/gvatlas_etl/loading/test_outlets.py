import pytest

from gvatlas.errors import InputError

LIST = """
    License Number,Trade Name,License Type,Status,Issue Date,End Date,Address
    1,The Corner,Restaurant,Active,2010-01-15,,100 Main Street
    2,CORNER,Liquor Store,Active,2015-01-15,,100 MAIN ST
    3,Next Door,Tavern,Active,2010-01-15,,100 Main Street
    4,Gone,Tavern,Cancelled,2010-01-15,2012-06-30,4 Oak Ave
    5,Not Yet,Tavern,Pending,,,5 Oak Ave
    6,=1+1,Wholesaler,Active,,,6 Oak Ave
    7,<script>,Speakeasy,Active,,,7 Oak Ave
"""


def premises(rows, period):
    return rows(f"SELECT class FROM core.active_premises('d', {period}) ORDER BY 1")


def test_premises_are_counted_once_for_the_period_in_which_they_traded(put, rows):
    assert any("Speakeasy (1)" in note for note in put("outlets", LIST).notes)
    assert premises(rows, "'2012-06-30', '2012-12-31'") == ["not retail", *["on-premise"] * 3, None]
    assert premises(rows, "'2016-01-01', '2016-12-31'") == [
        "both",
        "not retail",
        "on-premise",
        None,
    ]
    assert rows("SELECT name FROM core.outlet WHERE source_key > '5' ORDER BY 1") == [
        "<script>",
        "=1+1",
    ]
    assert put("outlets", LIST).rows_unchanged == 7


def test_each_dated_list_is_counted_by_itself(put, rows):
    header = "License,Type,Address\n"
    put("outlets", header + "1,Bar,1 A St\n2,Bar,2 A St\n", as_of="2010-11-01")
    put("outlets", "Licensees as of August 4 2016\n" + header + "1,Grocery,1 A St\n")
    assert premises(rows, "'2010-01-01', '2010-12-31'") == ["on-premise"] * 2
    assert (
        premises(rows, "'2017-01-01', '2017-12-31'")
        == premises(rows, "NULL, NULL")
        == ["off-premise"]
    )
    with pytest.raises(InputError, match="--as-of"):
        put("outlets", header + "1,Bar,1 A St\n")


@pytest.mark.parametrize(
    ("state", "codes", "classes"),
    [
        ("TX", "MB P BG LB", ["on-premise", "off-premise", "both", "not retail"]),
        ("", "20 21 41 47", ["off-premise", "off-premise", "on-premise", "on-premise"]),
        ("DC", "A B C D", ["off-premise", "off-premise", "on-premise", "on-premise"]),
        ("FL", "20 41 P B", [None] * 4),
    ],
)
def test_a_states_licence_codes_are_not_applied_to_another(put, rows, state, codes, classes):
    lines = (f"{n},{code},{n} A St,{state}\n" for n, code in enumerate(codes.split(), 1))
    put("outlets", "License,License Type,Address,State\n" + "".join(lines))
    assert rows("SELECT class FROM core.outlet ORDER BY source_key") == classes


def test_a_licence_that_has_ended_counts_only_in_a_period_in_which_it_ran(put, rows):
    text = """
        License,Type,Status,Status Change Date,Expiration Date,Address
        1,Bar,Active,2015-01-15,2017-01-14,1 A St
        2,Grocery,Surrendered,2015-03-15,2017-01-14,2 A St
    """
    put("outlets", text)
    assert premises(rows, "'2015-01-01', '2015-12-31'") == ["off-premise", "on-premise"]
    assert premises(rows, "'2016-01-01', '2016-12-31'") == ["on-premise"]
    assert premises(rows, "NULL, NULL") == ["on-premise"]
