"""The keys and values of the answers being decoded."""

from functools import cache

import numpy as np
import torch
from torch import Tensor

from truthpaths.engine.attention import Attention, Layer, Placed, attend
from truthpaths.engine.chunk import Chunk
from truthpaths.engine.tree import Indices


class RowCache:
    """One row for each unfinished answer, with no gaps, so attention reads them where they lie.

    The first `trunk` tokens are the same in every row, and are stored once.
    """

    def __init__(self, rows: int, length: int, trunk: int) -> None:
        self._shape = (rows, length - trunk)
        self._trunk = trunk
        self._trunks: dict[int, Tensor] = {}  # by layer: [2, head, token, width]
        self._rows: dict[int, Tensor] = {}  # by layer: [2, row, head, token, width]

    def fill_from(self, chunk: Chunk, paths: list[Indices], first_row: int) -> None:
        """As the chunk runs, copy each of these prompts' keys and values into a row."""
        sources = np.zeros((len(paths), max(map(len, paths))), np.int64)
        for row, path in zip(sources, paths, strict=True):
            row[: len(path)] = chunk.rows(path)
        sources_on = cache(torch.from_numpy(sources).to)

        def fill(layer: int, keys_values: Tensor) -> None:
            index = sources_on(keys_values.device)
            if layer not in self._rows:
                (rows, length), (heads, width) = self._shape, keys_values.shape[2:]
                self._rows[layer] = keys_values.new_zeros(2, rows, heads, length, width)
                trunk = keys_values[:, index[0, : self._trunk]]
                self._trunks[layer] = trunk.transpose(1, 2).contiguous()
            own = keys_values[:, index[:, self._trunk :]].transpose(2, 3)
            self._rows[layer][:, first_row : first_row + len(paths), :, : own.shape[3]] = own

        chunk.share = fill

    def move(self, sources: Indices, targets: Indices) -> None:
        """Copy some rows over others."""
        moves_on = cache(torch.from_numpy(np.stack([sources, targets])).to)
        for rows in self._rows.values():
            source, target = moves_on(rows.device)
            # Whole rows, since index_select would first copy all of a narrower view.
            rows.index_copy_(1, target, rows.index_select(1, source))

    def step(self, positions: Indices) -> Attention:
        """Attention for one more token in each of the first rows, at these positions."""
        count, length = len(positions), int(positions.max()) + 1
        distance = positions[:, None, None] - np.arange(length)
        placed = Placed(distance, [np.arange(count), positions - self._trunk])

        def attention(layer: Layer, query: Tensor, keys_values: Tensor) -> Tensor:
            row, slot = placed.indices(query.device)
            stored = self._rows[layer.index][:, :count, :, : length - self._trunk]
            stored.transpose(2, 3)[:, row, slot] = keys_values
            trunk = self._trunks[layer.index] if self._trunk else None
            return attend(layer, query, stored, placed.bias(layer, query), trunk)

        return attention
