"""A job's files and settings, as a step sees them."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from truthpaths.store import provenance
from truthpaths.store.files import read_header, write_json

if TYPE_CHECKING:
    import polars as pl

# Settings that differ from one job of a run to the next. Steps record them where they belong.
_NOT_GLOBAL = {"step", "code", "model", "pin", "source", "rows", "judge", "marker", "dataset_names"}


@dataclass
class Job:
    settings: dict[str, Any]
    inputs: dict[str, list[Path]]
    outputs: dict[str, Path]
    wildcards: dict[str, str]
    hints: dict[str, Any]
    facts: dict[str, Any] = field(default_factory=dict)  # for the provenance
    tokens: int = 0  # computed by a model

    def input(self, name: str) -> Path:
        return self.inputs[name][0]

    @property
    def pair(self) -> dict[str, str]:
        return {key: self.wildcards[key] for key in ("model", "dataset")}

    def record(self, kind: str, name: str, facts: Mapping[str, Any]) -> None:
        self.facts = provenance.merged(self.facts, {kind: {name: dict(facts)}})

    def provenance(self) -> dict[str, Any]:
        own = {
            "settings": {k: v for k, v in self.settings.items() if k not in _NOT_GLOBAL},
            "libraries": provenance.library_versions(),
        }
        return provenance.merged(self._inherited, own, self.facts)

    @cached_property
    def _inherited(self) -> dict[str, Any]:
        paths = (path for group in self.inputs.values() for path in group if path.suffix != ".svg")
        return provenance.merged(*(read_header(path).get("provenance", {}) for path in paths))

    def write(self, name: str, table: "pl.DataFrame") -> None:
        from truthpaths.store.tables import write_table  # downloads have no need of polars

        write_table(self.outputs[name], table, self.provenance())

    @contextmanager
    def timed(self, stage: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        spent = {"seconds": time.perf_counter() - start, "tokens": self.tokens}
        write_json(self.outputs["timing"], {**self.pair, "stage": stage, **spent})
