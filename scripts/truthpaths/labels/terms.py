"""Give numbers and months one spelling, so that a gold answer and a response can be compared."""

import re
from collections.abc import Iterable
from decimal import Decimal

from truthpaths.labels.words import ARTICLES, MONTHS, NUMBER_WORDS, SCALE_WORDS, Form

_SILENT = ARTICLES | {"'s", "and"}
# A lone I, V or X is more often a word or an initial than a number.
_ROMAN_NUMERALS = {
    tens + units: str(10 * len(tens) + value)
    for tens in ("", "x", "xx")
    for value, units in enumerate(("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"))
    if len(tens + units) > 1
}
_RESPELLED = MONTHS | _ROMAN_NUMERALS
_PLAIN_NUMBER = re.compile(r"\d{1,12}(?:\.\d{1,12})?")


def to_terms(forms: Iterable[Form]) -> list[Form]:
    """Drop articles and "and", and write "twenty-one", "XXI" and "21st" alike."""
    terms: list[Form] = []
    for form in forms:
        if form.number and terms and terms[-1].number and (value := _compound(terms[-1], form)):
            terms[-1] = form._replace(key=value)
        elif form.folded in _RESPELLED:
            is_number = form.folded in _ROMAN_NUMERALS
            terms.append(form._replace(key=_RESPELLED[form.folded], number=is_number))
        elif form.folded not in _SILENT or (form.folded == "a" and form.capitalised and terms):
            terms.append(form)  # The A of "vitamin A" is no article.
    return terms


def _compound(left: Form, right: Form) -> str | None:
    """The value of "3.5 million" or "sixty four", or None if these are two numbers."""
    if not _PLAIN_NUMBER.fullmatch(left.key):
        return None
    value = Decimal(left.key)
    if right.folded in SCALE_WORDS:
        return f"{(value * SCALE_WORDS[right.folded]).normalize():f}"
    addend = NUMBER_WORDS.get(right.folded, 0)
    has_room = value > 10 and value % (10 if addend < 10 else 100) == 0
    return str(value + addend) if addend and left.folded.isalpha() and has_room else None
