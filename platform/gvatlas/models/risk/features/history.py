"""Counting earlier events. Every predictor that looks back in time is counted here."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

EVER = 2**22
"""A window, in days, that is longer than the calendar."""

_GROUP = 2**24  # a group's keys stay apart from the next group's for any date and window


class History:
    """The events of each sale's purchaser, or of its dealer."""

    def __init__(self, sales: pl.DataFrame, key: str, events: pl.DataFrame) -> None:
        """Match events to sales by the column `key`.

        The events have the dates `happened` and `known`. None is known before it happens.
        """
        groups = sales.select(pl.col(key).drop_nulls().unique()).with_row_index("group")
        base = pl.col("group").cast(pl.Int64) * _GROUP
        asked = sales.select(key, "sale_date").join(groups, key, "left", maintain_order="left")
        keys = asked.select(base.fill_null(-_GROUP) + _days("sale_date")).to_series().to_numpy()
        self._order = np.argsort(keys)
        self._asked = keys[self._order]
        self._events = (
            events.join(groups, key)
            .with_columns(happened=base + _days("happened"), known=base + _days("known"))
            .drop(key, "group")
        )

    def count(self, which: pl.Expr, days: int) -> NDArray[np.float32]:
        """Count, for each sale, the events of the `days` before its date that were known by then.

        An event of the sale's own date, or one that became known on it, is not counted.
        """
        # An event counts on the dates in (known, happened + days]: those begun less those ended.
        begun, ended = (
            self._events.lazy()
            .filter(which)
            .select("known", ended=pl.col("happened") + days)
            .filter(pl.col("known") < pl.col("ended"))
            .collect()
        )
        counts = np.empty(len(self._order), np.float32)
        counts[self._order] = self._earlier(begun) - self._earlier(ended)
        return counts

    def _earlier(self, keys: pl.Series) -> NDArray[np.intp]:
        return np.searchsorted(np.sort(keys.to_numpy()), self._asked)


def _days(column: str) -> pl.Expr:
    return pl.col(column).cast(pl.Int64)
