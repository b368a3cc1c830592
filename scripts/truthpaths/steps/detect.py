"""Fit the best detector, compare it with the others, and carry it over to other data sets."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import torch

from truthpaths.detect import metrics
from truthpaths.detect.best import BIAS, fit_best, probabilities
from truthpaths.detect.probe_methods import probe_methods
from truthpaths.detect.readings import LOG_PROBS, activation_names
from truthpaths.detect.saved import load_detector, save_detector
from truthpaths.detect.stacking import calibrated
from truthpaths.stats.bootstrap import Bootstrap
from truthpaths.stats.folds import fold_groups
from truthpaths.stats.gate import fit_gate
from truthpaths.stats.layers import reference_place
from truthpaths.stats.probes import Splits
from truthpaths.stats.samples import Probed
from truthpaths.stats.text import text_logits
from truthpaths.steps.job import Job
from truthpaths.store.tables import read_table
from truthpaths.store.tensors import Shards, layer_name

BEST = pl.Schema({"id": pl.String, "best": pl.Float64})
_INTERVAL = ("ci_low", "ci_high")
DETECTION = pl.Schema(
    dict.fromkeys(("model", "dataset", "method"), pl.String)
    | dict.fromkeys(("auroc", *_INTERVAL), pl.Float64)
    | {
        f"vs_{other}{end}": pl.Float64
        for other in ("plain", "tuned")
        for end in ("", "_ci_low", "_ci_high")
    }
    | {"average_precision": pl.Float64, "calibration_error": pl.Float64, "n": pl.Int64}
)
TRANSFER = pl.Schema(
    dict.fromkeys(("model", "fitted_on", "dataset"), pl.String)
    | dict.fromkeys(("auroc", *_INTERVAL, "calibration_error"), pl.Float64)
    | {"n": pl.Int64}
)


def fit(job: Job) -> None:
    probed, settings = Probed.read(job.input("samples")), job.settings
    heads, scores = {}, BEST.to_frame()
    if not probed.problem:
        splits, wrong = Splits(probed.folds, final=True), torch.from_numpy(probed.wrong)
        clean = Shards(job.inputs["clean"])
        names = activation_names(clean.depth)
        held_out, heads["wrong"] = fit_best(Shards(job.inputs["features"]), names, splits, wrong)
        scores = probed.table.select("id", best=held_out.numpy())
        name = layer_name(*reference_place(settings, clean.depth))
        knocked_out = Shards(job.inputs["knockout"])[name]
        gate = fit_gate(clean[name], knocked_out, splits, wrong, settings["probe"]).fit.weights[-1]
        heads["q_anchored"] = {name: gate[:-1], BIAS: gate[-1:]}

    made_from = job.provenance()

    def pinned(entry: dict[str, Any], name: str) -> dict[str, Any]:
        # A detector is used from anywhere, so a folder's path must be whole.
        id_ = str(Path(entry["id"]).resolve()) if entry["local"] else entry["id"]
        return entry | {"id": id_, "revision": made_from["models"][name]["revision"]}

    description = {key: settings[key] for key in ("prompt", "max_new_tokens")}
    description["model"] = pinned(settings["model"], job.wildcards["model"])
    description["marker"] = settings["marker"] and pinned(settings["marker"], "_marker")
    description |= {"problem": probed.problem, "provenance": made_from}
    save_detector(job.outputs["weights"].parent, heads, description)
    job.write("scores", scores)


def compare(job: Job) -> None:
    probed, settings = Probed.read(job.input("samples")), job.settings
    if probed.problem:
        job.write("scores", BEST.to_frame())
        return job.write("detection", DETECTION.to_frame())
    table, splits, wrong = probed.table, Splits(probed.folds), torch.from_numpy(probed.wrong)
    features, clean = Shards(job.inputs["features"]), Shards(job.inputs["clean"])

    unfitted = {name: -features[name][:, 0] for name in LOG_PROBS}
    unfitted["p_true"] = -features["log_odds_true"][:, 0]
    texts = table["question"].to_list(), table["response"].to_list()
    text = torch.from_numpy(text_logits(*texts, probed.wrong, probed.folds, inner=True))
    found = {k: calibrated(v, splits, wrong) for k, v in (unfitted | {"text_only": text}).items()}
    place = settings["sites"][0], settings["positions"][0]
    names = [layer_name(*place, layer) for layer in range(clean.depth)]
    knocked_out = Shards(job.inputs["knockout"])
    found |= probe_methods(
        clean, knocked_out, names, splits, wrong, settings["probe"], settings["seed"]
    )

    held_out = {method: values.numpy() for method, values in found.items()}
    for path in reversed(job.inputs["scores"]):
        held_out |= {column.name: column.to_numpy() for column in read_table(path).drop("id")}
    rankings = {method: values.numpy() for method, values in unfitted.items()}
    rows = metrics.comparison(
        held_out, rankings, probed.wrong, Bootstrap(probed.groups, settings["seed"])
    )
    job.write("detection", pl.DataFrame([job.pair | row for row in rows], DETECTION))
    job.write("scores", table.select("id", "correct", "fold", **held_out))


def transfer(job: Job) -> None:
    names, rows = job.settings["dataset_names"], []
    pairs = [Probed.read(path) for path in job.inputs["samples"]]
    usable = [index for index, probed in enumerate(pairs) if not probed.problem]
    for source in usable:
        weights = load_detector(job.inputs["weights"][source].parent)[0]["wrong"]
        for target in usable:
            folder = job.inputs["samples"][target].parent
            if source == target:
                scores = read_table(job.inputs["best"][target])["best"].to_numpy()
                unseen = np.ones(len(scores), bool)
            else:
                shards = Shards([path for path in job.inputs["features"] if folder in path.parents])
                scores = probabilities(weights, shards).numpy()
                unseen = _unseen(pairs[source].table, pairs[target].table)
            labels = {"model": job.wildcards["model"], "fitted_on": names[source]}
            quality = _quality(scores, pairs[target], unseen, job.settings["seed"])
            rows.append(labels | {"dataset": names[target]} | quality)
    job.write("table", pl.DataFrame(rows, TRANSFER))


def _unseen(fitted_on: pl.DataFrame, scored: pl.DataFrame) -> np.ndarray:
    """Which samples share no question and no subject with those that the detector was fitted on."""
    both = pl.concat([fitted_on, scored])
    groups = fold_groups(both["question"].to_list(), both["subject"].to_list())
    return ~np.isin(groups[fitted_on.height :], groups[: fitted_on.height])


def _quality(scores: np.ndarray, probed: Probed, among: np.ndarray, seed: int) -> dict[str, Any]:
    scores, wrong = scores[among], probed.wrong[among]
    if not among.any():
        return {"n": 0}
    auroc = Bootstrap(probed.groups[among], seed).auroc(scores, wrong)
    error = metrics.calibration_error(scores, wrong)
    return metrics.columns(auroc, "auroc") | {"calibration_error": error, "n": len(wrong)}
