"""A run's tables and charts, for a notebook."""

from pathlib import Path
from typing import Any

import polars as pl

from truthpaths.errors import InputError
from truthpaths.outputs import TABLE_OF_CHART
from truthpaths.store.files import read_header
from truthpaths.store.tables import read_table


class Results:
    def __init__(self, folder: str | Path = "results") -> None:
        self.folder = Path(folder)

    def table(
        self, name: str, model: str | None = None, dataset: str | None = None
    ) -> pl.DataFrame:
        """A table of the whole run or, given both a model and a data set, of that pair."""
        return read_table(self._path(name, model, dataset))

    def provenance(
        self, name: str, model: str | None = None, dataset: str | None = None
    ) -> dict[str, Any]:
        """What a table was made from."""
        return read_header(self._path(name, model, dataset))["provenance"]

    def chart(self, name: str = "delta_p", table: pl.DataFrame | None = None, **layout: Any) -> Any:
        """The Altair chart, from the run's table or a part of it. `layout` is as `chart` is in the
        config."""
        from truthpaths.charts.catalog import draw
        from truthpaths.charts.style import Layout

        if name not in TABLE_OF_CHART:
            raise InputError(
                f"There is no chart `{name}`. Choose from: {', '.join(TABLE_OF_CHART)}."
            )
        rows = self.table(TABLE_OF_CHART[name]) if table is None else table
        return draw(name, rows, Layout(**layout))

    def _path(self, name: str, model: str | None, dataset: str | None) -> Path:
        if (model is None) != (dataset is None):
            raise InputError("Give both a model and a data set, or neither.")
        return self.folder.joinpath(model or "", dataset or "", f"{name}.parquet")
