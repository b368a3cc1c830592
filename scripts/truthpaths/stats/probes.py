"""Cross-fitted probes: each sample is scored by one that never saw its fold.

Model k is trained without fold k. One more may be trained on all the folds, to be used on new
data. Whatever a model chooses, it chooses by inner fits, which leave out a second fold.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from truthpaths.stats.folds import FOLDS
from truthpaths.stats.logistic import TOLERANCE, Design, logits_of

PROBES = ("plain", "tuned", "shuffled")
CHOOSING_TOLERANCE = 0.05  # on logits, for fits that only serve a choice


class Splits:
    def __init__(self, folds: np.ndarray, final: bool = False) -> None:
        self.folds = torch.tensor(folds, dtype=torch.int64)
        self.training = self.folds != torch.arange(FOLDS + final)[:, None]  # [model, sample]
        self.inner_training = self.training[:, None] & self.training[None, :FOLDS]

    def held_out(self, values: Tensor) -> Tensor:
        """From values […, model, sample], each sample's own: that of the model without its fold."""
        return values[..., self.folds, torch.arange(len(self.folds))]

    def mean_in_training(self, values: Tensor) -> Tensor:
        return (values * self.training).sum(dim=-1) / self.training.sum(dim=-1)


@dataclass(frozen=True)
class Fit:
    splits: Splits
    weights: Tensor  # [model, feature + 1]
    inner: Tensor  # [model, second fold, feature + 1]

    def held_out(self, features: Tensor) -> Tensor:
        return self.splits.held_out(logits_of(self.weights, features))

    def inner_logits(self, features: Tensor) -> Tensor:
        """[model, sample]: what a model may know of how it does on samples that it has not seen.
        On the model's own held-out fold, these are its own logits."""
        return self.splits.held_out(logits_of(self.inner, features))


def fit_plain(
    features: Tensor, splits: Splits, labels: Tensor, c: float, tolerance: float = TOLERANCE
) -> Fit:
    """On raw features, with the inner fits."""
    included, labels, restore = _distinct(splits.inner_training, labels)
    inner = Design(features).solve(included, labels, torch.tensor(1 / c), tolerance)[restore]
    # Leaving out a model's own fold a second time leaves it the same model.
    weights = inner[range(FOLDS), range(FOLDS)]
    return Fit(splits, weights, inner)


def fit_tuned(
    features: Tensor,
    splits: Splits,
    labels: Tensor,
    choices: Sequence[float],
    subset: Tensor | None = None,
) -> Fit:
    """On features standardised in each training set, with the C of least inner log loss.

    `labels` and `subset`, the samples to learn from, are [sample] or [model, sample].
    """
    scale = features.std(dim=0).clamp(min=1e-12)
    scaled = (features - features.mean(dim=0)) / scale
    design, squares = Design(scaled), scaled**2

    def variances(included: Tensor) -> Tensor:
        # A penalty of σ² on a raw weight is a penalty of 1 on the standardised one.
        shares = included / included.sum(dim=1, keepdim=True).clamp(min=1)
        found = shares @ squares - (shares @ scaled) ** 2
        return torch.where(found > 1e-6, found, 1)

    training = splits.training if subset is None else splits.training & subset
    labels = labels.expand_as(training)
    inner_training = splits.inner_training & training[:, None]
    included, inner_labels, restore = _distinct(inner_training, labels[:, None])
    spread = variances(included)
    path: list[Tensor] = []
    for c in choices:
        start = path[-1] if path else None
        path.append(design.solve(included, inner_labels, spread / c, CHOOSING_TOLERANCE, start))
    inner = torch.stack(path)
    logits = splits.held_out(logits_of(inner, scaled)[:, restore])  # [choice, model, sample]
    losses = binary_cross_entropy_with_logits(
        logits, labels.double().expand_as(logits), training.double(), reduction="none"
    )
    best = losses.sum(dim=-1).argmin(dim=0)
    penalty = variances(training) / torch.tensor(list(choices))[best, None]

    def on_raw_features(solutions: Tensor) -> Tensor:
        weights = solutions[..., :-1] / scale
        intercept = solutions[..., -1] - weights @ features.mean(dim=0).double()
        return torch.cat([weights, intercept[..., None]], dim=-1)

    chosen = inner[best[:, None], restore]
    # A model's inner fit without its own fold is a rough one of itself. The final model takes any.
    models = torch.arange(len(training))
    weights = design.solve(training, labels, penalty, start=chosen[models, models % FOLDS])
    return Fit(splits, on_raw_features(weights), on_raw_features(chosen))


def _distinct(included: Tensor, labels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The distinct problems among [model, second fold, sample], and the index that restores all."""
    codes = (included * (1 + labels.to(torch.int8))).flatten(0, 1)
    first: dict[bytes, int] = {}
    originals = torch.tensor(
        [first.setdefault(c.numpy().tobytes(), i) for i, c in enumerate(codes)]
    )
    kept, restore = originals.unique(return_inverse=True)
    return codes[kept] > 0, codes[kept] == 2, restore.reshape(included.shape[:2])


def fit_probes(
    features: Tensor, splits: Splits, wrong: Tensor, c: float, choices: Sequence[float], seed: int
) -> Tensor:
    """The weights [probe, fold, feature + 1] of PROBES."""
    permuted = wrong[np.random.default_rng(seed).permutation(len(wrong))]
    labels = torch.stack([wrong, permuted]).repeat_interleave(FOLDS, dim=0)
    solutions = Design(features).solve(splits.training.repeat(2, 1), labels, torch.tensor(1 / c))
    plain, shuffled = solutions.chunk(2)
    return torch.stack([plain, fit_tuned(features, splits, wrong, choices).weights, shuffled])
