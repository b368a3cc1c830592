"""Each chart by the name of its files."""

from collections.abc import Callable
from typing import Any

import polars as pl

from truthpaths.charts import controls, delta_p, detection, study, style
from truthpaths.charts.style import Layout

CHARTS: dict[str, Callable[[pl.DataFrame, Layout], Any]] = {
    "delta_p": delta_p.delta_p,
    "controls": controls.controls,
    "auroc_map": controls.auroc_map,
    "patching": study.patching,
    "answer_only": study.answer_only,
    "saliency": study.saliency,
    "knowledge_boundary": study.knowledge_boundary,
    "self_awareness": study.self_awareness,
    "detection": detection.detection,
    "transfer": detection.transfer,
}


def draw(name: str, table: pl.DataFrame, layout: Layout) -> Any:
    return style.nothing_to_draw() if table.is_empty() else CHARTS[name](table, layout)
