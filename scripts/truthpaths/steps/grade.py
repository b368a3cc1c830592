"""Grade one shard: by the file's own grades, else by the judge if there is one, else by rule."""

import polars as pl

from truthpaths.labels.grade import is_correct
from truthpaths.steps.job import Job
from truthpaths.store.tables import read_table


def run(job: Job) -> None:
    answers = read_table(job.input("answers"), ["id", "question", "response", "answers", "correct"])
    if job.inputs.get("verdicts"):
        verdicts = read_table(job.input("verdicts"))["correct"]
        answers = answers.with_columns(pl.col("correct").fill_null(verdicts))
    grades = [
        is_correct(question, response, golds) if given is None and response is not None else given
        for _, question, response, golds, given in answers.iter_rows()
    ]
    job.write("grades", answers.select("id", pl.Series("correct", grades, pl.Boolean)))
