"""The one long layout of the controls and the study's tables: an estimate on each row."""

from collections.abc import Iterable, Mapping
from typing import Any

import polars as pl

from truthpaths.stats.bootstrap import Estimate

Row = dict[str, Any]
MEASURES = pl.Schema(
    dict.fromkeys(("model", "dataset", "site", "position", "probe"), pl.String)
    | {"layer": pl.Int32}
    | dict.fromkeys(("measure", "condition", "pathway"), pl.String)
    | {"n": pl.Int64, "value": pl.Float64, "ci_low": pl.Float64, "ci_high": pl.Float64}
)


def row(measure: str, estimate: Estimate, **labels: Any) -> Row:
    return {"measure": measure, **labels, **estimate.summary()}


def measures(rows: Iterable[Row], shared: Mapping[str, Any]) -> pl.DataFrame:
    return pl.DataFrame([{**shared, **each} for each in rows], MEASURES)
