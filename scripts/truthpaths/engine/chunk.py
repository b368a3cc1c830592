"""One forward pass over a stretch of a tree's nodes."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np
import torch
from torch import Tensor

from truthpaths.engine.attention import Layer, Placed, attend
from truthpaths.engine.tree import Indices, Role, Tree

BLOCK = 32  # queries that attend together
KEY_ALIGNMENT = 16  # what fused GPU kernels ask of a mask's last dimension

# Takes a layer's number and its weights [block, key head, query, head in its group, key].
Edit = Callable[[int, Tensor], Tensor]


class Chunk:
    """Attention for nodes start..stop, given the chunk that ended at `start`.

    Nodes are numbered depth first, so all that a block of them can see is the block itself and
    the ancestors of its first node. Only that one path has to be carried between chunks.
    """

    def __init__(self, tree: Tree, start: int, stop: int, before: "Chunk | None" = None) -> None:
        self.tokens, self.positions = tree.tokens[start:stop], tree.positions[start:stop]
        self.start, self.stop = start, stop
        self.edit: Edit | None = None
        # Called with each layer's number and the keys and values of `self.nodes`.
        self.share: Callable[[int, Tensor], None] | None = None
        self._past = before.carried if before else {}
        self.carried: dict[int, Tensor] = {}
        self._carried_nodes = tree.path_to(stop - 1)
        past_nodes = before._carried_nodes if before else np.zeros(0, np.int64)
        self.nodes = np.concatenate([past_nodes, np.arange(start, stop)])

        firsts = np.arange(start, stop, BLOCK)
        visible = [
            np.concatenate([tree.path_to(first)[:-1], np.arange(first, min(first + BLOCK, stop))])
            for first in range(start, stop, BLOCK)
        ]
        width = -(-max(map(len, visible)) // KEY_ALIGNMENT) * KEY_ALIGNMENT
        keys = np.full((len(firsts), width), -1)
        for row, nodes in zip(keys, visible, strict=True):
            row[: len(nodes)] = nodes
        # Both are nodes, shaped to broadcast to [block, query, key].
        self.keys = keys[:, None, :]
        self.queries = np.minimum(firsts[:, None] + np.arange(BLOCK), stop - 1)[:, :, None]
        sees = (self.keys >= 0) & (self.keys <= self.queries) & (self.queries < tree.end[self.keys])
        distance = np.where(sees, tree.positions[self.queries] - tree.positions[self.keys], -1)
        self.earlier = distance > 0
        self._placed = Placed(
            distance,
            [self.queries.ravel() - start, self.rows(keys.ravel()), self.rows(self._carried_nodes)],
        )
        muted = self.earlier & (tree.roles[self.keys] == Role.MUTED)
        if muted.any():
            kept_on = cache(self.spread(torch.from_numpy(~muted)).to)
            self.edit = lambda _, weights: weights * kept_on(weights.device)

    def rows(self, nodes: Indices) -> Indices:
        """Where nodes stand among this chunk's keys and values."""
        return np.searchsorted(self.nodes, nodes)

    @staticmethod
    def spread(edges: Tensor) -> Tensor:
        """Shape [block, query, key] to broadcast over the weights that an Edit gets."""
        return edges[:, None, :, None, :]

    def __call__(self, layer: Layer, query: Tensor, keys_values: Tensor) -> Tensor:
        query_rows, key_rows, carried_rows = self._placed.indices(query.device)
        if self._past:
            keys_values = torch.cat([self._past[layer.index], keys_values], dim=1)
        self.carried[layer.index] = keys_values.detach().index_select(1, carried_rows)
        if self.share:
            self.share(layer.index, keys_values)

        tokens, heads, group, width = query.shape
        blocks = len(self.queries)
        if tokens < blocks * BLOCK:
            query = query.index_select(0, query_rows)
        # Heads that share a key head become extra queries, so keys need not be repeated.
        query = query.unflatten(0, (blocks, BLOCK)).transpose(1, 2).flatten(2, 3)
        keys_values = keys_values.index_select(1, key_rows).unflatten(1, (blocks, -1))
        output = attend(
            layer,
            query,
            keys_values.transpose(2, 3),
            self._placed.bias(layer, query, repeats=group),
            edit=partial(_edit_unfolded, self.edit, layer.index) if self.edit else None,
        )
        output = output.unflatten(2, (BLOCK, group)).transpose(1, 2)
        return output.reshape(-1, heads, group, width)[:tokens]


def _edit_unfolded(edit: Edit, layer: int, weights: Tensor) -> Tensor:
    return edit(layer, weights.unflatten(2, (BLOCK, -1))).flatten(2, 3)
