"""Street names: reading them, and finding the streets that a written name could mean."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from gvatlas_etl.geocoding import words as vocabulary
from gvatlas_etl.geocoding.words import COMMON_TYPES, DIRECTIONS, IN_FULL, TYPES

# What each liberty takes off a score of 100.
_MOVED_DIRECTION = 2
_MISSING_TYPE = 5
_MISSING_DIRECTION = 8
_MISSPELLING = 12
_OTHER_TYPE = 20

_ORDINAL = re.compile(r"0*(\d+?)(?:ST|ND|RD|TH|D)?")
_ROUTE = re.compile(r"([A-Z ]+?) ?(\d+[A-Z]?)(?: ROAD| HIGHWAY| FREEWAY)?")
_BEGINNING = re.compile(rf"^(?:{'|'.join(vocabulary.BEGINNINGS)})\b")
_LONG_TYPES = [word for word in dict.fromkeys(TYPES.values()) if len(word) > 5]
_DIGITS = re.compile(r"\d+")


class Street(NamedTuple):
    """A street's name in parts: N MAIN ST SW is N, MAIN, STREET, SW. An absent part is ''."""

    before: str
    name: str
    type: str
    after: str

    @property
    def directions(self) -> set[str]:
        """Its directions, wherever they stand."""
        return {self.before, self.after} - {""}


Candidates = list[tuple[Street, int]]
"""Streets, each with the cost of taking it for the name that was written."""


def joined(
    prefix: str | None,
    pre_type: str | None,
    name: str | None,
    type_: str | None,
    suffix: str | None,
) -> str | None:
    """Join a street file's columns into one name.

    A part that the name already holds is not repeated. A code that is no direction, such as
    Washington's BN for a street between two quadrants, is left out.
    """
    if not (words := list(vocabulary.split(vocabulary.clean(name or "")))):
        return None
    before, after, kind = (vocabulary.clean(part or "") for part in (prefix, suffix, type_))
    ending = words[1:]
    directed = bool(ending) and DIRECTIONS.get(ending[-1], "?") == DIRECTIONS.get(after)
    typed = any(
        TYPES.get(word, word) == TYPES.get(kind, kind) for word in ending[-1 - directed :][:1]
    )
    parts = [
        before in DIRECTIONS and not (ending and words[0] == before) and prefix,
        vocabulary.clean(pre_type or "") != words[0] and pre_type,
        name,
        kind.isalpha() and len(kind) > 1 and not typed and type_,
        after in DIRECTIONS and not (directed and (typed or not kind)) and suffix,
    ]
    return " ".join(part for part in parts if part)


def readings(written: Sequence[str]) -> Iterator[Street]:
    """Yield the ways to read a name's words, the usual way first.

    CEDAR RIDGE is a ridge named Cedar, or else Cedar Ridge Drive without its type.
    """
    words = [word for word in _numerals(written) if word.isalnum() or word in ("&", "1/2")]
    if len(words) > 3 and words[-3] in TYPES:
        quadrant = DIRECTIONS.get(words[-2], "?") + DIRECTIONS.get(words[-1], "?")
        if quadrant in DIRECTIONS:
            words[-2:] = [quadrant]
    lettered = len(words) == 2 and TYPES.get(words[0]) == "AVENUE" and len(words[1]) == 1
    if len(words) > 1 and words[-1] in DIRECTIONS and not lettered:
        yield from _readings(words[:-1], DIRECTIONS[words[-1]])
    yield from _readings(words, "")


def _readings(words: list[str], after: str) -> Iterator[Street]:
    if len(words) > 2 and TYPES.get(words[-2], "?") == TYPES.get(words[-1]):
        words = words[:-1]  # MORSE ST STREET, from a name's column that holds the type too
    endings = [(words, "")]
    if len(words) > 1 and words[-1] in TYPES:
        endings.insert(0, (words[:-1], TYPES[words[-1]]))
    for name, type_ in endings:
        if len(name) > 1 and name[0] in DIRECTIONS:
            yield _street(DIRECTIONS[name[0]], name[1:], type_, after)
        if name:
            yield _street("", name, type_, after)


def _street(before: str, words: list[str], type_: str, after: str) -> Street:
    full = ["AND" if word == "&" else IN_FULL.get(word, word) for word in words]
    route = _ROUTE.fullmatch(" ".join(full))
    if route and (system := vocabulary.ROUTES.get(route[1])):
        # HIGHWAY 12 stands to US HIGHWAY 12 as MAIN does to MAIN STREET.
        return Street(before, f"ROUTE{route[2]}", "" if system == "ANY" else system, after)
    if len(words) > 1 and words[0] == "ST":
        full[0] = "SAINT"
    name = " ".join(word for word in full if word not in vocabulary.OPTIONAL or len(full) == 1)
    name = _BEGINNING.sub(lambda found: vocabulary.BEGINNINGS[found[0]], name)
    return Street(before, name.replace(" ", ""), type_, after)


