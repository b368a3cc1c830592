import re
import subprocess
import sys
from itertools import product
from pathlib import Path

import polars as pl
import pytest

from truthpaths.charts.catalog import draw
from truthpaths.charts.save import save
from truthpaths.charts.style import Layout


def curves(models, layers=60):
    rows = product(range(models), ["popqa", "nq"], ["Q-Anchored", "A-Anchored"], range(layers))
    table = pl.DataFrame(list(rows), ["number", "dataset", "pathway", "layer"], orient="row")
    mean = pl.when(pathway="Q-Anchored").then(-pl.col("layer")).otherwise(0.0)
    constant = {
        "site": "mlp",
        "position": "exact_answer",
        "probe": "plain",
        "condition": "knockout",
    }
    return table.with_columns(
        **{name: pl.lit(value) for name, value in constant.items()},
        model=pl.format("model {}", 99 - pl.col("number")),
        n=9,
        mean=mean,
        ci_low=mean - 2,
        ci_high=mean + 2,
    )


def drawn(table, folder):
    save(draw("delta_p", table, Layout()), {"svg": folder / "figure.svg"})
    return (folder / "figure.svg").read_text()


@pytest.mark.parametrize(("models", "layers"), [(1, 60), (2, 60), (12, 110)])
def test_panels_keep_their_order_and_share_one_legend_at_any_size(tmp_path, models, layers):
    texts = re.findall(r">([^<]+)</text>", drawn(curves(models, layers), tmp_path))
    assert [t for t in texts if t.startswith("model")] == [f"model {99 - n}" for n in range(models)]
    assert sorted(t for t in texts if "Anchored" in t) == [
        f"{pathway}-Anchored ({dataset})" for pathway in "AQ" for dataset in ("NQ", "PopQA")
    ]
    assert {"Layer", "ΔP"} <= set(texts)


def test_a_small_group_leaves_a_gap_and_a_anchored_is_dashed(tmp_path):
    missing = (pl.col("pathway") == "Q-Anchored") & (pl.col("layer") == 30)
    table = curves(1).with_columns(pl.when(~missing).then(pl.col("mean", "ci_low", "ci_high")))
    lines = re.findall(
        r'<path d="([^"]+)" stroke="[^"]+" stroke-width="1.7" stroke-dasharray="([^"]+)"',
        drawn(table, tmp_path),
    )
    assert (
        sorted((dashes, path.count("M")) for path, dashes in lines)
        == [("1,0", 2)] * 2 + [("5,3", 1)] * 2
    )


def test_the_png_has_its_text(tmp_path):
    def png(name):
        table = curves(1).with_columns(model=pl.lit(name))
        save(draw("delta_p", table, Layout()), {"png": tmp_path / "figure.png"})
        return (tmp_path / "figure.png").read_bytes()

    assert png("ab") != png("ba")


def test_charts_and_the_report_never_import_torch():
    code = "from truthpaths.steps import chart, report; import sys; exit('torch' in sys.modules)"
    assert (
        subprocess.run(
            [sys.executable, "-c", code], cwd=Path(__file__).parents[2] / "scripts"
        ).returncode
        == 0
    )
