"""A pair's tables for the rest of the study."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import wraps

import numpy as np
import polars as pl

from truthpaths.labels.refusals import is_refusal
from truthpaths.stats import study
from truthpaths.stats.bootstrap import Bootstrap
from truthpaths.stats.delta_p import Logits, by_probe
from truthpaths.stats.layers import reference_layer, reference_place
from truthpaths.stats.measures import Row, measures
from truthpaths.stats.samples import Probed
from truthpaths.steps.job import Job
from truthpaths.store.tables import read_tables


@dataclass
class Pair:
    probed: Probed
    probes: dict[str, Logits]
    layer: int
    bootstrap: Bootstrap


def analysis(rows: Callable[[Job, Pair], Iterator[Row]]) -> Callable[[Job], None]:
    """Make a step of an analysis of the first site and position, at the reference layer."""

    @wraps(rows)
    def step(job: Job) -> None:
        probed = Probed.read(job.input("samples"))
        if probed.problem:
            return job.write("table", measures([], {}))
        place = {"site": job.settings["sites"][0], "position": job.settings["positions"][0]}
        scores = read_tables(job.inputs["scores"]).filter(**place)
        probes = {key[2]: logits for key, logits in by_probe(scores, probed.table["id"]).items()}
        layer = reference_layer(job.settings, probes["plain"].depth)
        pair = Pair(probed, probes, layer, Bootstrap(probed.groups, job.settings["seed"]))
        shared = job.pair | place | {"probe": "plain", "layer": layer}
        job.write("table", measures(rows(job, pair), shared))

    return step


@analysis
def patching(job: Job, pair: Pair) -> Iterator[Row]:
    return study.patching(pair.probes["plain"], pair.layer, pair.bootstrap)


@analysis
def answer_only(job: Job, pair: Pair) -> Iterator[Row]:
    return study.answer_only(pair.probes, pair.layer, pair.bootstrap)


@analysis
def knowledge_boundary(job: Job, pair: Pair) -> Iterator[Row]:
    asked = read_tables(job.inputs["abstentions"])
    refusals = [is_refusal(response) if response else None for response in asked["response"]]
    abstained = asked.select("id", pl.Series("abstained", refusals, pl.Boolean))
    table = pair.probed.table.join(abstained, on="id", how="left", maintain_order="left")
    columns = table.select(
        accuracy="correct",
        abstention_rate="abstained",
        # Popularity spans many orders of magnitude, so one subject would decide a plain mean.
        popularity_percentile=100 * (pl.col("popularity").rank() - 0.5) / pl.count("popularity"),
    )
    traits: dict[str, np.ndarray] = {c.name: c.cast(pl.Float64).to_numpy() for c in columns}
    return study.knowledge_boundary(pair.probes["plain"], pair.layer, traits, pair.bootstrap)


@analysis
def self_awareness(job: Job, pair: Pair) -> Iterator[Row]:
    import torch

    from truthpaths.stats.awareness import self_awareness
    from truthpaths.stats.gate import fit_gate
    from truthpaths.stats.probes import Splits
    from truthpaths.store.tensors import Shards, layer_name

    name = layer_name(*reference_place(job.settings, pair.probes["plain"].depth))
    clean, knocked_out = (Shards(job.inputs[key])[name] for key in ("clean", "knockout"))
    splits, wrong = Splits(pair.probed.folds), torch.from_numpy(pair.probed.wrong)
    gate = fit_gate(clean, knocked_out, splits, wrong, job.settings["probe"])
    return self_awareness(clean, gate, pair.bootstrap)
