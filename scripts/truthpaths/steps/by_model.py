"""Have a model grade or mark one shard."""

from functools import partial

import polars as pl

from truthpaths.labels import by_model
from truthpaths.steps.job import Job
from truthpaths.steps.loading import prompter_for, working
from truthpaths.steps.shard import table_of
from truthpaths.store.tables import read_table

PROPOSALS = {
    "exact_question": pl.List(pl.String),
    "exact_answer": pl.String,
    "marker_failed": pl.Boolean,
}


def judge(job: Job) -> None:
    rows = read_table(
        job.input("answers"), ["question", "answers", "response", "correct"]
    ).to_dicts()
    if not rows:
        with job.timed("judge"):
            return job.write("verdicts", table_of([], {"correct": pl.Boolean}))
    with working(job, "judge", 2 * len(rows), "judge") as engine:
        verdicts = by_model.judge(engine, partial(prompter_for, job, role="judge"), rows)
        job.write("verdicts", pl.Series("correct", verdicts, pl.Boolean).to_frame())


def mark(job: Job) -> None:
    shown = ["question", "response", "exact_question", "exact_answer"]
    rows = read_table(job.input("answers"), shown).to_dicts()
    if not rows:
        with job.timed("marker"):
            return job.write("proposals", table_of([], PROPOSALS))
    with working(job, "marker", 2 * len(rows), "marker") as engine:
        found = by_model.mark(engine, partial(prompter_for, job, role="marker"), rows)
        job.write("proposals", table_of(found, PROPOSALS))
