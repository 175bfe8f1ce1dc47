"""One street's geometry: where on it a house number, a block or a crossing lies."""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple, TypeVar

import numpy as np
import shapely

from gvatlas_etl.geocoding.places import Place

SETBACK_M = 15.0
"""How far a house stands from the centre line, and at least from the corner."""

_NEARBY_M = 200.0
_NEARBY_COST = 15
_DOUBTFUL_COST = 10
_JUMP = 150  # house numbers
_GAP_AT_CROSSING_M = 10.0
_STRETCH_GAP_M = 400.0
_METRES_A_DEGREE = 111_195.0
_LEFT, _CENTRE, _RIGHT = 1, 0, -1

T = TypeVar("T")
Point = tuple[float, float]


class Hit(NamedTuple):
    """A place where an address could be."""

    lon: float
    lat: float
    type: str
    cost: int
    places: tuple[Place, ...]


def metres(one: Point, other: Point) -> float:
    """Return the distance between two points of one city."""
    east = (one[0] - other[0]) * math.cos(math.radians(one[1]))
    return _METRES_A_DEGREE * math.hypot(east, one[1] - other[1])


class Line:
    """A segment of centre line, or an address point."""

    def __init__(self, points: list[Point], places: tuple[Place, ...]) -> None:
        """Take its vertices in longitude and latitude, and the places on its sides."""
        self.points, self.places = points, places

    @cached_property
    def reach(self) -> list[float]:
        """The metres from its start to each vertex."""
        return [0.0, *accumulate(metres(*pair) for pair in pairwise(self.points))]

    def at(self, share: float, side: int) -> Point:
        """Return the point at a share of the way along, set back on one side."""
        reach = self.reach
        length = reach[-1]
        if not length:
            return self.points[0]
        # The street that crosses at a corner may be a tract's border too.
        corner = min(SETBACK_M, length / 4)
        along = corner + share * (length - 2 * corner)
        end = bisect_right(reach, along)
        (x0, y0), (x1, y1) = self.points[end - 1], self.points[end]
        step = reach[end] - reach[end - 1]
        forward, aside = (along - reach[end - 1]) / step, side * SETBACK_M / step
        squeeze = math.cos(math.radians(y0))
        return (
            x0 + forward * (x1 - x0) - aside * (y1 - y0) / squeeze,
            y0 + forward * (y1 - y0) + aside * (x1 - x0) * squeeze,
        )


class Range(NamedTuple):
    """The house numbers on one side of a line, from its start to its end."""

    low: int
    high: int
    descends: bool
    side: int
    line: Line
    place: Place

    def takes(self, number: int) -> bool:
        """Say whether a number is odd or even as this side's are. Mixed ends allow both."""
        return (number - self.low) % 2 == 0 or (self.high - self.low) % 2 == 1

    def gap(self, number: float) -> float:
        """Return how far a number is outside the range."""
        return max(self.low - number, number - self.high, 0)

    def at(self, number: float, side: int) -> Point:
        """Return a number's point; for one outside the range, the nearer end."""
        span = self.high - self.low
        share = min(max((number - self.low) / span, 0), 1) if span else 0.5
        return self.line.at(1 - share if self.descends else share, side)


Ends = tuple[int | None, int | None]


