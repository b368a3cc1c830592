"""Held-out scores of Pathway Reweighting for one pair, at the reference layer."""

import numpy as np
import polars as pl
import torch

from truthpaths.detect.reweighting import Reweighted
from truthpaths.interventions import with_edges
from truthpaths.sample import Sample
from truthpaths.stats.folds import FOLDS
from truthpaths.stats.gate import fit_gate
from truthpaths.stats.layers import reference_place
from truthpaths.stats.probes import Splits, fit_tuned
from truthpaths.stats.samples import Probed
from truthpaths.steps.job import Job
from truthpaths.steps.loading import working
from truthpaths.store.tensors import Shards, layer_name

COLUMNS = pl.Schema({"id": pl.String, "reweighting": pl.Float64, "reweighting_off": pl.Float64})


def run(job: Job) -> None:
    probed, settings = Probed.read(job.input("samples")), job.settings
    if probed.problem:
        with job.timed("reweight"):
            return job.write("scores", COLUMNS.to_frame())
    stored = Shards(job.inputs["clean"])
    site, position, layer = reference_place(settings, stored.depth)
    name = layer_name(site, position, layer)
    clean, splits, wrong = stored[name], Splits(probed.folds), torch.from_numpy(probed.wrong)
    runs = [with_edges(Sample.of(row), position) for row in probed.table.iter_rows(named=True)]
    chance, found = np.random.default_rng(settings["seed"]), np.zeros(len(runs))
    with working(job, "reweight", FOLDS * len(runs)) as engine:
        knocked_out = Shards(job.inputs["knockout"])[name]
        gate = fit_gate(clean, knocked_out, splits, wrong, settings["probe"]).fit
        gates = gate.inner_logits(clean).sigmoid()
        start = fit_tuned(clean, splits, wrong, settings["probe"]["tuned_C"])
        for fold in np.unique(probed.folds):
            held = probed.folds == fold
            detector = Reweighted(engine, site, layer, start.weights[fold], clean[~held])
            detector.train(
                runs, gates[fold], wrong, chance.permutation(np.flatnonzero(~held)).tolist()
            )
            found[held] = detector.probabilities(
                runs, gates[fold], np.flatnonzero(held).tolist()
            ).numpy()
        # The probe that it started from is its fair comparison: the same layer, with α = 0.
        unweighted = start.held_out(clean).sigmoid().numpy()
        scores = probed.table.select("id", reweighting=found, reweighting_off=unweighted)
        job.write("scores", scores)
