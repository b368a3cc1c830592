"""The rest of the study. In every chart, grey is the null."""

from collections.abc import Mapping
from typing import Any

import altair as alt
import numpy as np
import polars as pl

from truthpaths.charts import style
from truthpaths.charts.style import GREY, PALETTE, Layout

PATHWAYS = {"Q-Anchored": PALETTE[0], "A-Anchored": PALETTE[1]}
TRAITS = {
    "accuracy": "Accuracy",
    "abstention_rate": "Rate of “I don't know”",
    "popularity_percentile": "Subject's popularity (percentile)",
}
LEAST_SALIENCY = 1e-12  # a probe that is sure and right has next to none


def _by_pathway(
    table: pl.DataFrame, null: pl.Expr, name: str
) -> tuple[pl.DataFrame, dict[str, str]]:
    suffix = pl.when(null).then(pl.lit(f", {name}")).otherwise(pl.lit(""))
    rows = table.filter(pl.col("pathway").is_in(list(PATHWAYS)))
    series = PATHWAYS | {f"{pathway}, {name}": GREY for pathway in PATHWAYS}
    return rows.with_columns(series=pl.col("pathway") + suffix), series


def _panels(
    table: pl.DataFrame, series: Mapping[str, str], axis: str, layout: Layout, zero: bool = True
) -> Any:
    panel = style.dots(series, axis, zero).properties(width=layout.width, height=alt.Step(20))
    return style.panels(panel, style.with_pair(table), "pair", layout)


def patching(table: pl.DataFrame, layout: Layout) -> Any:
    rows, series = _by_pathway(table, pl.col("condition") == "random_patch", "random tokens")
    chart = _panels(rows, series, "Share of right answers whose verdict flips", layout)
    return style.finished(chart, "Token patching")


def answer_only(table: pl.DataFrame, layout: Layout) -> Any:
    table = table.filter(pl.col("probe") != "tuned")
    rows, series = _by_pathway(table, pl.col("probe") == "shuffled", "shuffled probe")
    return style.finished(_panels(rows, series, "ΔP with no question", layout), "Answer only")


def knowledge_boundary(table: pl.DataFrame, layout: Layout) -> Any:
    rows, series = _by_pathway(table, pl.col("condition") == "random", "random knockout")
    charts = [
        _panels(rows.filter(measure=trait), series, title, layout, zero=False)
        for trait, title in TRAITS.items()
        if trait in rows["measure"]
    ]
    return style.finished(alt.vconcat(*charts, spacing=30), "Knowledge boundary")


def self_awareness(table: pl.DataFrame, layout: Layout) -> Any:
    names = {
        "auroc_from_activations": "From activations",
        "auroc_from_p_before": "From p_before alone",
    }
    rows = table.filter(pl.col("measure").is_in(list(names)))
    rows = rows.with_columns(series=pl.col("measure").replace(names))
    series = dict(zip(names.values(), (PALETTE[0], GREY), strict=True))
    chart = _panels(rows, series, "AUROC of predicting the pathway", layout, zero=False)
    return style.finished(chart, "Self-awareness")


def saliency(table: pl.DataFrame, layout: Layout) -> Any:
    """Densities of the logarithm, as saliency spans many orders of magnitude."""
    table = style.with_pair(table).with_columns(
        pl.col("saliency").clip(LEAST_SALIENCY).log10(),
        pl.col("probe").replace({"plain": "plain probe", "shuffled": "null: shuffled probe"}),
    )
    logs = table["saliency"].to_numpy()
    grid = np.linspace(np.quantile(logs, 0.002) - 0.5, logs.max() + 0.5, 80)
    labels = ["pair", "probe", "edges"]
    densities = pl.concat(
        pl.DataFrame(
            dict(zip(labels, key, strict=True)) | {"x": grid, "density": _density(part, grid)}
        )
        for key, part in table.group_by(labels, maintain_order=True)
    )
    panel = (
        alt.Chart(width=layout.width, height=round(0.7 * layout.height))
        .mark_line(strokeWidth=1.7)
        .encode(
            x=alt.X("x:Q", title="log10 saliency").scale(nice=False),
            y=alt.Y("density:Q", title="Density"),
            color=alt.Color("probe:N", legend=style.legend_below(1)).scale(
                domain=style.in_order(table, "probe"), range=[PALETTE[0], GREY]
            ),
            strokeDash=alt.StrokeDash(
                "edges:N", sort=style.in_order(table, "edges"), legend=style.legend_below(1)
            ),
            tooltip=["probe:N", "edges:N", alt.Tooltip("density:Q", format=".3f")],
        )
    )
    chart = style.panels(panel, densities, "pair", layout)
    return style.finished(chart, "Saliency of attention from the exact question tokens")


def _density(part: pl.DataFrame, grid: np.ndarray) -> np.ndarray:
    values = part["saliency"].to_numpy()
    # Scott's rule, but no finer than the grid, so that equal values still have a density.
    width = max(values.std() * len(values) ** -0.2, grid[1] - grid[0])
    kernels = np.exp(-0.5 * ((grid[:, None] - values) / width) ** 2)
    return kernels.mean(axis=1) / (width * np.sqrt(2 * np.pi))
