"""Fit a pair's probes, and score stored activations with them, one layer at a time."""

from itertools import product

import polars as pl
import torch
from tqdm import tqdm

from truthpaths.stats.delta_p import SCORES
from truthpaths.stats.logistic import logits_of
from truthpaths.stats.probes import PROBES, Splits, fit_probes
from truthpaths.stats.samples import Probed
from truthpaths.steps.job import Job
from truthpaths.store.tensors import Shards, layer_name, read_tensor, write_tensors


def fit(job: Job) -> None:
    probed, clean = Probed.read(job.input("samples")), Shards(job.inputs["clean"])
    splits, wrong = Splits(probed.folds), torch.from_numpy(probed.wrong)
    options = job.settings["probe"]["C"], job.settings["probe"]["tuned_C"], job.settings["seed"]
    names = [] if probed.problem else clean.names
    with job.timed("probe"):
        progress = tqdm(names, " ".join(["probe", *job.pair.values()]), mininterval=2)
        weights = {name: fit_probes(clean[name], splits, wrong, *options) for name in progress}
        header = {"probes": PROBES, "provenance": job.provenance()}
        write_tensors(job.outputs["probes"], weights, header)


def score(job: Job) -> None:
    probed = Probed.read(job.input("samples"))
    clean, changed = Shards(job.inputs["clean"]), Shards(job.inputs["changed"])
    rows = probed.rows_of(changed.ids)
    splits, ids = Splits(probed.folds[rows]), pl.Series(changed.ids, dtype=pl.String)
    parts = [SCORES.to_frame()]
    # In the config's order, so that the first site and position are first in every table.
    places = product(job.settings["sites"], job.settings["positions"], range(changed.depth))
    for site, position, layer in () if probed.problem else places:
        name = layer_name(site, position, layer)
        weights = read_tensor(job.input("probes"), name)
        before, after = (
            splits.held_out(logits_of(weights, features)).numpy()
            for features in (clean[name][rows], changed[name])
        )
        place = {"layer": layer, "site": site, "position": position}
        for probe, *logits in zip(PROBES, before, after, strict=True):
            labels = {"id": ids, **place, "probe": probe, "condition": job.wildcards["condition"]}
            columns = labels | dict(zip(("logit_before", "logit_after"), logits, strict=True))
            parts.append(pl.DataFrame(columns, SCORES))
    job.write("scores", pl.concat(parts))
