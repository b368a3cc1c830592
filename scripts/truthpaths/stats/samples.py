"""The samples that a pair's statistics rest on, as arrays in the order of their activations."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from truthpaths.stats.folds import why_no_probe
from truthpaths.store.tables import read_table


@dataclass(frozen=True)
class Probed:
    table: pl.DataFrame

    @classmethod
    def read(cls, path: Path) -> "Probed":
        return cls(read_table(path).filter(pl.col("excluded").is_null()))

    @cached_property
    def wrong(self) -> np.ndarray:
        return ~self.table["correct"].to_numpy().astype(bool)

    @cached_property
    def folds(self) -> np.ndarray:
        return self.table["fold"].to_numpy()

    @cached_property
    def groups(self) -> np.ndarray:
        return self.table["group"].to_numpy()

    @cached_property
    def problem(self) -> str | None:
        return why_no_probe(self.wrong, self.folds)

    def rows_of(self, ids: list[str]) -> np.ndarray:
        index = {id_: row for row, id_ in enumerate(self.table["id"])}
        return np.array([index[id_] for id_ in ids], np.int64)
