"""The detectors side by side, and how the best one carries over to other data sets."""

from typing import Any

import altair as alt
import polars as pl

from truthpaths.charts import style
from truthpaths.charts.style import GREY, PALETTE, Layout

COLOURS = {"best": PALETTE[1]} | dict.fromkeys(("mixture_of_probes", "reweighting"), PALETTE[0])


def detection(table: pl.DataFrame, layout: Layout) -> Any:
    rows = style.with_pair(table).select(
        "pair", "n", "ci_low", "ci_high", series="method", value="auroc"
    )
    series = {method: COLOURS.get(method, GREY) for method in style.in_order(table, "method")}
    panel = style.dots(series, "AUROC", zero=False)
    panel = panel.properties(width=layout.width, height=alt.Step(17))
    return style.finished(style.panels(panel, rows, "pair", layout), "Hallucination detectors")


def transfer(table: pl.DataFrame, layout: Layout) -> Any:
    titles = {name: style.title_of(name) for name in style.in_order(table, "dataset")}
    rows = table.with_columns(pl.col("fitted_on", "dataset").replace(titles), value="auroc")
    order = list(titles.values())
    base = alt.Chart().encode(
        x=alt.X("dataset:N", title="Scored on", sort=order, axis=alt.Axis(labelAngle=0)),
        y=alt.Y("fitted_on:N", title="Fitted on", sort=order),
        tooltip=style.INTERVAL,
    )
    panel = alt.layer(
        base.mark_rect().encode(
            fill=alt.Fill("value:Q", title="AUROC").scale(
                scheme="blues", domain=[0.5, 1], clamp=True
            )
        ),
        base.mark_text(fontSize=12).encode(
            text=alt.Text("value:Q", format=".2f"),
            color=alt.condition("datum.value > 0.8", alt.value("white"), alt.value("black")),
        ),
    ).properties(width=alt.Step(70), height=alt.Step(34))
    return style.finished(
        style.panels(panel, rows, "model", layout), "Transfer of the best detector"
    )
