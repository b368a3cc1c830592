"""What one cell means. Each reader raises a ValueError that says what to do about a bad cell."""

import json
import math
import re
import reprlib
import unicodedata
from collections.abc import Iterable, Mapping
from datetime import date, time, timedelta

MAX_TEXT_CHARS = 2_000
MAX_RESPONSE_CHARS = 10_000

# Numbers keep the digits they were written with: 3.10 is not the answer 3.1.
JSON_NUMBERS_AS_TEXT: dict = {"parse_int": str, "parse_float": lambda s: s.removesuffix(".0")}
_JSON = json.JSONDecoder(**JSON_NUMBERS_AS_TEXT)

_GRADES = dict.fromkeys(["true", "t", "yes", "y", "1", "1.0"], True)
_GRADES |= dict.fromkeys(["false", "f", "no", "n", "0", "0.0"], False)

# Applied to what is not a JSON array. "[O.S. 6 January] 1835" and "[REC]" are plain answers.
_MEANT_AS_LIST = re.compile(
    r"""
      \[ \s* ['"‘“] .*                # ['Lima'] or ["Lima"
    | [({] \s* ['"] .* ['"] ,? [)}]   # a tuple or a set
    | \[ [^\]]*                       # never closed
    | [^\[]* " \]                     # never opened
    | (?= .* [,;] ) \[ .* \]          # [Lima, Peru]
    """,
    re.VERBOSE | re.DOTALL,
)


def is_blank(cell: object) -> bool:
    """Whether a cell holds nothing. A float NaN is how pandas says so; the text "NaN" is text."""
    if isinstance(cell, str):
        return not cell.strip()
    return cell is None or (isinstance(cell, float) and math.isnan(cell))


def verbatim(cell: object, limit: int = MAX_RESPONSE_CHARS) -> str:
    """The cell's text as it is, and "" if there is none."""
    if isinstance(cell, str):
        if len(cell) > limit:
            raise ValueError(f"has {len(cell):,} characters. Shorten it to {limit:,} or fewer.")
        try:
            cell.encode()
        except UnicodeEncodeError:
            raise ValueError("holds half of a \\u escape pair. Remove it.") from None
        return cell
    if isinstance(cell, Mapping):
        raise ValueError(
            f"has the fields {reprlib.repr(list(cell))}. Under `columns`, name the one to read, "
            "as column.field."
        )
    if isinstance(cell, Iterable):
        raise ValueError(f"is {reprlib.repr(cell)}. Give one piece of text.")
    if isinstance(cell, date | time | timedelta):
        raise ValueError(f"is stored as a date or time ({cell}). Store it as text, as it reads.")
    return "" if is_blank(cell) else str(cell).removesuffix(".0")


def text(cell: object) -> str | None:
    """The cell's text as it would be typed: trimmed, with plain spaces and composed accents."""
    typed = verbatim(cell, MAX_TEXT_CHARS).replace("\N{NO-BREAK SPACE}", " ").replace("\0", "")
    return unicodedata.normalize("NFC", typed.strip()) or None


def excerpt(cell: object) -> str | None:
    """A part of a response: trimmed, but otherwise as untouched as the response is."""
    return verbatim(cell).strip() or None


def texts(cell: object) -> list[str] | None:
    """The distinct texts in a list, in a JSON array, or in a cell that holds just one."""
    if isinstance(cell, str):
        cell = _json_array_or_text(cell.strip())
    if isinstance(cell, str | bytes | Mapping) or not isinstance(cell, Iterable):
        return texts([cell])
    return list(dict.fromkeys(filter(None, map(text, cell)))) or None


def number(cell: object) -> float | None:
    written = text(cell)
    if written is None or written.lower() in ("na", "n/a", "nan", "null", "none"):
        return None
    try:
        if math.isfinite(value := float(written)):
            return value
    except ValueError:
        pass
    raise ValueError(f"is {reprlib.repr(written)}. Write a plain number, such as 1234.5.")


def grade(cell: object) -> bool | None:
    written = text(cell)
    if written is None:
        return None
    if written.lower() not in _GRADES:
        raise ValueError(f"is {reprlib.repr(written)}. Write true or false, yes or no, 1 or 0.")
    return _GRADES[written.lower()]


def _json_array_or_text(cell: str) -> object:
    if cell.startswith("["):
        try:
            return _JSON.decode(cell)
        except (ValueError, RecursionError):
            pass
    if _MEANT_AS_LIST.fullmatch(cell[:MAX_TEXT_CHARS]):
        raise ValueError(
            f"is {reprlib.repr(cell)}, which looks like a list but is not a JSON array. Write it "
            'with double quotes, as ["Lima", "City of Kings"], even if it is one text.'
        )
    return cell
