"""Group words into names, dates, numbers and plain terms, by capitals and punctuation alone."""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from truthpaths.labels.words import MONTHS, Span, Word, word_list


class Kind(Enum):
    NAME = auto()
    DATE = auto()
    NUMBER = auto()
    TERM = auto()


class Phrase(NamedTuple):
    """The words from `first` up to, but not including, `stop`."""

    kind: Kind
    first: int
    stop: int


_ABBREVIATIONS = word_list("mr mrs ms dr st mt jr sr prof gen lt col capt rev v vs")
_NAME_PARTICLES = word_list(
    "d de del della da di du des la le van von der den bin ibn al el y v vs"
)
_ERAS = word_list("bc bce ad ce century")
_JOINING_GAP = re.compile(r"[^\S\n]*(?:&[^\S\n]*)?|[-‐‑–/]")
_SENTENCE_BREAK = re.compile(r"[.!?:]\W*\s|[\n。！？।]")
_YEAR = re.compile(r"(?:1\d|20)\d\ds?")
_QUOTATION = re.compile(
    r"""
    "[^"\n]{1,200}" | “[^“”\n]{1,200}” | «[^«»\n]{1,200}»
    | 《[^《》\n]{1,200}》 | 「[^「」\n]{1,200}」
    | \*\*[^*\n]{1,200}\*\*
    | (?<!\w)['‘](?:[^'‘’\n]|['’](?=\w)){1,200}+['’]
    """,
    re.VERBOSE,
)


def quotations(text: str) -> list[Span]:
    """The stretches of a text that stand in quotation marks or in bold."""
    return [found.span() for found in _QUOTATION.finditer(text)]


def is_joined(words: Sequence[Word], index: int) -> bool:
    """Whether there is a word at `index`, with no punctuation to part it from the one before."""
    if not 0 < index < len(words):
        return False
    word = words[index]
    if word.gap == " ":
        return True
    if word.gap in (".", ". "):
        previous = words[index - 1].form
        initial = previous.capitalised and len(previous.folded) == 1 and not word.form.function
        return initial or previous.folded in _ABBREVIATIONS
    return bool(_JOINING_GAP.fullmatch(word.gap))


def opens_sentence(words: Sequence[Word], index: int) -> bool:
    gap = words[index].gap
    return index == 0 or (
        gap != " " and bool(_SENTENCE_BREAK.search(gap[-8:])) and not is_joined(words, index)
    )


def find_phrases(words: Sequence[Word]) -> Iterator[Phrase]:
    """Yield the phrases in order. Function words outside names and dates belong to none."""
    index = 0
    while index < len(words):
        form = words[index].form
        if _starts_date(words, index):
            phrase = Phrase(Kind.DATE, index, _end_of_date(words, index))
        elif _is_name_word(words, index):
            phrase = Phrase(Kind.NAME, index, _end_of_name(words, index))
        elif form.number:
            phrase = Phrase(Kind.NUMBER, index, _end_of_number(words, index))
        elif not form.function:
            phrase = Phrase(Kind.TERM, index, _end_of_term(words, index))
        else:
            index += 1
            continue
        yield phrase
        index = phrase.stop


def _is_name_word(words: Sequence[Word], index: int) -> bool:
    form = words[index].form
    if not form.capitalised:
        return False
    if not (form.function or form.number) or not opens_sentence(words, index):
        return True
    # A sentence's first word has a capital anyway: "In Peru" is no name, but "Will Smith" is.
    following = index + 1
    return (
        (form.number or form.folded in ("will", "may") or len(form.folded) == 1)
        and is_joined(words, following)
        and words[following].form.capitalised
        and (form.folded != "a" or words[following].gap != " ")
    )


def _end_of_name(words: Sequence[Word], first: int) -> int:
    stop = first + 1
    head = first + (words[first].form.folded == "the")
    while is_joined(words, stop):
        word = words[stop]
        if word.form.capitalised or (word.gap in ("", "-") and word.form.key != "'s"):
            stop += 1
        elif word.form.number and word.form.folded.isdigit() and len(word.form.folded) < 3:
            stop += 1  # Apollo 11
        elif linked := _end_of_link(words, stop, after_one_word=stop == head + 1):
            stop = linked
        else:
            break
    return stop


def _end_of_link(words: Sequence[Word], first: int, after_one_word: bool) -> int | None:
    """Where a name goes on after lower-case words, as in "Ludwig van Beethoven"."""
    for index in range(first, first + 3):
        if not is_joined(words, index):
            break
        form = words[index].form
        if form.capitalised:
            return index
        # "Bay of Biscay" is one name, but "Eleanor Roosevelt of the United States" is two.
        english_link = after_one_word and form.folded in ("of", "the", "'s")
        if not english_link and form.folded not in _NAME_PARTICLES:
            break
    return None


def _is_month(words: Sequence[Word], index: int) -> bool:
    return index < len(words) and words[index].form.folded in MONTHS


def _starts_date(words: Sequence[Word], index: int) -> bool:
    form = words[index].form
    following = index + 1
    if form.folded in MONTHS:
        return is_joined(words, following) and words[following].form.number
    if not form.number:
        return False
    if _YEAR.fullmatch(form.folded) and words[index].end - words[index].start == len(form.folded):
        return True
    return is_joined(words, following) and (
        words[following].form.folded in _ERAS
        or _is_month(words, following)
        or (words[following].form.folded == "of" and _is_month(words, following + 1))
    )


def _end_of_date(words: Sequence[Word], first: int) -> int:
    stop = first + 1
    while stop < len(words):
        form = words[stop].form
        if is_joined(words, stop):
            of_month = form.folded == "of" and _is_month(words, stop + 1)
            goes_on = form.number or form.folded in MONTHS or form.folded in _ERAS or of_month
        else:
            goes_on = (
                words[stop].gap.strip() == ","
                and bool(_YEAR.fullmatch(form.folded))
                and not _YEAR.fullmatch(words[stop - 1].form.folded)
            )
        if not goes_on:
            break
        stop += 1
    return stop


def _end_of_number(words: Sequence[Word], first: int) -> int:
    stop = first + 1
    while stop < len(words):
        word = words[stop]
        attached = word.gap == "" or (word.gap == ":" and word.form.number)
        if not attached and not (word.form.number and is_joined(words, stop)):
            break
        stop += 1
    return stop


def _end_of_term(words: Sequence[Word], first: int) -> int:
    stop = first + 1
    while is_joined(words, stop):
        form = words[stop].form
        if words[stop].gap != "-" and (form.function or form.capitalised or form.number):
            break
        stop += 1
    return stop
