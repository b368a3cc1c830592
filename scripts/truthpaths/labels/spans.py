"""Mark the exact tokens: a question's subject and property, and the entity that answers it."""

from itertools import groupby
from typing import NamedTuple

from truthpaths.labels.words import Span, span_of, split_forms, split_words

__all__ = ["QuestionSpans", "Span", "answer_span", "question_spans"]


class QuestionSpans(NamedTuple):
    subject: list[Span]
    property: list[Span]


def question_spans(
    question: str, subject: str | None = None, relation: str | None = None
) -> QuestionSpans:
    start = question.rfind(subject) if subject else -1
    end = start + len(subject) if subject and start >= 0 else -1
    spans = QuestionSpans([], [])
    for role, run in groupby(
        split_words(question),
        lambda word: (
            0
            if start <= word.start < end
            else None
            if word.form.function
            else int(start >= 0 or not word.form.capitalised)
        ),
    ):
        if role is not None:
            spans[role].append(span_of(list(run)))
    return spans


def answer_span(question: str, response: str) -> Span | None:
    asked = {form.key for form in split_forms(question)}
    for new, run in groupby(
        split_words(response), lambda word: not word.form.function and word.form.key not in asked
    ):
        if new:
            return span_of(list(run))
    return None
