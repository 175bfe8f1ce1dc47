"""A TOML file whose tables become options, and whose faults are named by their line."""

import glob
import os
import re
import tomllib
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import MISSING, dataclass, fields, replace
from difflib import get_close_matches
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any, get_origin, get_type_hints

from pydantic import ValidationError

from gvatlas.errors import ProjectError
from gvatlas.options import explain

Place = tuple[str | int, ...]
"""The keys and positions that lead from the top of the file to a value."""


@dataclass(frozen=True)
class Document:
    """A parsed file. Its relative paths start from `folder`."""

    path: Path
    folder: Path
    text: str
    content: dict[str, Any]

    @staticmethod
    def read(path: Path, folder: Path) -> "Document":
        """Parse a file."""
        try:
            text = path.read_text(encoding="utf-8-sig")
            return Document(path, folder, text, tomllib.loads(text))
        except FileNotFoundError:
            raise ProjectError(f"There is no file {path}. `gvatlas init` writes one.") from None
        except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
            raise ProjectError(f"{path} is not valid TOML in UTF-8: {error}") from None

    def fault(self, place: Place, message: str) -> ProjectError:
        """Return an error that names the line of a place."""
        return ProjectError(f"{self.path}, line {self._line(place)}: {message}")

    def table(self, place: Place, known: Collection[str]) -> dict[str, Any]:
        """Return a table, which must have no other keys than these."""
        table = _at(self.content, place)
        heading = ".".join(key for key in place if isinstance(key, str))
        if not isinstance(table, dict):
            raise self.fault(place, f"{heading} must be a table.")
        for key in table:
            if key not in known:
                message = f"{heading or 'a project'} has no key {key!r}. {suggest(key, known)}"
                raise self.fault((*place, key), message)
        return table

    def tables(self, *place: str) -> Iterator[Place]:
        """Yield the place of each [[table]] of a name, or of its one [table]."""
        with suppress(KeyError):
            found = _at(self.content, place)
            if isinstance(found, list):
                for index in range(len(found)):
                    yield (*place, index)
            else:
                yield place

    def options(self, place: Place, *classes: type[Any]) -> list[Any]:
        """Share a table's keys among some options classes, and return an object of each."""
        table = self.table(place, [key for kind in classes for key in keys(kind)])
        return [self._options(place, kind, table) for kind in classes]

    def _options(self, place: Place, kind: type[Any], table: dict[str, Any]) -> Any:
        types = get_type_hints(kind)
        for field in fields(kind):
            needed = field.default is MISSING and field.default_factory is MISSING
            if needed and (key := field.name.rstrip("_")) not in table:
                raise self.fault(place, f"this table needs the key {key!r}.")
        given = {
            name: _listed(table[key])
            if get_origin(types[name]) in (tuple, Sequence)
            else table[key]
            for key, name in keys(kind).items()
            if key in table
        }
        try:
            made = kind(**given)
            anchored = {
                name: self._anchor((*place, name.rstrip("_")), value)
                for name, value in vars(made).items()
            }
            return replace(made, **anchored)
        except ValidationError as error:
            faulty = [str(name).rstrip("_") for name in error.errors()[0]["loc"][:1]]
            raise self.fault((*place, *faulty), explain(error)) from None
        except TypeError as error:  # from a validator that turns a table into pairs
            raise self.fault(place, f"a value has the wrong type: {error}") from None

    def _anchor(self, place: Place, value: Any) -> Any:
        """Expand ~ and $VARIABLE in paths, and make them absolute."""
        if isinstance(value, list | tuple):
            return type(value)(self._anchor(place, item) for item in value)
        if not isinstance(value, Path):
            return value
        for variable in re.findall(r"\$\{?([A-Za-z_]\w*)", str(value), re.ASCII):
            if not os.environ.get(variable):  # as under cron, which reads no profile
                raise self.fault(place, f"the variable {variable} is not set.")
        path = Path(os.path.expanduser(os.path.expandvars(value)))  # noqa: PTH111
        literal = not glob.has_magic(str(path)) or (self.folder / path).exists()
        return (self.folder if literal else Path(glob.escape(str(self.folder)))) / path

    def _line(self, place: Place) -> int:
        """Find where a place begins, by parsing more and more lines: tomllib keeps no positions."""
        lines, before = self.text.split("\n"), 0
        for count in range(1, len(lines) + 1):
            try:
                _at(tomllib.loads("\n".join(lines[:count])), place)
                break
            except tomllib.TOMLDecodeError:
                continue  # the lines end inside a value
            except LookupError:
                before = count
        return before + 1


def keys(kind: type[Any]) -> dict[str, str]:
    """Return the field for each key of an options class. A dry run is the whole job's choice."""
    return {field.name.rstrip("_"): field.name for field in fields(kind) if field.name != "dry_run"}


def suggest(given: str, known: Collection[str]) -> str:
    """Return a sentence that names the nearest of some words, or else all of them."""
    near = get_close_matches(given.lower(), list(known), n=1)
    return f"Did you mean {near[0]!r}?" if near else f"There are: {', '.join(known) or 'none'}."


def _at(content: dict[str, Any], place: Place) -> Any:
    return reduce(getitem, place, content)  # type: ignore[arg-type]


def _listed(value: object) -> object:
    return value if isinstance(value, list | dict) else [value]
