"""Whose exact tokens a sample is patched with."""

import random
from collections.abc import Mapping, Sequence
from typing import Any

from truthpaths.sample import Sample

Row = Mapping[str, Any]


def donor_for(row: Row, pool: Sequence[Row], seed: int) -> Sample | None:
    """The next of the pool, from a seeded start, that has another subject, other gold answers,
    and the same parts (subject, property) to give."""
    start = int(random.Random(f"{seed}:donor:{row['id']}").random() * len(pool))
    for step in range(len(pool)):
        other = pool[(start + step) % len(pool)]
        if (
            _parts(other) == _parts(row)
            and _subject(other) != _subject(row)
            and _answers(other).isdisjoint(_answers(row))
        ):
            return Sample.of(other)
    return None


def _parts(row: Row) -> tuple[bool, bool]:
    return bool(row["subject_positions"]), bool(row["property_positions"])


def _subject(row: Row) -> object:
    if row["subject"]:
        return row["subject"].casefold()
    return [row["prompt_ids"][p] for p in row["subject_positions"] or row["property_positions"]]


def _answers(row: Row) -> set[str]:
    return {answer.casefold() for answer in row["answers"] or ()}
