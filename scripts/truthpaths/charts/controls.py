"""The real curve beside its nulls, a row for each model and data set; and the map of AUROC."""

from typing import Any

import altair as alt
import polars as pl

from truthpaths.charts import style
from truthpaths.charts.style import DASHED, PALETTE, SOLID, Layout

PROBES = {
    "plain probe": PALETTE[0],
    "tuned probe": PALETTE[2],
    "null: shuffled probe": PALETTE[1],
    "null: random knockout": PALETTE[3],
}
TEXT_ONLY = "text only"
A_ANCHORED = ", A-Anchored"
SERIES = (
    {name: (colour, SOLID) for name, colour in PROBES.items()}
    | {TEXT_ONLY: ("#000000", [1, 2])}
    | {name + A_ANCHORED: (colour, DASHED) for name, colour in PROBES.items()}
)
COLUMNS = {
    "delta_p_own_flips": ("ΔP by pathway", "ΔP", alt.Scale(domainMin=-100)),
    "share_flipped": ("Share Q-Anchored", "Share", alt.Scale(zero=True)),
    "auroc": ("Probe AUROC", "AUROC", alt.Scale(zero=False)),
    "excess_auroc_lost": ("AUROC lost beyond random knockout", "AUROC", alt.Scale()),
    "delta_p_fixed_groups": ("ΔP, groups fixed at one other layer", "ΔP", alt.Scale()),
}


def controls(measures: pl.DataFrame, layout: Layout) -> Any:
    table = style.with_pair(style.first_reading(measures))
    if table.is_empty():
        return style.nothing_to_draw()
    pairs = style.in_order(table, "pair")
    # The baseline has no layers, and is drawn level across all of them.
    text = table.filter(measure="auroc", probe="text_only").drop("layer")
    layers = table.select("pair", "layer").drop_nulls().unique(maintain_order=True)
    table = pl.concat(
        [table.filter(pl.col("probe") != "text_only"), text.join(layers, on="pair")], how="diagonal"
    )
    random, probe = pl.col("condition").eq_missing("random"), pl.col("probe")
    name = (
        pl.when(random)
        .then(pl.lit("null: random knockout"))
        .otherwise(probe.replace({"shuffled": "null: shuffled"}) + " probe")
        .replace({"text_only probe": TEXT_ONLY})
    )
    dashed = pl.when(pathway="A-Anchored").then(pl.lit(A_ANCHORED)).otherwise(pl.lit(""))
    table = table.filter(~random | (probe == "plain")).with_columns(series=name + dashed)

    series = {name: look for name, look in SERIES.items() if name in table["series"]}
    in_a_row = sum(not name.endswith(A_ANCHORED) for name in series)
    columns: list[Any] = []
    for measure, (title, axis, scale) in COLUMNS.items():
        rows = table.filter(measure=measure)
        if rows.is_empty():
            continue
        rows = rows.select("pair", "series", "layer", "n", "value", "ci_low", "ci_high")
        y = {"title": axis, "scale": scale, "axis": alt.Axis(tickCount=5)}
        panel = style.lines(series, y, style.legend_below(in_a_row))
        header = alt.Header(
            labels=not columns,
            labelFontSize=11,
            labelExpr="split(datum.value, ' · ')",
            labelPadding=18,
        )
        columns.append(
            panel.properties(width=round(0.7 * layout.width), height=round(0.7 * layout.height))
            .facet(
                row=alt.Row("pair:N", title=None, sort=pairs, header=header),
                data=style.data(style.with_lone_points(rows, ["pair", "series"])),
                title=title,
            )
            .resolve_scale(x="independent")
        )
    return style.finished(alt.hconcat(*columns))


def auroc_map(measures: pl.DataFrame, layout: Layout) -> Any:
    """The tuned probe's AUROC at each layer, site and position."""
    table = style.with_pair(measures.filter(measure="auroc", probe="tuned"))
    if table.is_empty():
        return style.nothing_to_draw()
    table = table.with_columns(reading=pl.col("site") + ", " + pl.col("position"))
    panel = (
        alt.Chart(width=layout.width, height=alt.Step(20))
        .mark_rect(aria=False)
        .encode(
            x=alt.X(
                "layer:O",
                title="Layer",
                axis=alt.Axis(labelAngle=0, labelOverlap=True, labelSeparation=6, ticks=False),
            ),
            y=alt.Y("reading:N", title=None, sort=style.in_order(table, "reading")),
            color=alt.Color("value:Q", title="AUROC").scale(scheme="viridis"),
            tooltip=["reading:N", "layer:Q", *style.INTERVAL],
        )
    )
    rows = table.select("pair", "reading", "layer", "n", "value", "ci_low", "ci_high")
    chart = style.panels(panel, rows, "pair", layout).resolve_scale(x="independent")
    return style.finished(chart, "The tuned probe by layer and position")
