"""Text as the geocoder sees it: upper-case words, and the tables that say what each can be."""

import re
import tomllib
import unicodedata
from importlib.resources import files

_TABLES = tomllib.loads(files(__package__).joinpath("words.toml").read_text(encoding="utf-8"))


def _by_spelling(*tables: str) -> dict[str, str]:
    return {
        spelling: word
        for table in tables
        for word, spellings in _TABLES[table].items()
        for spelling in (word, *spellings)
    }


DIRECTIONS = _by_spelling("directions")
COMMON_TYPES = _by_spelling("common_types")
TYPES = _by_spelling("common_types", "other_types")
IN_FULL = TYPES | _by_spelling("words")
ROUTES = {phrase: system for system, phrases in _TABLES["routes"].items() for phrase in phrases}
BEGINNINGS: dict[str, str] = _TABLES["beginnings"]
ORDINALS: dict[str, int] = _TABLES["ordinals"]
TENS: dict[str, int] = _TABLES["tens"]
STATES: dict[str, str] = {
    spelling: code for code, name in _TABLES["states"].items() for spelling in (code, name)
}
UNITS = frozenset(_TABLES["units"])
PARTS = frozenset(_TABLES["parts"])
OPTIONAL = frozenset(_TABLES["optional"])

_PLAIN = re.compile(r"[A-Z0-9 ,&#-]*")
_REMARK = re.compile(r"\([^()]*\)")
_INITIALS = re.compile(r"\b([NS](?=\. ?[EW]\b)|D(?=\. ?C\b))\. ?")
_PUNCTUATION = str.maketrans(
    dict.fromkeys("\n\r;", ",") | dict.fromkeys("–—‐", "-") | dict.fromkeys("'’`", "")
    | {".": " ", "\\": "/", "⁄": "/", "½": " 1/2"}
)  # fmt: skip
_WORD = re.compile(r"\b1/2\b|[A-Z0-9]+|[&/@#]|,(?! ?(?:,|JR\b))")


def clean(text: str) -> str:
    """Return text in upper case, without accents, full stops or remarks in brackets."""
    text = text.upper()
    if "(" in text:
        text = _REMARK.sub(" ", text)
    if "." in text:
        text = _INITIALS.sub(r"\1", text)
    if not _PLAIN.fullmatch(text):
        text = text.translate(_PUNCTUATION)
    if not text.isascii():
        text = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return " ".join(text.split())


def split(cleaned: str) -> tuple[str, ...]:
    """Return the words of cleaned text. Commas and the signs & / @ # are words too."""
    return tuple(_WORD.findall(cleaned))
