"""The city, state and ZIP code of an address, and whether a street lies there.

Many street files name no city, so the `zipcodes` package supplies each ZIP code's cities and
centre. It holds its data, and asks no service.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from rapidfuzz.distance import OSA

from gvatlas_etl.geocoding.addresses import is_unit_name
from gvatlas_etl.geocoding.words import (
    COMMON_TYPES,
    DIRECTIONS,
    IN_FULL,
    STATES,
    TYPES,
    UNITS,
    clean,
    split,
)

_NEAREST_ZIPS = 4
_REGION_ZIPS = 300
_GRID = 200  # cells a degree, within which points share their nearest ZIP codes
_OTHER_ZIP_COST = 3
_IN_A_CITY = IN_FULL | DIRECTIONS | {"ST": "SAINT"}
_ZIP = re.compile(r"(\d{3,5})(?:\.0*|[- ]?\d{4})?")
_LAST_ZIP = re.compile(r"(?:^| )(\d{5})(?: ?\d{4})?$")
_COUNTRY = re.compile(r"(?:^| )(?:USA?|U S A|UNITED STATES(?: OF AMERICA)?)$")


class Place(NamedTuple):
    """Where an address or a side of a street is. An absent part is ''."""

    city: str = ""
    state: str = ""
    zip: str = ""

    def completed(self, other: "Place") -> "Place":
        """Return this place, with the parts that it lacks taken from another."""
        return Place(self.city or other.city, self.state or other.state, self.zip or other.zip)


NOWHERE = Place()


@lru_cache(maxsize=100_000)
def from_columns(city: str | None, state: str | None, zip_code: str | None) -> Place:
    """Read a place from cells, where a ZIP code may have lost its leading zeros."""
    digits = _ZIP.fullmatch((zip_code or "").strip())
    code = digits[1].zfill(5) if digits and int(digits[1]) else ""
    name, state = clean(city or ""), clean(state or "")
    if "," in name or "," in state:  # WASHINGTON, DC in one cell
        return _read(split(f"{name}, {state}"))._replace(zip=code)
    return Place(_city(split(name)), STATES.get(state, ""), code)


def _read(words: tuple[str, ...]) -> Place:
    """Read the words that follow a street: perhaps a unit, then a city, a state and a ZIP code."""
    text = _COUNTRY.sub("", " ".join(words).strip(", ")).strip(", ")
    zip_code = state = ""
    if found := _LAST_ZIP.search(text):
        before = text[: found.start()].split()[-1:]
        if before != ["#"] and (before == ["FL"] or not UNITS.intersection(before)):
            zip_code, text = found[1], text[: found.start()].strip(", ")
    rest = text.split()
    for size in (3, 2, 1):
        name = " ".join(rest[-size:])
        # WASHINGTON or NEW YORK, with no city before it, is the city.
        if name in STATES and (len(name) == 2 or _last_name(rest[:-size])):
            floor = name == "FL" and len(rest) > 1 and rest[-2][0].isdigit()
            state, rest = "" if floor else STATES[name], rest[:-size]
            break
    return Place(_city(_last_name(rest)), state, zip_code)


def _last_name(words: list[str]) -> list[str]:
    """Return the last run of words that is no unit's name."""
    name: list[str] = []
    for word in reversed(words):
        if (is_unit_name(word) and word not in DIRECTIONS) or (word in UNITS and word != "BAY"):
            if name or word != ",":
                break
        else:
            name.insert(0, word)
    return name if len("".join(name)) > 2 else []


def _city(words: Iterable[str]) -> str:
    return "".join([_IN_A_CITY.get(word, word) for word in words if word.isalpha()])


class Gazetteer:
    """The ZIP codes of the United States."""

    def __init__(self) -> None:
        """Read them, which takes about half a second."""
        import zipcodes

        name = cache(lambda text: _city(clean(text).replace("-", " ").split()))
        self.place_of: dict[str, Place] = {}
        self.zips_of: dict[str, list[str]] = defaultdict(list)
        self._located, centres = [], []
        for entry in zipcodes.list_all():  # type: ignore[no-untyped-call]
            code = entry["zip_code"]
            self.place_of[code] = Place(name(entry["city"]), entry["state"], code)
            for city in (entry["city"], *entry["acceptable_cities"], *entry["unacceptable_cities"]):
                self.zips_of[name(city)].append(code)
            if entry["zip_code_type"] == "STANDARD" and entry["active"]:
                self._located.append(code)
                centres.append((float(entry["long"]), float(entry["lat"])))
        self._centres = _on_sphere(*np.transpose(centres))
        self._region = cache(self._nearest_of_all)

    def zips(self, place: Place) -> frozenset[str]:
        """Return the ZIP codes of a place's city or, if that is unknown, of its ZIP code's."""
        for city, state, _ in (place, self.place_of.get(place.zip, NOWHERE)):
            codes = self.zips_of.get(city, ()) if city else ()
            if found := [code for code in codes if state in ("", self.place_of[code].state)]:
                return frozenset(found)
        return frozenset()

    def nearest(self, lon: float, lat: float) -> list[str]:
        """Return the ZIP codes whose centres are nearest to a point."""
        region = self._region(round(lon, 1), round(lat, 1))
        order = np.argsort(self._centres[region] @ _on_sphere(lon, lat))
        return [self._located[index] for index in region[order[-_NEAREST_ZIPS:]]]

    def _nearest_of_all(self, lon: float, lat: float) -> NDArray[np.intp]:
        return np.argpartition(self._centres @ _on_sphere(lon, lat), -_REGION_ZIPS)[-_REGION_ZIPS:]


