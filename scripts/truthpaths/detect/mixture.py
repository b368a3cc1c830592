"""Mixture-of-Probes: a probe for each pathway, weighed by a gate that predicts the pathway."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor

from truthpaths.stats.gate import fit_gate
from truthpaths.stats.probes import Splits, fit_tuned


def mixtures(
    clean: Tensor,
    knocked_out: Tensor,
    splits: Splits,
    wrong: Tensor,
    probe: Mapping[str, Any],
    seed: int,
) -> dict[str, Tensor]:
    """Logits [model, sample] of the method and of its two ablations."""
    fitted, anchored, _ = fit_gate(clean, knocked_out, splits, wrong, probe)
    gate = fitted.inner_logits(clean).sigmoid()
    chance = torch.Generator().manual_seed(seed)

    def experts(split: Tensor) -> list[Tensor]:
        fits = (fit_tuned(clean, splits, wrong, probe["tuned_C"], part) for part in (split, ~split))
        return [fit.inner_logits(clean).sigmoid() for fit in fits]

    def mixed(weight: Tensor, pair: list[Tensor]) -> Tensor:
        return torch.lerp(pair[1], pair[0], weight).logit(1e-9)

    by_pathway = experts(anchored)
    random_gate = torch.rand(len(wrong), generator=chance, dtype=torch.float64)
    # Groups of the pathways' sizes that have nothing to do with them.
    random_split = (
        torch.rand(len(wrong), generator=chance) < splits.mean_in_training(anchored)[:, None]
    )
    return {
        "mixture_of_probes": mixed(gate, by_pathway),
        "mixture_random_gate": mixed(random_gate, by_pathway),
        "mixture_no_split": mixed(gate, experts(random_split)),
    }
