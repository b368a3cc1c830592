"""The figure: ΔP against layer, a panel for each model, two lines for each data set."""

from typing import Any

import altair as alt
import polars as pl

from truthpaths.charts import style
from truthpaths.charts.style import Layout

DASHES = {"Q-Anchored": style.SOLID, "A-Anchored": style.DASHED}
LEGEND_ENTRY_WIDTH = 170


def delta_p(curves: pl.DataFrame, layout: Layout) -> Any:
    table = style.first_reading(curves).filter(probe="plain", condition="knockout")
    if table.is_empty():
        return style.nothing_to_draw()
    shown = style.in_order(table, "dataset")
    datasets = layout.datasets or shown
    colour = dict(zip(datasets, style.colours(len(datasets)), strict=True))
    titles = {dataset: style.title_of(dataset) for dataset in datasets if dataset in shown}
    across = layout.across(table["model"].n_unique())
    fitting = max(2, across * (layout.width + 50) // LEGEND_ENTRY_WIDTH)
    # The legend fills row by row: one row for each pathway if that fits, else one column.
    entries = [(dataset, pathway) for dataset in titles for pathway in DASHES]
    if wide := len(titles) <= fitting and len(titles) > 1:
        entries = entries[::2] + entries[1::2]
    series = {f"{p} ({titles[d]})": (colour[d], DASHES[p]) for d, p in entries}

    table = table.select(
        *("model", "layer", "n", "ci_low", "ci_high"),
        value="mean",
        series=pl.format("{} ({})", "pathway", pl.col("dataset").replace(titles)),
    )
    top = max(5, table.select(pl.max_horizontal("ci_high", "value").max()).item() or 0)
    y = {"title": "ΔP", "scale": alt.Scale(domain=[-100, top], nice=False)}
    legend = style.legend_below(len(titles) if wide else 2)
    panel = style.lines(series, y, legend).properties(width=layout.width, height=layout.height)
    chart = style.panels(panel, style.with_lone_points(table, ["model", "series"]), "model", layout)
    return style.finished(chart.resolve_scale(x="independent"))