class Road:
    """All that a reference holds of one street name, in whichever town."""

    def __init__(self) -> None:
        """Start with nothing."""
        self._lines: list[Line] = []
        self._ranges: list[Range] = []
        self._hundreds: dict[int, list[Range]] = {}
        self._numbers_at: dict[Point, list[tuple[Line, int]]] = defaultdict(list)
        self._doubts: dict[Range, int] = {}
        self._houses: dict[int, list[Line]] = defaultdict(list)

    def add_line(self, line: Line, left: Ends, right: Ends) -> None:
        """Add a centre line. One range for both sides says nothing of a house's side."""
        self._lines.append(line)
        sides = [(left, _CENTRE)] if left == right else [(left, _LEFT), (right, _RIGHT)]
        for ((start, end), side), place in zip(sides, line.places, strict=False):
            if start is not None and end is not None and (start or end):
                low, high = sorted((start, end))
                self._ranges.append(Range(low, high, start > end, side, line, place))
                self._numbers_at[line.points[0]].append((line, start))
                self._numbers_at[line.points[-1]].append((line, end))

    def add_house(self, point: Line, number: int) -> None:
        """Add an address point."""
        self._houses[number].append(point)

    def house(self, number: int) -> list[Hit]:
        """Return where a house number could be."""
        if points := self._houses.get(number):
            return [Hit(*point.points[0], "point", 0, point.places) for point in points]
        ranges = self._in_hundred(number // 100)
        return [
            Hit(*found.at(number, found.side), "address", self._doubt(found), (found.place,))
            for found in ranges
            if found.low <= number <= found.high and (found.takes(number) or not found.side)
        ]

    def nearby(self, number: int) -> list[Hit]:
        """Return the nearest places to a number that the reference lacks, within its block."""
        hits: list[tuple[float, Point, tuple[Place, ...]]] = []
        for found in self._in_hundred(number // 100):
            length, gap = found.line.reach[-1], found.gap(number)
            away = min(length * gap / max(found.high - found.low, 2), length)
            if away <= _NEARBY_M and not self._doubt(found):
                side = found.side if found.takes(number) else -found.side
                rank = gap + (0 if found.takes(number) else 10)
                hits.append((rank, found.at(number, side), (found.place,)))
        for other in self._house_numbers(number // 100 * 100, number // 100 * 100 + 99):
            if (gap := abs(other - number)) <= 20:
                rank = gap + 20 * (gap % 2)
                hits += [(rank, point.points[0], point.places) for point in self._houses[other]]
        hits.sort(key=lambda hit: hit[0])
        return [Hit(*point, "nearby", _NEARBY_COST, places) for _, point, places in hits]

    def block(self, first: int, last: int) -> list[Hit]:
        """Return the middle of a block, on the centre line, once for each town that has it."""
        hundreds = range(first // 100, min(last // 100, first // 100 + 50) + 1)
        touched = dict.fromkeys(found for at in hundreds for found in self._in_hundred(at))
        overlap = {found: min(found.high, last) - max(found.low, first) for found in touched}
        ranges = [found for found in touched if overlap[found] >= 0]
        # 1300-1500 names the block that ends at 1500, not also the one that begins there.
        ranges = [
            found
            for found in ranges
            if overlap[found] >= min(found.high - found.low, last - first) / 10
        ] or ranges
        ranges = [found for found in ranges if not self._doubt(found)] or ranges
        hits = []
        for group in _stretches([(found.line, found) for found in ranges]):
            # A publisher may give a block its actual numbers and the street file its possible
            # ones, so the block takes in its segments as far as its hundreds reach.
            low = max(min(found.low for found in group), first // 100 * 100)
            high = min(max(found.high for found in group), last // 100 * 100 + 99)
            middle = (low + high) / 2
            best = min(group, key=lambda found: (found.gap(middle), -overlap[found]))
            places = tuple({place for found in group for place in found.line.places})
            hits.append(Hit(*best.at(middle, _CENTRE), "block", self._doubt(best), places))
        return hits or list(self._block_of_houses(first, last))

    def _block_of_houses(self, first: int, last: int) -> Iterator[Hit]:
        houses = [point for at in self._house_numbers(first, last) for point in self._houses[at]]
        for group in _stretches([(point, point) for point in houses]):
            lons, lats = zip(*(point.points[0] for point in group), strict=True)
            middle = (min(lons) + max(lons)) / 2, (min(lats) + max(lats)) / 2
            yield Hit(*middle, "block", 0, tuple({point.places[0] for point in group}))

    def crossings(self, other: "Road") -> list[Hit]:
        """Return where another street meets this one, with or without a shared vertex."""
        shared = self._vertices.keys() & other._vertices.keys()
        meetings = [(point, self._vertices[point], other._vertices[point]) for point in shared]
        if not meetings and self._lines and other._lines:
            gap = _GAP_AT_CROSSING_M / _METRES_A_DEGREE
            ours, theirs = self._tree.geometries, other._tree.geometries
            for one, another in other._tree.query(ours, "dwithin", gap).T:
                x, y = shapely.shortest_line(ours[one], theirs[another]).coords[0]
                meetings.append(((x, y), self._lines[one], other._lines[another]))
        return [
            Hit(*point, "intersection", 0, one.places + another.places)
            for point, one, another in sorted(meetings, key=lambda meeting: meeting[0])
        ]

    def _doubt(self, found: Range) -> int:
        """Return a cost if a range breaks the numbering of the segments that it touches.

        Street files hold slips such as 1724 to 17, which would rival every range between.
        """
        if found not in self._doubts:
            line = found.line
            numbers = (found.high, found.low) if found.descends else (found.low, found.high)
            breaks, lopsided = [], False
            for number, point in zip(numbers, (line.points[0], line.points[-1]), strict=True):
                here = [(other, abs(n - number) > _JUMP) for other, n in self._numbers_at[point]]
                if jumps := [jump for other, jump in here if other is not line]:
                    breaks.append(all(jumps))
                lopsided |= (line, True) in here
            if found.high - found.low > _JUMP:
                doubtful = lopsided or any(breaks)
            else:
                doubtful = bool(breaks) and all(breaks)
            self._doubts[found] = _DOUBTFUL_COST * doubtful
        return self._doubts[found]

    def _in_hundred(self, hundred: int) -> list[Range]:
        if hundred not in self._hundreds:
            low, high = 100 * hundred, 100 * hundred + 99
            self._hundreds[hundred] = [r for r in self._ranges if r.low <= high and r.high >= low]
        return self._hundreds[hundred]

    def _house_numbers(self, first: int, last: int) -> list[int]:
        numbers = self._sorted_numbers
        return numbers[bisect_left(numbers, first) : bisect_right(numbers, last)]

    @cached_property
    def _sorted_numbers(self) -> list[int]:
        return sorted(self._houses)

    @cached_property
    def _vertices(self) -> dict[Point, Line]:
        return {point: line for line in self._lines for point in line.points}

    @cached_property
    def _tree(self) -> shapely.STRtree:
        points = [point for line in self._lines for point in line.points]
        owners = [index for index, line in enumerate(self._lines) for _ in line.points]
        return shapely.STRtree(np.asarray(shapely.linestrings(points, indices=owners)))


def _stretches(items: list[tuple[Line, T]]) -> list[list[T]]:
    """Group things whose lines are close to one another, so that two towns stay apart."""
    groups: list[list[tuple[Line, T]]] = []
    for item in items:
        joined, apart = [item], []
        for group in groups:
            if any(_close(item[0], line) for line, _ in group):
                joined = group + joined
            else:
                apart.append(group)
        groups = [*apart, joined]
    return [[thing for _, thing in group] for group in groups]


def _close(one: Line, other: Line) -> bool:
    return one is other or any(
        metres(one.points[ours], other.points[theirs]) <= _STRETCH_GAP_M
        for ours in (0, -1)
        for theirs in (0, -1)
    )
