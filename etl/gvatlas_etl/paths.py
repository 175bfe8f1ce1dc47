"""Finding the files that paths and globs name. Nothing here opens one."""

import glob
from collections.abc import Iterable
from pathlib import Path

from gvatlas.errors import InputError

_SIDECARS = {".shx", ".dbf", ".prj", ".cpg", ".sbn", ".sbx", ".qix", ".xml"}


def expand(patterns: Iterable[str | Path]) -> list[Path]:
    """Return the files that paths or globs name, once each, without shapefiles' other parts."""
    paths: dict[Path, None] = {}
    for pattern in (Path(pattern).expanduser() for pattern in patterns):
        found = [pattern] if pattern.exists() else glob.glob(str(pattern), recursive=True)  # noqa: PTH207
        if not found:
            raise InputError(f"There is no file {pattern}.")
        paths |= dict.fromkeys(Path(path).absolute() for path in sorted(map(str, found)))
    shapefiles = {path.with_suffix("") for path in paths if path.suffix.lower() == ".shp"}
    return [
        path
        for path in paths
        if path.suffix.lower() not in _SIDECARS or path.with_suffix("") not in shapefiles
    ]


def parts(path: Path) -> list[Path]:
    """Return the files that hold a path's content: a shapefile's parts, or a folder's files."""
    if path.is_dir():
        return sorted(part for part in path.rglob("*") if part.is_file())
    if path.suffix.lower() != ".shp":
        return [path]
    beside = path.parent.glob(f"{glob.escape(path.stem)}.*")
    return [path, *sorted(part for part in beside if part.suffix.lower() in _SIDECARS)]
