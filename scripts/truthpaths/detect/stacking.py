"""A second, small regression on scores: to calibrate one, or to join several.

Scores are [model, sample]. On a model's training folds they come from inner fits, so the second
regression sees them as they will be on new samples.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from truthpaths.stats.logistic import Design
from truthpaths.stats.probes import Splits


def stacked(scores: Sequence[Tensor], splits: Splits, wrong: Tensor) -> tuple[Tensor, Tensor]:
    """Weights [model, score + 1] and the logits [model, sample] that they give."""
    columns = torch.stack([score.double().expand_as(splits.training) for score in scores], dim=-1)
    weights = []
    for own, training in zip(columns, splits.training, strict=True):
        variances = own[training].var(dim=0).clamp(min=1e-12)
        weights.append(Design(own).solve(training[None], wrong[None], variances)[0])
    found = torch.stack(weights)
    return found, (columns @ found[:, :-1, None])[..., 0] + found[:, -1:]


def calibrated(scores: Tensor, splits: Splits, wrong: Tensor) -> Tensor:
    """Held-out probabilities [sample]."""
    return splits.held_out(stacked([scores], splits, wrong)[1]).sigmoid()
