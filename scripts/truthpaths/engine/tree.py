"""Token sequences, merged into a prefix tree so that each shared token is computed once."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.int64]


class Role(IntEnum):
    """What a token is to an edit of the attention weights."""

    PLAIN = 0
    MUTED = 1  # later tokens' weights on it are zeroed after the softmax
    SOURCE = 2  # the key of the edges under study
    TARGET = 3  # their query


@dataclass(frozen=True)
class Run:
    """Tokens to compute. Activations are read at the last one.

    Every intervention is a Run: a token that nothing may attend to is left out, and the others
    keep their positions.
    """

    tokens: Sequence[int]
    positions: Sequence[int] | None = None  # default: 0, 1, 2, …
    roles: Sequence[int] | None = None  # default: all PLAIN
    scored: int = 0  # how many of the last tokens to give log-probabilities for

    def table(self) -> Indices:
        """[token, (id, position, role)]."""
        table = np.zeros((len(self.tokens), 3), np.int64)
        table[:, 0] = self.tokens
        table[:, 1] = np.arange(len(table)) if self.positions is None else self.positions
        table[:, 2] = Role.PLAIN if self.roles is None else self.roles
        return table


def sharing_order(runs: Sequence[Run]) -> list[int]:
    """The order that puts runs with a common prefix next to each other."""
    return sorted(range(len(runs)), key=lambda index: runs[index].table().tobytes())


class Tree:
    """Runs as nodes numbered depth first; each run shares what it can with the one before it.

    In that numbering, node j is on the path to node i exactly if j <= i < end[j].
    Nothing is shared from a run's first SOURCE on, so that each run has edges and gradients of
    its own. With `own_leaves`, no run's last token is shared with the run before it.
    """

    def __init__(self, runs: Sequence[Run], own_leaves: bool = False) -> None:
        self.paths: list[Indices] = []
        added: list[Indices] = []
        previous, path = np.zeros((0, 3), np.int64), np.zeros(0, np.int64)
        self.size = 0
        for run in runs:
            table = run.table()
            common = min(len(table) - own_leaves, len(previous))
            differs = (table[:common] != previous[:common]).any(axis=1)
            differs |= table[:common, 2] == Role.SOURCE
            shared = int(differs.argmax()) if differs.any() else common
            path = np.concatenate([path[:shared], self.size + np.arange(len(table) - shared)])
            self.paths.append(path)
            added.append(table[shared:])
            self.size += len(table) - shared
            previous = table
        self.tokens, self.positions, self.roles = np.concatenate(added).T.copy()
        self.owner = np.repeat(np.arange(len(runs)), [len(nodes) for nodes in added])
        self.leaves = np.array([path[-1] for path in self.paths])
        self.end = np.zeros(self.size, np.int64)
        for path in self.paths:
            self.end[path] = np.maximum(self.end[path], path[-1] + 1)

    def path_to(self, node: int) -> Indices:
        """The node's ancestors, then the node."""
        path = self.paths[self.owner[node]]
        return path[path <= node]
