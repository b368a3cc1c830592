"""Self-awareness: whether the clean activations already tell which pathway an answer takes."""

from collections.abc import Iterator

import torch
from torch import Tensor

from truthpaths.stats.bootstrap import Bootstrap
from truthpaths.stats.gate import Gate
from truthpaths.stats.logistic import Design, logits_of
from truthpaths.stats.measures import Row, row


def self_awareness(clean: Tensor, gate: Gate, bootstrap: Bootstrap) -> Iterator[Row]:
    """How well clean activations tell the pathway. Null: telling it from p_before alone."""
    fitted, anchored, plain = gate
    splits, predicted = plain.splits, fitted.held_out(clean)
    # The chance of a flip falls with the margin, and at its own rate on each side.
    null = torch.zeros_like(predicted)
    for fold, logits in enumerate(plain.inner_logits(clean)):
        margins = torch.stack([logits.relu(), (-logits).relu(), logits > 0], dim=1).float()
        fit = Design(margins).solve(splits.training[[fold]], anchored[[fold]], torch.tensor(1.0))
        null = torch.where(splits.folds == fold, logits_of(fit[0], margins), null)
    truth = splits.held_out(anchored).numpy()
    real, from_p = bootstrap.auroc(predicted.numpy(), truth), bootstrap.auroc(null.numpy(), truth)
    yield row("auroc_from_activations", real)
    yield row("auroc_from_p_before", from_p)
    yield row("auroc_beyond_p_before", real - from_p)
