"""The gate: a probe that predicts an answer's pathway from its clean activations."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from torch import Tensor

from truthpaths.stats.probes import Fit, Splits, fit_plain, fit_tuned


class Gate(NamedTuple):
    fit: Fit
    anchored: Tensor  # [model, sample]: the pathways that it was fitted on
    plain: Fit  # whose flips those are


def fit_gate(
    clean: Tensor, knocked_out: Tensor, splits: Splits, wrong: Tensor, probe: Mapping[str, Any]
) -> Gate:
    plain = fit_plain(clean, splits, wrong, probe["C"])
    anchored = pathway_labels(plain, clean, knocked_out)
    return Gate(fit_tuned(clean, splits, anchored, probe["tuned_C"]), anchored, plain)


def pathway_labels(plain: Fit, clean: Tensor, knocked_out: Tensor) -> Tensor:
    """[model, sample]: whether a sample is Q-Anchored, by plain probes that saw neither it nor the
    model's held-out fold. The stored pathways will not do, as their probes saw that fold."""
    return (plain.inner_logits(clean) > 0) != (plain.inner_logits(knocked_out) > 0)