def _numerals(words: Sequence[str]) -> list[str]:
    """Write 21ST, 21 and TWENTY FIRST alike."""
    result: list[str] = []
    for word in words:
        previous = result[-1] if result else ""
        if word in vocabulary.ORDINALS:
            tens = vocabulary.TENS[result.pop()] if previous in vocabulary.TENS else 0
            result.append(str(tens + vocabulary.ORDINALS[word]))
        elif word[0].isdigit() and (ordinal := _ORDINAL.fullmatch(word)):
            result.append(ordinal[1])
        elif not (word in ("TH", "ND") and previous.isdigit()):
            result.append(word)
    return result


class StreetIndex:
    """The street names of a reference."""

    def __init__(self, streets: Iterable[Street]) -> None:
        """Index the streets by name."""
        self._named: dict[str, list[Street]] = defaultdict(list)
        for street in streets:
            self._named[street.name].append(street)
        # One slip leaves a name's first or last letter, and nearly its length, as they were.
        self._by_end: dict[tuple[int, str, int], list[str]] = defaultdict(list)
        for name in filter(None, self._named):
            for end in (0, -1):
                self._by_end[end, name[end], len(name)].append(name)
        self.exact = lru_cache(maxsize=200_000)(self._exact)
        self.similar = lru_cache(maxsize=200_000)(self._similar)

    def _exact(self, words: tuple[str, ...]) -> Candidates:
        """Return the streets of this name whose type and directions do not contradict it."""
        return _cheapest(
            found for written in readings(words) for found in self._agreeing(written, 0)
        )

    def _similar(self, words: tuple[str, ...]) -> Candidates:
        """Return the streets that would agree but for one slip, in the name or in the type."""
        found: Candidates = []
        for corrected in _with_type_corrected(words):
            found += [(street, cost + _MISSPELLING) for street, cost in self.exact(corrected)]
        written = next(readings(words), None)
        if written is None:
            return []
        if written.name in self._named:
            # A number or a letter names a different street for each type: 5TH ST is not 5TH AVE.
            if written.type in COMMON_TYPES and len(written.name) > 2 and written.name.isalpha():
                others = self._agreeing(written._replace(type=""), _OTHER_TYPE - _MISSING_TYPE)
                found += [(street, cost) for street, cost in others if street.type in COMMON_TYPES]
        elif len(written.name) >= 4:
            length = len(written.name)
            limit = 1 if length < 10 else 2
            near: list[str] = []
            for end, size in product((0, -1), range(length - limit, length + limit + 1)):
                near += self._by_end.get((end, written.name[end], size), ())
            for name, slips, _ in process.extract(
                written.name, near, scorer=OSA.distance, score_cutoff=limit, limit=None
            ):
                if _DIGITS.findall(name) == _DIGITS.findall(written.name):
                    found += self._agreeing(written._replace(name=name), _MISSPELLING * int(slips))
        return _cheapest(found)

    def _agreeing(self, written: Street, cost: int) -> Iterator[tuple[Street, int]]:
        namesakes = self._named.get(written.name, [])
        # Where a town has both W GRAY ST and GRAY ST, the first is not the second.
        distinct = written.directions and any(s.directions == written.directions for s in namesakes)
        for street in namesakes:
            if distinct and not street.directions:
                continue
            if street.type == written.type:
                total = cost
            elif not (street.type and written.type):
                total = cost + _MISSING_TYPE
            else:
                continue
            if (street.before, street.after) == (written.before, written.after):
                yield street, total
            elif (ours := street.directions) == (theirs := written.directions):
                yield street, total + _MOVED_DIRECTION
            elif ours < theirs or theirs < ours:
                yield street, total + _MISSING_DIRECTION


def _with_type_corrected(words: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    at = len(words) - (2 if len(words) > 2 and words[-1] in DIRECTIONS else 1)
    if at > 0 and words[at] not in TYPES:
        for type_ in _LONG_TYPES:
            if OSA.distance(words[at], type_, score_cutoff=1) == 1:
                yield (*words[:at], type_, *words[at + 1 :])


def _cheapest(found: Iterable[tuple[Street, int]]) -> Candidates:
    return list(dict(sorted(found, key=lambda candidate: -candidate[1])).items())
