import csv
from itertools import count

import pytest

import gvatlas
from gvatlas.api.load import load

SALE = {
    "sale_date": "2020-06-15",
    "purchaser_id": "P1",
    "make": "Glock",
    "serial": "AB123",
}


class Agency:
    """Writes small files and loads them."""

    def __init__(self, folder):
        self.folder, self._numbers = folder, count(1)

    def write(self, rows):
        path = self.folder / f"file{next(self._numbers)}.csv"
        with path.open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(dict.fromkeys(key for row in rows for key in row)))
            writer.writeheader()
            writer.writerows(rows)
        return path

    def load(self, kind, *rows, name=None, **options):
        return load(kind, [self.write(rows)], name=name or kind, **options)

    def sell(self, *changes, **options):
        """Load a sale for each dict, which says how it differs from a plain one."""
        rows = [{"sale_id": f"S{n:03}", **SALE, **change} for n, change in enumerate(changes, 1)]
        return self.load("sales", *rows, **options)

    def query(self, text):
        frame = gvatlas.sql(text, role="steward").astype(object)
        rows = [tuple(row) for row in frame.where(frame.notna(), None).to_numpy().tolist()]
        return [row[0] for row in rows] if frame.shape[1] == 1 else rows

    def stored(self, columns):
        return self.query(f'SELECT {columns} FROM restricted.sale ORDER BY sale_id COLLATE "C"')


@pytest.fixture
def agency(database, tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("GVATLAS_KEY_FILE", str(tmp_path_factory.mktemp("key") / "hash.key"))
    return Agency(tmp_path)
