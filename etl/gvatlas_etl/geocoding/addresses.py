"""The grammar of an address line: its house number or block, its street, and what follows."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from gvatlas_etl.geocoding.words import DIRECTIONS, PARTS, TYPES, UNITS

_HYPHENATED = 10**9  # keeps Queens's 37-12 apart from 3712 and from 37012
_NUMBER = re.compile(r"0*(\d{1,7})(?:-(\d{1,3})\b)?")
# 100 BLOCK ST and 100 BLOCK ISLAND RD are houses.
_BLOCK = r"(?:BLOCKS?|BLKS?|BLCK)\b(?!\sISLAND|\s(?:ST|STREET|AVE|RD|ROAD)(?:,|$))(?:\sOF\b)?"
_LEADER = re.compile(
    rf"""(?:
        (?P<masked>\d{{0,6}}X{{1,3}}\b|\d{{1,6}}\*\*)              # 040XX, 40**
        | UNIT(?=\s{_BLOCK})                                      # UNIT BLOCK is 0 to 99
        | (?P<first>\d{{1,7}})(?:
            (?:\s?-\s?|\sTO\s)(?P<last>\d{{1,7}})[A-Z]?\b          # 5448-5462
            | (?:\s?[&/,]\s?\d{{1,7}}\b(?!\s(?:ST|STREET|AVE|AVENUE)\b))+  # 5448 & 5450
            | \s1/2\b | -?[A-Z]\b | -?(?=BL) | \b                  # 5448 1/2, 5448A, 100BLK
        )
    ),?\s?(?P<block>{_BLOCK})?""",
    re.VERBOSE,
)
_THOUSANDS = re.compile(r"^(\d\d?),(?=\d{3} )")
_JOINS = frozenset({"AND", "&", "/", "@", "AT"})


class Numbered(NamedTuple):
    """A line that begins with a house number or a block."""

    first: int
    last: int | None
    """The end of a block; None for a house."""
    hyphenated: int | None
    """The house number, if 37-12 is one number and not a range."""
    rest: str


@lru_cache(maxsize=100_000)
def house_number(text: str | None) -> int | None:
    """Return a street file's house number as an integer that keeps its order and parity."""
    found = _NUMBER.match(text or "")
    if found is None:
        return None
    return int(found[1]) if found[2] is None else _hyphenated(found[1], found[2])


def _hyphenated(cross_street: str, house: str) -> int:
    return _HYPHENATED + 1000 * int(cross_street) + int(house)


def numbered(line: str) -> Numbered | None:
    """Split the number or the block off the start of a cleaned line."""
    line = _THOUSANDS.sub(r"\1", line) if "," in line[:3] else line
    found = _LEADER.match(line)
    if found is None:
        return None
    rest = line[found.end() :]
    if found["masked"]:
        low, high = (int(re.sub("[X*]", digit, found["masked"])) for digit in "09")
        return Numbered(low, high if low else max(high, 99), None, rest)
    first = int(found["first"] or 0)
    if found["last"] is None:
        return Numbered(first, first // 100 * 100 + 99 if found["block"] else None, None, rest)
    last = int(found["last"])
    hyphenated = _hyphenated(found["first"], found["last"]) if len(found["last"]) < 4 else None
    if found["block"] or (first < last and first % 100 <= 1 and last % 100 >= 98):
        return Numbered(min(first, last), max(first, last), hyphenated, rest)
    return Numbered(first, None, hyphenated, rest)


def crossings(words: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], tuple[str, ...]]]:
    """Yield each way to split words at a sign or a word that joins two streets."""
    start = 2 if words[:2] in (("CORNER", "OF"), ("INTERSECTION", "OF")) else 0
    for at in range(start + 1, len(words) - 1):
        if words[at] in _JOINS:
            yield words[start:at], words[at + 1 :]


def endings(words: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], tuple[str, ...]]]:
    """Yield each way to split words into a street and what follows it, longest street first."""
    end = words.index(",") if "," in words else len(words)
    if _stray_part(words[end + 1 :]) and end:
        yield from endings(words[:end] + words[end + 1 :])
        return
    for at in range(1, end):
        if words[at] == "#" or (words[at] in UNITS and _ends_street(words, at)):
            end = at
            break
    for at in range(end, 0, -1):
        yield words[:at], words[at:]


def _stray_part(words: tuple[str, ...]) -> bool:
    """Say whether words after a comma go on with the street, as in K ST, NW, WASHINGTON."""
    if not words or not (words[0] in DIRECTIONS or words[0] in TYPES):
        return False
    alone = len(words) == 1 or words[1] in (",", "#") or words[1] in UNITS
    quadrant = len(DIRECTIONS.get(words[0], "")) == 2
    return alone or quadrant or _stray_part(words[1:])


def _ends_street(words: tuple[str, ...], at: int) -> bool:
    """Say whether a word such as STE or LOT begins a unit, and is not part of a name."""
    following = words[at + 1] if at + 1 < len(words) else ""
    return following == "#" or (is_unit_name(following) and following not in TYPES)


def is_unit_name(word: str) -> bool:
    """Say whether a word can only be the name of a suite or a floor: 200, B, 3A, REAR."""
    return not word.isalpha() or len(word) == 1 or word in PARTS
