"""Passes with gradients through the attention from SOURCE tokens."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from truthpaths.engine.chunk import BLOCK, Chunk, Edit
from truthpaths.engine.model import Engine
from truthpaths.engine.tree import Role, Run, Tree, sharing_order

GPU_GRADIENT_COST = 8  # a pass with gradients holds every layer's temporaries, not one layer's


@dataclass
class EdgePass:
    """Runs that go through the model at once, with their edges as [block, query, key]."""

    engine: Engine
    runs: Sequence[Run]

    def __post_init__(self) -> None:
        self.tree = tree = Tree(self.runs, own_leaves=True)
        self.chunk = chunk = Chunk(tree, 0, tree.size)
        real = (np.arange(chunk.queries.size) < tree.size).reshape(-1, BLOCK, 1)
        from_source = real & chunk.earlier & (tree.roles[chunk.keys] == Role.SOURCE)
        to_target = from_source & (tree.roles[chunk.queries] == Role.TARGET)
        self.from_source, self.to_target, self.owner = (
            torch.from_numpy(array).to(self.engine.device)
            for array in (from_source, to_target, tree.owner[chunk.queries])
        )

    def activations(self, site: str, layer: int, edit: Edit) -> Tensor:
        """[run, width] at each run's last token."""
        chunk = self.chunk
        chunk.edit = edit
        found, _ = self.engine.forward(
            chunk.tokens, chunk.positions, chunk, [site], self.tree.leaves, depth=layer + 1
        )
        chunk.edit = None
        return found[:, 0, layer].float()

    def scaled(self, site: str, gains: Tensor) -> Tensor:
        """Activations when each run's SOURCE-to-TARGET weights are multiplied by gains
        [run, layer], at the last of those layers."""

        def scale(layer: int, weights: Tensor) -> Tensor:
            factors = torch.where(self.to_target, gains[self.owner, layer], 1.0)
            return weights * Chunk.spread(factors).to(weights.device)

        return self.activations(site, gains.shape[1] - 1, scale)


def gradient_batches(
    engine: Engine, runs: Sequence[Run], order: Sequence[int]
) -> Iterator[list[int]]:
    """Cut `order` into batches that a pass with gradients has room for."""
    room = engine.batch_tokens // (GPU_GRADIENT_COST if engine.device.type == "cuda" else 1)
    batch: list[int] = []
    used = 0
    for index in order:
        if batch and used + len(runs[index].tokens) > room:
            yield batch
            batch, used = [], 0
        batch.append(index)
        used += len(runs[index].tokens)
    if batch:
        yield batch


def saliency(
    engine: Engine, runs: Sequence[Run], directions: Tensor, site: str, layer: int
) -> np.ndarray:
    """|A ⊙ ∂z/∂A| for z = direction · activation, averaged over heads and over layers 0..layer.

    Returns [run, 2]: its sum on the edges from SOURCE to TARGET tokens, and to all later tokens.
    """
    totals = np.zeros((len(runs), 2))
    waiting = sharing_order(runs)

    def measure_the_rest() -> None:
        for batch in gradient_batches(engine, runs, list(waiting)):
            edges = EdgePass(engine, [runs[index] for index in batch])
            totals[batch] = _batch_saliency(edges, directions[batch], site, layer).cpu().numpy()
            del waiting[: len(batch)]
            engine.progress(len(batch))

    engine.until_it_fits(measure_the_rest)
    return totals


@torch.enable_grad()
def _batch_saliency(edges: EdgePass, directions: Tensor, site: str, layer: int) -> Tensor:
    # The gradient of a factor of 1 on A is A ⊙ ∂z/∂A.
    factors: list[Tensor] = []

    def with_factor(_: int, weights: Tensor) -> Tensor:
        factors.append(torch.ones_like(weights, requires_grad=True))
        return weights * factors[-1]

    found = edges.activations(site, layer, with_factor)
    slopes = torch.autograd.grad((found * directions.to(found)).sum(), factors)
    by_edge = torch.stack([s.abs().mean(dim=(1, 3)).to(found.device) for s in slopes]).mean(dim=0)
    by_query = torch.stack(
        [(by_edge * m).sum(-1) for m in (edges.to_target, edges.from_source)], -1
    )
    totals = by_query.new_zeros(len(found), 2)
    return totals.index_add(0, edges.owner.ravel(), by_query.flatten(0, 1))
