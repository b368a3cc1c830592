"""Tables that cover every model and data set."""

import polars as pl

from truthpaths.steps.job import Job
from truthpaths.store.files import read_header
from truthpaths.store.tables import read_tables

PAIR = ("model", "dataset")


def tables(job: Job) -> None:
    job.write("table", read_tables(job.inputs["parts"]))


def timings(job: Job) -> None:
    spent = pl.DataFrame([read_header(path) for path in job.inputs["parts"]])
    totals = spent.group_by(*PAIR, "stage", maintain_order=True).agg(pl.sum("seconds", "tokens"))
    job.write("table", totals)
