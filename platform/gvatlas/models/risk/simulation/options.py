"""The options of `gvatlas simulate sales`."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from gvatlas.options import Name, Seed, options

MAX_RECORDS = 12_000_000


@options
class SalesOptions:
    """The synthetic records to make."""

    out: Path | None = None
    """The folder to write the files to."""

    name: Name | None = None
    """The dataset to load the sales into; synthetic_sales unless only files are asked for. The
    other files become NAME_recoveries, NAME_arrests and so on."""

    sales: Annotated[int, Field(ge=1_000)] = 150_000
    """The number of records dated 2010 to 2020, denials included."""

    earlier: Annotated[int, Field(ge=0)] = 0
    """The number of further records dated 1996 to 2009, which serve as history."""

    coin_flips: bool = False
    """Give every sale the same risk, so that nothing predicts a recovery."""

    seed: Seed = 1
    """The random seed. The same seed and options give the same files."""

    def __post_init__(self) -> None:
        if self.sales + self.earlier > MAX_RECORDS:
            raise ValueError(f"at most {MAX_RECORDS:,} records can be simulated")

    @property
    def dataset(self) -> str | None:
        """The sales dataset to load, if any."""
        return self.name or (None if self.out else "synthetic_sales")