gazetteer = cache(Gazetteer)


def _on_sphere(lon: ArrayLike, lat: ArrayLike) -> NDArray[np.float64]:
    lon, lat = np.radians(lon), np.radians(lat)
    return np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], axis=-1)


class Places:
    """Judges the places that addresses name against those of a reference's streets."""

    def __init__(self, cities: Iterable[str]) -> None:
        """Take the cities that the reference names."""
        self._cities = frozenset(cities) - {""}
        self._zips = lru_cache(maxsize=100_000)(lambda place: gazetteer().zips(place))
        self._nearest = cache(lambda x, y: gazetteer().nearest(x / _GRID, y / _GRID))
        self.after = lru_cache(maxsize=100_000)(self._after)

    def _after(self, last: str, following: tuple[str, ...]) -> Place | None:
        """Return the place named after a street's last word; None if the street goes on."""
        if not following:
            return NOWHERE
        place, first = _read(following), following[0]
        if first in (",", "#") or (first in UNITS and first != "BAY"):
            return place
        adjoining = following[: following.index(",")] if "," in following else following
        if all(word in COMMON_TYPES or word in DIRECTIONS for word in adjoining):
            return None
        if place.city and _city(adjoining).startswith(place.city):
            if len(last) > 2 and last in DIRECTIONS and self._knows(_city([last]) + place.city):
                return None  # MAIN ST NORTH BEND
            if self._knows(place.city):
                return place
        if any(word in TYPES or word in DIRECTIONS for word in adjoining if word != place.state):
            return None
        if first in TYPES or first in DIRECTIONS:
            return None
        if place.zip == first or last in TYPES or last in DIRECTIONS or last.isdigit():
            return place
        return None

    def _knows(self, city: str) -> bool:
        return city in self._cities or city in gazetteer().zips_of

    def cost(self, wanted: Place, sides: Iterable[Place], lon: float, lat: float) -> int | None:
        """Return what to take off a point's score; None if it lies in another town.

        `sides` is what the reference says about the street at this point.
        """
        costs = [
            _OTHER_ZIP_COST if wanted.zip and side.zip and wanted.zip != side.zip else 0
            for side in sides
            if self._agree(wanted, side, lon, lat)
        ]
        return min(costs, default=None)

    def _agree(self, wanted: Place, side: Place, lon: float, lat: float) -> bool:
        if wanted.zip and wanted.zip == side.zip:
            return True
        if wanted.state and side.state and wanted.state != side.state:
            return False
        if wanted.city and side.city and _alike(wanted.city, side.city):
            return self._in_state(wanted.state, side, lon, lat)
        zips = self._zips(wanted)
        if not zips:  # an unknown name is no evidence against a reference that names no town
            contradicted = (wanted.city and side.city) or (wanted.zip and side.zip)
            return not contradicted and self._in_state(wanted.state, side, lon, lat)
        if side.zip in gazetteer().place_of:
            return side.zip in zips
        if wanted.city and side.city and (theirs := self._zips(side)) and theirs.isdisjoint(zips):
            return False
        return not zips.isdisjoint(self._around(lon, lat))

    def _in_state(self, state: str, side: Place, lon: float, lat: float) -> bool:
        if not state or state == side.state:
            return True
        place_of = gazetteer().place_of
        codes = [side.zip] if side.zip in place_of else self._around(lon, lat)
        return any(place_of[code].state == state for code in codes)

    def _around(self, lon: float, lat: float) -> list[str]:
        return self._nearest(round(lon * _GRID), round(lat * _GRID))


def _alike(one: str, other: str) -> bool:
    return one == other or (len(one) > 6 and OSA.distance(one, other, score_cutoff=1) == 1)
