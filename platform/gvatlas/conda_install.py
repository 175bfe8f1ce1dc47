"""The child process of `Tool.install`. Its arguments are the marker file and the packages."""

import asyncio
import sys
from pathlib import Path

import rattler


async def install(marker: Path, packages: list[str]) -> None:
    """Install the packages into the marker's folder, then create the marker."""
    prefix = marker.parent
    downloads = prefix.parent / "downloads"
    records = await rattler.solve(
        ["conda-forge"],
        packages,
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=downloads, show_progress=False)
    marker.touch()


if __name__ == "__main__":
    try:
        asyncio.run(install(Path(sys.argv[1]), sys.argv[2:]))
    except Exception as error:
        sys.exit(str(error))
