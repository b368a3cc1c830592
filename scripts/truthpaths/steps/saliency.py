"""Saliency of the attention from the exact question tokens, for a pair's first samples."""

import numpy as np
import polars as pl
import torch

from truthpaths.engine.edges import saliency
from truthpaths.interventions import with_edges
from truthpaths.sample import Sample
from truthpaths.stats.layers import reference_place
from truthpaths.stats.probes import PROBES
from truthpaths.stats.samples import Probed
from truthpaths.steps.job import Job
from truthpaths.steps.loading import working
from truthpaths.store.tensors import Shards, layer_name, read_tensor

EDGES = ("to exact answer", "to all later tokens")
COLUMNS = pl.Schema(
    dict.fromkeys(("model", "dataset", "id", "probe", "edges"), pl.String)
    | {"layer": pl.Int32, "saliency": pl.Float64}
)


def run(job: Job) -> None:
    probed, clean = Probed.read(job.input("samples")), Shards(job.inputs["clean"])
    if probed.problem:
        with job.timed("saliency"):
            return job.write("saliency", COLUMNS.to_frame())
    rows = slice(job.settings["saliency_samples"])
    site, position, layer = reference_place(job.settings, clean.depth)
    name = layer_name(site, position, layer)
    runs = [with_edges(Sample.of(row), position) for row in probed.table[rows].to_dicts()]
    parts = []
    with working(job, "saliency", 2 * len(runs)) as engine:
        for probe in ("plain", "shuffled"):
            weights = read_tensor(job.input("probes"), name)[
                PROBES.index(probe), probed.folds[rows]
            ]
            logits = (weights[:, :-1] * clean[name][rows]).sum(dim=1) + weights[:, -1]
            # The loss's gradient is the logit's times |p − y|, which would underflow in the model.
            misses = torch.where(torch.from_numpy(probed.wrong[rows]), -logits, logits).sigmoid()
            found = saliency(engine, runs, weights[:, :-1], site, layer) * misses.numpy()[:, None]
            labels = job.pair | {"id": clean.ids[rows], "probe": probe, "layer": layer}
            for edges, values in zip(EDGES, np.ascontiguousarray(found.T), strict=True):
                parts.append(pl.DataFrame(labels | {"edges": edges, "saliency": values}, COLUMNS))
        job.write("saliency", pl.concat(parts))
