"""Activations and log-probabilities of given tokens."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from truthpaths.engine.chunk import Chunk
from truthpaths.engine.model import Engine
from truthpaths.engine.tree import Run, Tree, sharing_order


@dataclass(frozen=True)
class Reading:
    activations: Tensor  # [run, site, layer, width], on the host, at each run's last token
    log_probs: list[np.ndarray]  # for each run, those of its scored tokens


@torch.inference_mode()
def read(engine: Engine, runs: Sequence[Run], sites: Sequence[str]) -> Reading:
    """Compute each distinct token of the runs once, and none after a run's last."""
    activations = torch.empty(len(runs), len(sites), engine.depth, engine.width, dtype=engine.dtype)
    if not runs:
        return Reading(activations, [])
    order = np.array(sharing_order(runs))
    tree = Tree([runs[index] for index in order])
    # A token's log-probability comes from the logits of the node before it.
    parent = np.full(tree.size, -1)
    scored_nodes = {}
    for index, path in zip(order, tree.paths, strict=True):
        first = len(path) - runs[index].scored
        scored_nodes[index] = path[first:]
        parent[path[first:]] = path[first - 1 : -1]
    log_probs = np.zeros(tree.size, np.float32)
    done: Chunk | None = None

    def read_the_rest() -> None:
        nonlocal done
        while (start := done.stop if done else 0) < tree.size:
            stop = min(start + engine.batch_tokens, tree.size)
            chunk = Chunk(tree, start, stop, done)
            ending = np.flatnonzero((tree.leaves >= start) & (tree.leaves < stop))
            scored = np.flatnonzero((parent >= start) & (parent < stop))
            predictors, predictor_of = np.unique(parent[scored] - start, return_inverse=True)
            found, logits = engine.forward(
                chunk.tokens, chunk.positions, chunk, sites, tree.leaves[ending] - start, predictors
            )
            activations[order[ending]] = found.cpu()
            if len(scored):
                table = logits.log_softmax(dim=-1, dtype=torch.float32)
                log_probs[scored] = table[predictor_of, tree.tokens[scored]].cpu().numpy()
            engine.progress(len(ending))
            done = chunk

    engine.until_it_fits(read_the_rest)
    return Reading(activations, [log_probs[scored_nodes[index]] for index in range(len(runs))])
