"""Our detector: one regularised probe on several layers and positions, joined with the answer's
least log-probability. It is linear in what it reads."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from truthpaths.detect.readings import LEAST_LOG_PROB
from truthpaths.detect.stacking import stacked
from truthpaths.stats.probes import Splits, fit_tuned
from truthpaths.store.tensors import Tensors

BIAS = "bias"
# For features whose variances add up to 1, so that they suit any width.
CHOICES = (1.0, 3.0, 10.0, 30.0)


def fit_best(
    features: Tensors, names: Sequence[str], splits: Splits, wrong: Tensor
) -> tuple[Tensor, dict[str, Tensor]]:
    """Held-out probabilities, and the weights of the last of the models, by what they weigh."""
    activations = torch.cat([features[name] for name in names], dim=1)
    probe = fit_tuned(activations, splits, wrong, [c / activations.shape[1] for c in CHOICES])
    scores = [probe.inner_logits(activations), features[LEAST_LOG_PROB][:, 0]]
    joining, logits = stacked(scores, splits, wrong)

    inner, outer = probe.weights[-1] * joining[-1, 0], joining[-1, 1:]
    weights = dict(zip(names, inner[:-1].chunk(len(names)), strict=True))
    weights |= {LEAST_LOG_PROB: outer[:-1], BIAS: inner[-1:] + outer[-1:]}
    return splits.held_out(logits).sigmoid(), weights


def probabilities(weights: Mapping[str, Tensor], features: Tensors) -> Tensor:
    terms = (features[name].double() @ part for name, part in weights.items() if name != BIAS)
    return sum(terms, weights[BIAS]).sigmoid()
