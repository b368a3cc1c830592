"""A chart as SVG, PNG, PDF, or a page that works offline."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import vl_convert

from truthpaths.charts.style import TOOLTIPS
from truthpaths.store.files import atomically

PNG_SCALE = 2


def save(chart: Any, paths: Mapping[str, Path]) -> None:
    """`paths` are by format."""
    page = chart.to_dict(validate=False)
    svg = vl_convert.vegalite_to_svg(page | {"params": [{"name": TOOLTIPS, "value": False}]})
    render = {
        "svg": svg.encode,
        "png": lambda: vl_convert.svg_to_png(svg, scale=PNG_SCALE),
        "pdf": lambda: vl_convert.svg_to_pdf(svg),
        "html": lambda: vl_convert.vegalite_to_html(page, bundle=True).encode(),
    }
    for kind, path in paths.items():
        with atomically(path) as partial:
            partial.write_bytes(render[kind]())
