"""What earlier releases stored must open whole.

Each archive in formats/ is a run of `study` and `detect` on a tiny model, as the release that
brought in its format wrote it. Add one for a new format, and never change an old one.
"""

import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from truthpaths import Detector, Results
from truthpaths.outputs import TABLE_OF_CHART
from truthpaths.stats.logistic import logits_of
from truthpaths.stats.probes import PROBES, Splits
from truthpaths.stats.samples import Probed
from truthpaths.store.files import FORMAT_VERSION
from truthpaths.store.tables import read_table
from truthpaths.store.tensors import Shards, layer_name, read_tensor


@pytest.fixture(scope="module", params=range(1, FORMAT_VERSION + 1))
def run(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    shutil.unpack_archive(Path(__file__).parent / f"formats/{request.param}.zip", folder)
    return folder


def test_every_table_keeps_its_rows_and_every_chart_is_drawn(run):
    results = Results(run / "results")
    for path in results.folder.rglob("*.parquet"):
        assert read_table(path).height == pl.read_parquet(path).height
    for name in TABLE_OF_CHART:
        assert results.chart(name).to_dict()["datasets"]
    assert results.provenance("delta_p")["models"]["tiny"]["dtype"] == "float32"


@pytest.mark.parametrize(("file", "column"), [("clean", "p_before"), ("knockout", "p_after")])
def test_the_activations_and_probes_give_the_stored_probabilities(run, file, column):
    pair, name = run / "results/tiny/quiz", layer_name("mlp", "exact_answer", 1)
    shards = Shards(sorted(pair.glob(f"shards/*/{file}.safetensors")))
    weights = read_tensor(pair / "probes.safetensors", name)[PROBES.index("plain")]
    splits = Splits(Probed.read(pair / "samples.parquet").folds)
    found = splits.held_out(logits_of(weights, shards[name])).sigmoid()

    stored = read_table(pair / "delta_p.parquet")
    stored = stored.filter(layer=1, probe="plain", condition="knockout")
    assert stored["id"].to_list() == shards.ids
    np.testing.assert_allclose(found, stored[column], atol=1e-5)


def test_the_detector_gives_the_scores_that_it_gave(run):
    gave = pl.read_csv(run / "scores.csv")
    detector = Detector(run / "results/tiny/quiz/detector", model=run / "tiny")
    found = detector.score(gave.select("question", "response")).select(gave.columns)
    assert_frame_equal(found, gave, rel_tol=1e-2, abs_tol=0)
