"""From an answered question to its exact tokens, or the reason to exclude it.

Nothing here reads the gold answers or the grade.
"""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Any

from truthpaths.excerpts import locate
from truthpaths.labels.refusals import is_refusal
from truthpaths.labels.spans import QuestionSpans, Span, answer_span, question_spans
from truthpaths.sample import Sample


class Exclusion(StrEnum):
    EMPTY = "empty answer"
    REFUSAL = "refusal"
    UNFINISHED_THINKING = "unfinished thinking"
    NO_EXACT_TOKEN = "no exact question token"
    TOO_LONG = "too long for the model"


def marks(row: Mapping[str, Any]) -> dict[str, Any]:
    """`row` is a question with its answer. Its `exact_question` and `exact_answer` overrule the
    rules; the first exact text of a question counts as the subject."""
    question, response = row["question"], row["response"]
    if reason := _unusable(row):
        return {"excluded": reason.value}

    if given := row.get("exact_question"):
        found = [span for text in given if (span := locate(text, question))]
        spans = QuestionSpans(found[:1], found[1:])
    else:
        spans = question_spans(question, row.get("subject"), row.get("relation"))
    start, offsets = row["question_start"], row["question_offsets"]
    subject = _covering(spans.subject, offsets, start)
    property_ = [p for p in _covering(spans.property, offsets, start) if p not in subject]
    if not subject and not property_:
        return {"excluded": Exclusion.NO_EXACT_TOKEN.value}

    given = row.get("exact_answer")
    span = locate(given, response) if given else answer_span(question, response)
    prompt_length = len(row["prompt_ids"])
    last = _covering([(0, len(response))], row["answer_offsets"], prompt_length)[-1]
    exact_answer = _covering([span], row["answer_offsets"], prompt_length) if span else []
    in_order = sorted(spans.subject + spans.property)
    return {
        "excluded": None,
        "exact_question": [question[a:b] for a, b in in_order],
        "exact_question_spans": in_order,
        "exact_answer": response[slice(*span)] if span else None,
        "exact_answer_span": span,
        "no_answer_span": not exact_answer,
        "question_positions": list(range(start, start + len(offsets))),
        "subject_positions": subject,
        "property_positions": property_,
        "exact_question_positions": sorted(subject + property_),
        "exact_answer_positions": exact_answer or [last],
        "last_position": last,
    }


def positions_to_read(row: Mapping[str, Any], names: Sequence[str]) -> list[int]:
    """The named positions of an answered question, or none if it is excluded."""
    marked = {**row, **marks(row)}
    return [] if marked["excluded"] else list(map(Sample.of(marked).position, names))


def _unusable(row: Mapping[str, Any]) -> Exclusion | None:
    if row["prompt_ids"] is None:
        return Exclusion.TOO_LONG
    if row["response"] is None:
        return Exclusion.UNFINISHED_THINKING
    if not row["response"] or not row["answer_ids"]:
        return Exclusion.EMPTY
    return Exclusion.REFUSAL if is_refusal(row["response"]) else None


def _covering(spans: Sequence[Span], offsets: Sequence[Sequence[int]], first: int) -> list[int]:
    """The positions of the tokens that overlap a span, given the position of the first token."""
    return sorted(
        {
            position
            for a, b in spans
            for position, (start, end) in enumerate(offsets, first)
            if start < b and end > a
        }
    )
