"""What all charts share: sizes, colours, and the two ways in which an estimate is drawn."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import cycle, islice
from typing import Any

import altair as alt
import polars as pl

from truthpaths.questions.catalog import KNOWN

# Okabe and Ito's colours for colour-blind readers, without the pale yellow, then some of Tol's.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#882255")
GREY = "#8C8C8C"
SOLID, DASHED = [1, 0], [5, 3]
FONT = "Liberation Sans, Arial, Helvetica, sans-serif"  # vl-convert brings the first with it
TOOLTIPS = "tooltips"  # a parameter, which is off in formats that have no pointer
INTERVAL = [
    alt.Tooltip("value:Q", format=".3~f"),
    alt.Tooltip("ci_low:Q", format=".3~f", title="95% from"),
    alt.Tooltip("ci_high:Q", format=".3~f", title="95% to"),
    alt.Tooltip("n:Q"),
]


@dataclass(frozen=True)
class Layout:
    width: int = 320
    height: int = 220
    columns: int = 3
    datasets: Sequence[str] = field(default=())  # all of a run's, so that each keeps its colour

    def across(self, panels: int) -> int:
        """Panels in a row, evened out: four in three columns become two by two."""
        return math.ceil(panels / math.ceil(panels / self.columns))


def title_of(dataset: str) -> str:
    return KNOWN[dataset].title if dataset in KNOWN else dataset


def colours(count: int) -> list[str]:
    return list(islice(cycle(PALETTE), count))


def in_order(table: pl.DataFrame, column: str) -> list[Any]:
    return table[column].unique(maintain_order=True).to_list()


def with_pair(table: pl.DataFrame) -> pl.DataFrame:
    titles = {name: title_of(name) for name in table["dataset"].unique()}
    return table.with_columns(pair=pl.col("model") + " · " + pl.col("dataset").replace(titles))


def first_reading(table: pl.DataFrame) -> pl.DataFrame:
    """The rows of the site and position that come first."""
    if table.is_empty():
        return table
    return table.filter(site=table["site"][0], position=table["position"][0])


def data(table: pl.DataFrame) -> alt.InlineData:
    """As JSON text, which Altair neither limits to 5,000 rows nor validates row by row."""
    return alt.InlineData(values=table.write_json(), format=alt.JsonDataFormat(type="json"))


def with_lone_points(table: pl.DataFrame, line: Sequence[str]) -> pl.DataFrame:
    """Flag each value between two gaps, which a line would not show."""
    value = pl.col("value")
    lone = value.is_not_null() & value.shift(1).is_null() & value.shift(-1).is_null()
    return table.with_columns(lone=lone.over(line, order_by="layer"))


def lines(
    series: Mapping[str, tuple[str, list[int]]], y: Mapping[str, Any], legend: alt.Legend | None
) -> Any:
    """`value` against `layer` with its band, in each `series`' colour and dashes."""
    names, (colour, dashes) = list(series), zip(*series.values(), strict=True)
    scale = alt.Scale(domain=names, range=list(colour))
    axis = alt.Axis(tickMinStep=1, format="d", grid=False, tickCount=8)
    base = alt.Chart().encode(x=alt.X("layer:Q", title="Layer", axis=axis).scale(nice=False))
    base = base.encode(color=alt.Color("series:N", scale=scale, legend=legend))
    value = alt.Y("value:Q", **y)
    gaps: Any = {"invalid": "break-paths-show-domains", "clip": True, "aria": False}
    # The line comes first, so that the legend takes its symbols from it.
    return alt.layer(
        base.mark_line(strokeWidth=1.7, **gaps).encode(
            y=value,
            strokeDash=alt.StrokeDash("series:N", legend=legend).scale(domain=names, range=dashes),
        ),
        base.mark_area(opacity=0.14, **gaps).encode(y=alt.Y("ci_low:Q", **y), y2="ci_high:Q"),
        base.mark_circle(size=14, opacity=1).encode(y=value).transform_filter("datum.lone"),
        base.mark_circle(size=90, opacity=0)
        .encode(y=value, tooltip=["series:N", "layer:Q", *INTERVAL])
        .transform_filter(TOOLTIPS),
    )


def dots(series: Mapping[str, str], title: str, zero: bool = True) -> Any:
    """`value` with its interval, one line for each `series`."""
    names = list(series)
    base = alt.Chart().encode(
        y=alt.Y("series:N", title=None, sort=names, axis=alt.Axis(labelLimit=260, ticks=False)),
        color=alt.Color("series:N", legend=None).scale(domain=names, range=list(series.values())),
        tooltip=["series:N", *INTERVAL],
    )
    x: Any = {"title": title, "scale": alt.Scale(zero=zero), "axis": alt.Axis(tickCount=5)}
    return alt.layer(
        base.mark_rule(strokeWidth=1.5).encode(x=alt.X("ci_low:Q", **x), x2="ci_high:Q"),
        base.mark_circle(size=50, opacity=1).encode(x=alt.X("value:Q", **x)),
    )


def panels(chart: Any, table: pl.DataFrame, by: str, layout: Layout) -> alt.FacetChart:
    order = in_order(table, by)
    facet = alt.Facet(f"{by}:N", title=None, sort=order)
    grid = chart.facet(facet, data=data(table), columns=layout.across(len(order)))
    # A shared axis would also be drawn under the empty places of the last row.
    return grid.resolve_axis(x="independent")


def legend_below(columns: int) -> alt.Legend:
    return alt.Legend(
        title=None,
        orient="bottom",
        direction="horizontal",
        columns=columns,
        symbolType="stroke",
        symbolOpacity=1,
    )


def nothing_to_draw() -> alt.Chart:
    text = "No model and data set has enough right and wrong answers for this chart."
    return finished(alt.Chart(alt.Data(values=[{}]), width=420, height=40).mark_text(text=text))


def finished(chart: Any, title: str | None = None) -> Any:
    config = alt.Config(
        font=FONT,
        view={"stroke": "#BBBBBB"},
        axis={"labelFontSize": 11, "titleFontSize": 12, "gridColor": "#EEEEEE"},
        header={"labelFontSize": 13, "labelFontWeight": "bold", "labelPadding": 6},
        legend={"labelFontSize": 12, "labelLimit": 400, "symbolSize": 700, "symbolStrokeWidth": 2},
        title={"fontSize": 13, "anchor": "middle"},
    )
    params = [alt.VariableParameter(name=TOOLTIPS, value=True)]
    return chart.properties(config=config, params=params, **({"title": title} if title else {}))
