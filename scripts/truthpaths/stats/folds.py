"""Folds that are stratified by grade, and never part questions with one text or one subject."""

import random
from collections.abc import Sequence

import numpy as np

FOLDS = 5
FEWEST_OF_A_GRADE = 10


def fold_groups(questions: Sequence[str], subjects: Sequence[str | None]) -> np.ndarray:
    """For each question, the number of its group: all that shared texts or subjects link it to."""
    parent = list(range(len(questions)))

    def root(index: int) -> int:
        while parent[index] != index:
            parent[index] = parent[parent[index]]
            index = parent[index]
        return index

    for texts in (questions, subjects):
        first: dict[str, int] = {}
        for index, text in enumerate(texts):
            if text:
                key = " ".join(text.casefold().split()).rstrip("?. ")
                parent[root(index)] = root(first.setdefault(key, index))
    return np.unique([root(index) for index in range(len(parent))], return_inverse=True)[1]


def assign_folds(groups: np.ndarray, wrong: np.ndarray, seed: int) -> np.ndarray:
    """Deal the groups out, largest first, each to the fold that most lacks its grades."""
    counts = np.zeros((groups.max(initial=-1) + 1, 2))
    np.add.at(counts, (groups, wrong.astype(int)), 1)
    shares = (counts / counts.sum(axis=0).clip(1)).tolist()
    chance = random.Random(seed)
    order = sorted(range(len(shares)), key=lambda group: (-sum(shares[group]), chance.random()))
    held = [[0.0, 0.0] for _ in range(FOLDS)]
    fold_of = np.zeros(len(shares), np.int64)
    for group in order:
        right_share, wrong_share = shares[group]
        crowding = [(a * right_share + b * wrong_share, a + b) for a, b in held]
        fold_of[group] = fold = crowding.index(min(crowding))
        held[fold] = [held[fold][0] + right_share, held[fold][1] + wrong_share]
    return fold_of[groups]


def why_no_probe(wrong: np.ndarray, folds: np.ndarray) -> str | None:
    """What keeps these samples from being probed, if anything does."""
    counts = f"{(~wrong).sum()} right and {wrong.sum()} wrong answers"
    if min(wrong.sum(), (~wrong).sum()) < FEWEST_OF_A_GRADE:
        return f"{counts}, and a probe needs {FEWEST_OF_A_GRADE} of each. Ask more questions."
    # Choices are made with two folds held out, and what is left must still have both grades.
    if min(len(set(folds[wrong])), len(set(folds[~wrong]))) < 3:
        return f"{counts}, of too few distinct questions or subjects to fill the folds. Add others."
    return None
