"""Pathway Reweighting: scale the attention from exact answer to exact question tokens by
1 + g·αQ − (1−g)·αA, and learn each layer's α with the probe while the model stays frozen."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from truthpaths.engine.edges import EdgePass, gradient_batches
from truthpaths.engine.model import Engine
from truthpaths.engine.tree import Run

FIRST_ALPHA = 0.1
ALPHA_RATE, PROBE_RATE = 0.1, 1e-4  # of Adam, on log α and on standardised weights
SAMPLES_PER_STEP = 32


class Reweighted:
    """It starts from a probe [width + 1] that was fitted on the clean `activations` at `layer`."""

    def __init__(
        self, engine: Engine, site: str, layer: int, probe: Tensor, activations: Tensor
    ) -> None:
        self._engine, self._site = engine, site
        probe, activations = probe.float().to(engine.device), activations.to(engine.device)
        self._mean, self._scale = activations.mean(dim=0), activations.std(dim=0).clamp(min=1e-12)
        self._weights = (probe[:-1] * self._scale).requires_grad_()
        self._bias = (probe[-1] + probe[:-1] @ self._mean).requires_grad_()
        alpha = torch.full((2, layer + 1), FIRST_ALPHA, device=engine.device)
        self.log_alpha = alpha.log().requires_grad_()  # [Q or A, layer]

    def _logits(self, runs: Sequence[Run], gate: Tensor, batch: list[int]) -> Tensor:
        g, (on_q, on_a) = gate[batch, None].float().to(self._engine.device), self.log_alpha.exp()
        # An attention weight below zero would have no meaning.
        gains = (1 + g * on_q - (1 - g) * on_a).clamp(min=0)
        found = EdgePass(self._engine, [runs[index] for index in batch]).scaled(self._site, gains)
        self._engine.progress(len(batch))
        return (((found - self._mean) / self._scale) @ self._weights + self._bias).cpu()

    @torch.enable_grad()
    def train(self, runs: Sequence[Run], gate: Tensor, wrong: Tensor, order: Sequence[int]) -> None:
        """One epoch over the samples in `order`."""
        optimiser = torch.optim.Adam(
            [
                {"params": [self.log_alpha], "lr": ALPHA_RATE},
                {"params": [self._weights, self._bias], "lr": PROBE_RATE},
            ]
        )
        for start in range(0, len(order), SAMPLES_PER_STEP):

            def accumulate(step: Sequence[int] = order[start : start + SAMPLES_PER_STEP]) -> None:
                optimiser.zero_grad()
                for batch in gradient_batches(self._engine, runs, step):
                    logits, labels = self._logits(runs, gate, batch), wrong[batch].float()
                    binary_cross_entropy_with_logits(logits, labels, reduction="sum").backward()

            self._engine.until_it_fits(accumulate)
            optimiser.step()

    @torch.no_grad()
    def probabilities(self, runs: Sequence[Run], gate: Tensor, samples: Sequence[int]) -> Tensor:
        batches = gradient_batches(self._engine, runs, samples)
        return torch.cat([self._logits(runs, gate, batch) for batch in batches]).sigmoid()
