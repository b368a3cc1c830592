"""A pair's delta_p.parquet, and its curves."""

import polars as pl

from truthpaths.stats.bootstrap import Bootstrap
from truthpaths.stats.delta_p import by_probe, curves, with_delta_p
from truthpaths.stats.samples import Probed
from truthpaths.steps.job import Job
from truthpaths.store.tables import read_tables


def run(job: Job) -> None:
    probed, scores = Probed.read(job.input("samples")), read_tables(job.inputs["scores"])
    job.write("delta_p", with_delta_p(scores).drop("logit_before", "logit_after"))
    bootstrap = Bootstrap(probed.groups, job.settings["seed"])
    points = curves(by_probe(scores, probed.table["id"]), bootstrap)
    pair = [pl.lit(value).alias(key) for key, value in job.pair.items()]
    job.write("curves", points.with_columns(pair).select(*job.pair, *points.columns))
