"""Mark a question's subject and property."""

from collections.abc import Iterable, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from truthpaths.labels.phrases import Kind, find_phrases, is_joined, quotations
from truthpaths.labels.words import (
    AUXILIARIES,
    FUNCTION_WORDS,
    Span,
    Word,
    span_of,
    split_forms,
    split_words,
    word_list,
    words_within,
)

_TITLE_LINKS = word_list("of the a 's")


class QuestionSpans(NamedTuple):
    """Sorted spans that never overlap. Both are empty if the question has no exact token."""

    subject: list[Span]
    property: list[Span]


def question_spans(
    question: str, subject: str | None = None, relation: str | None = None
) -> QuestionSpans:
    """Mark the data's subject and relation where the question holds them, and guess otherwise."""
    words = split_words(question)
    subject_span = _locate(subject, question, words) if subject else None
    in_subject = set(words_within(words, subject_span)) if subject_span else set()
    relation_words = _find_words(relation, words, in_subject) if relation else range(0)

    if subject_span and relation_words:
        return _around(subject_span, words, set(relation_words))
    names, others = _names_and_other_content(question, words)
    if subject_span:
        return _around(subject_span, words, (names | others) - in_subject)

    names.difference_update(relation_words)
    if names:
        in_property = others.union(relation_words)
    else:
        in_property = set(relation_words) or _guess_property(words, sorted(others))
    return QuestionSpans(_merge(words, (names | others) - in_property), _merge(words, in_property))


def _around(subject: Span, words: Sequence[Word], in_property: set[int]) -> QuestionSpans:
    """Merge each side apart, or a property could swallow a subject with no word, such as "?"."""
    before = {index for index in in_property if words[index].start < subject[0]}
    return QuestionSpans([subject], _merge(words, before) + _merge(words, in_property - before))


def _locate(subject: str, question: str, words: Sequence[Word]) -> Span | None:
    """Find the subject as it is spelled, which keeps the punctuation of "Help!", or by its words.

    The last occurrence counts, as the first may be the template's: "Who wrote Who?"
    """
    subject = subject.strip()
    start = question.rfind(subject)
    if subject and start >= 0:
        end = start + len(subject)
        if not any(word.start < edge < word.end for word in words for edge in (start, end)):
            return start, end
    found = _find_words(subject, words, set())
    return span_of(words[found.start : found.stop]) if found else None


def _find_words(text: str, words: Sequence[Word], taken: set[int]) -> range:
    wanted = [form.key for form in split_forms(text)]
    keys = [None if index in taken else word.form.key for index, word in enumerate(words)]
    for first in reversed(range(len(keys) - len(wanted) + 1)):
        if keys[first : first + len(wanted)] == wanted:
            return range(first, first + len(wanted))
    return range(0)


def _names_and_other_content(question: str, words: Sequence[Word]) -> tuple[set[int], set[int]]:
    names = {index for span in quotations(question) for index in words_within(words, span)}
    has_case = not question.isupper()
    for kind, first, stop in find_phrases(words):
        # A lone first word needs more than its capital: "Lima is in…", but "Name the largest…".
        if kind is Kind.NAME and has_case and (stop > 1 or _opens_with_subject(words)):
            names.update(range(first, stop))
    content = {
        index
        for index, word in enumerate(words)
        if not (word.form.function if has_case else word.form.folded in FUNCTION_WORDS)
    }
    # Small words between two names are mostly part of a title: "The Last of the Mohicans".
    for first, last in pairwise(sorted(names)):
        between = range(first + 1, last)
        if 0 < len(between) <= 2 and all(
            words[index].form.folded in _TITLE_LINKS and is_joined(words, index)
            for index in between
        ):
            names.update(between)
    return names, content - names


def _opens_with_subject(words: Sequence[Word]) -> bool:
    return len(words) > 1 and words[1].form.folded in AUXILIARIES | {"and", "'s"}


def _guess_property(words: Sequence[Word], content: Sequence[int]) -> set[int]:
    """Go by word order where no capital shows the subject, as in NQ and in most scripts."""
    if len(content) < 2:
        return set()
    first = content[0]
    opening = [word.form.folded for word in words[:first]]
    if opening == ["who"]:
        return {first}  # who *wrote* hey jude
    if len(opening) > 1 and opening[1] in AUXILIARIES:
        ends_in_verb = opening[0] == "when" or opening[1] in ("do", "does", "did")
        if ends_in_verb or words[content[-1]].form.folded.endswith("ed"):
            return {content[-1]}  # when did the cold war *end*
    leading = _runs(content)[0]
    if len(leading) == len(content):
        leading = leading[:1]
    # English puts the property first (*capital* of peru); Chinese, Japanese and Hindi put it last.
    return set(leading) if words[0].form.folded.isascii() else set(content) - set(leading)


def _runs(indices: Iterable[int]) -> list[list[int]]:
    ranked = enumerate(sorted(indices))
    return [[index for _, index in run] for _, run in groupby(ranked, lambda r: r[1] - r[0])]


def _merge(words: Sequence[Word], indices: Iterable[int]) -> list[Span]:
    return [(words[run[0]].start, words[run[-1]].end) for run in _runs(indices)]
