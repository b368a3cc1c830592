"""The steps from activations to the report's sentences, on activations whose truth is known."""

import numpy as np
import polars as pl
import pytest
import torch

from truthpaths.report.findings import Findings
from truthpaths.steps import controls, probes, study
from truthpaths.steps.job import Job
from truthpaths.store.tables import read_table, write_table
from truthpaths.store.tensors import by_layer, write_tensors

COUNT, DEPTH, WIDTH = 600, 4, 24
SETTINGS = {
    "sites": ["mlp"],
    "positions": ["exact_answer"],
    "probe": {"C": 1.0, "tuned_C": [0.01, 0.1]},
    "seed": 0,
    "reference_depth": 1.0,
    "grouping_depth": 0.4,
}


def analysed(folder, world, seed):
    chance = np.random.default_rng(seed)
    wrong, anchored = chance.random(COUNT) < 0.5, chance.random(COUNT) < 0.4

    def noise():
        return chance.normal(size=(COUNT, DEPTH, WIDTH))

    signal, clean = np.zeros((COUNT, DEPTH, WIDTH)), noise()
    signal[:, :, 0] = np.where(wrong, 1.2, -1.2)[:, None]
    clean[:, :, 1] += 3 * anchored[:, None]
    # How much of each sample's evidence the knockout leaves.
    left = {"split": np.where(anchored, -0.5, 1), "all alike": 0.4, "no effect": 1}[world]
    changed = {
        "clean": clean + signal,
        "knockout": clean + signal * np.reshape(left, (-1, 1, 1)) + 0.5 * noise(),
        "random": clean + signal + 0.5 * noise(),
    }
    ids, words = [str(i) for i in range(COUNT)], [f"w{i % 7}" for i in range(COUNT)]
    for name, values in changed.items():
        tensors = by_layer(torch.tensor(values)[:, None, None], ["mlp"], ["exact_answer"])
        write_tensors(folder / f"{name}.safetensors", tensors, {"ids": ids})
    tokens = dict.fromkeys(("prompt_ids", "answer_ids", "empty_prompt_ids"), (0, 1, 2))
    tokens |= {
        f"{part}_positions": (1,) for part in ("question", "subject", "property", "exact_answer")
    }
    samples = pl.DataFrame({"id": ids, "correct": ~wrong, "question": words, "response": words})
    samples = samples.with_columns(
        *(pl.lit(list(value)).alias(name) for name, value in tokens.items()),
        fold=pl.int_range(COUNT) % 5,
        group=pl.int_range(COUNT),
        relation="question",
        excluded=None,
        last_position=3,
    )
    write_table(folder / "samples.parquet", samples, {})

    def run(step, outputs, condition="", **more):
        inputs = {name: [f"{name}.safetensors"] for name in ("clean", "knockout", "probes")}
        inputs = {"samples": ["samples.parquet"], **inputs, **more}
        existing = {k: [folder / n for n in v if (folder / n).exists()] for k, v in inputs.items()}
        wildcards = {"model": "m", "dataset": "d", "condition": condition}
        step(Job(SETTINGS, existing, {k: folder / v for k, v in outputs.items()}, wildcards, {}))

    run(probes.fit, {"probes": "probes.safetensors", "timing": "timing.json"})
    for name in ("knockout", "random"):
        run(probes.score, {"scores": f"{name}.parquet"}, name, changed=[f"{name}.safetensors"])
    scores = ["knockout.parquet", "random.parquet"]
    run(controls.run, {"controls": "controls.parquet"}, scores=scores)
    run(study.self_awareness, {"table": "awareness.parquet"}, scores=scores)
    at_least = dict(read_table(folder / "awareness.parquet").select("measure", "ci_low").rows())
    return Findings(read_table(folder / "controls.parquet")), at_least


@pytest.mark.parametrize("seed", range(3))
def test_a_planted_split_is_found(tmp_path, seed):
    findings, at_least = analysed(tmp_path, "split", seed)
    assert findings.has_split
    assert at_least["auroc_from_activations"] > 0.65
    text = " ".join(findings.sentences())
    assert "relies on the exact question tokens" in text
    assert "is better than the words alone" in text


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("world", ["no effect", "all alike"])
def test_no_split_is_reported_where_there_is_none(tmp_path, world, seed):
    findings, at_least = analysed(tmp_path, world, seed)
    assert not findings.has_split
    assert at_least["auroc_beyond_p_before"] < 0
    text = " ".join(findings.sentences())
    assert "pathways shows no more than the nulls" in text
    assert ("relies on the exact question tokens" in text) == (world == "all alike")
