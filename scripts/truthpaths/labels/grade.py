"""Decide whether a response gives one of the gold answers."""

from collections.abc import Sequence

from truthpaths.labels.words import split_forms


def is_correct(question: str, response: str, answers: Sequence[str]) -> bool:
    said = _phrase(response)
    return any(gold.strip() and gold in said for gold in map(_phrase, answers))


def _phrase(text: str) -> str:
    return f" {' '.join(form.key for form in split_forms(text))} "
