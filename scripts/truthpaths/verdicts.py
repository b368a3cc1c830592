"""A model's yes or no, read from its next token's probabilities."""

from collections.abc import Sequence

import numpy as np

from truthpaths.engine.tree import Run
from truthpaths.prompts import Prompter


def yes_no_runs(prompter: Prompter, requests: Sequence[Sequence[int]]) -> list[Run]:
    replies = [answer.ids for answer in prompter.given_answers(["Yes", "No"])]
    return [Run([*request, *reply], scored=len(reply)) for request in requests for reply in replies]


def log_odds_of_yes(log_probs: Sequence[np.ndarray]) -> np.ndarray:
    """For each request, given what reading its `yes_no_runs` gave."""
    totals = np.array([scores.sum() for scores in log_probs])
    return totals[::2] - totals[1::2]
