"""Keeping the cells of restricted files out of messages."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from gvatlas.errors import InputError
from gvatlas_etl.columns import Columns, squeeze
from gvatlas_etl.reading import Source

_SECRET_FIELDS = ("purchaser_id", "serial", "birth_date", "address")
_STORED_FIELDS = ("sale_id", "dealer_id", "make", "model", "caliber")
_SECRET_HEADER = r".*(serial|birth|dob$|ssn|address|(first|last|full|purchaser|buyer)name).*"


def refuse_records_as_headers(sources: Iterable[Source]) -> None:
    """Refuse a file whose first record would pass for its headers, which messages quote."""
    for source in sources:
        written = (text for at, text in enumerate(source.headers, 1) if text != str(at))
        if any(re.search(r"^\d|\d{5}", text) for text in written):
            raise InputError(
                f"The header row of {source.name} looks like a record: a cell in it begins with a "
                "digit or holds a long number. Give the file a row of headers in words."
            )


def refuse_exposed_columns(columns: Columns) -> None:
    """Refuse to read a column of identifiers as a field that is stored as it is."""
    for secret in filter(columns.__contains__, _SECRET_FIELDS):
        for field, header in columns.headers.items():
            if field != secret and header == columns.headers[secret]:
                raise InputError(f"{header!r} cannot be both the {secret} and the {field}.")
    for field in filter(columns.__contains__, _STORED_FIELDS):
        if re.fullmatch(_SECRET_HEADER, squeeze(header := columns.headers[field])):
            raise InputError(f"{header!r} identifies people, and cannot be stored as the {field}.")


@contextmanager
def without_examples() -> Iterator[None]:
    """Take out of an error the dates and coordinates that it quotes in brackets."""
    try:
        yield
    except InputError as error:
        raise InputError(re.sub(r" \([^()]*\d[^()]*\)", "", str(error))) from None
