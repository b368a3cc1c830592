"""Gather a pair's shards into samples.parquet, and deal the samples into folds."""

import polars as pl

from truthpaths.marking import Exclusion
from truthpaths.sample import Sample
from truthpaths.stats.folds import assign_folds, fold_groups, why_no_probe
from truthpaths.steps.job import Job
from truthpaths.store.tables import read_tables

FIRST = (
    *("id", "question", "response", "correct", "exact_question", "exact_answer"),
    *("prompt_ids", "answer_ids", "exact_question_positions", "probe_position", "fold", "excluded"),
)


def run(job: Job) -> None:
    grades = read_tables(job.inputs["grades"])["correct"]
    table = read_tables(job.inputs["marks"]).with_columns(grades)
    usable = table.filter(pl.col("excluded").is_null())
    groups = fold_groups(usable["question"].to_list(), usable["subject"].to_list())
    wrong = ~usable["correct"].to_numpy()
    folds = assign_folds(groups, wrong, job.settings["seed"])
    position = job.settings["positions"][0]
    positions = [Sample.of(row).position(position) for row in usable.iter_rows(named=True)]
    added = usable.select(
        "id",
        pl.Series("probe_position", positions, pl.Int32),
        pl.Series("fold", folds, pl.Int32),
        pl.Series("group", groups, pl.Int32),
    )
    table = table.join(added, on="id", how="left", maintain_order="left")
    job.write("samples", table.select(*FIRST, pl.exclude(FIRST)))

    counts = table.select(
        *(pl.lit(value).alias(key) for key, value in job.pair.items()),
        pl.len().alias("questions"),
        pl.lit(int((~wrong).sum())).alias("right"),
        pl.lit(int(wrong.sum())).alias("wrong"),
        pl.col("correct").filter(pl.col("excluded").is_null()).mean().alias("accuracy"),
        *((pl.col("excluded") == why.value).sum().alias(why.name.lower()) for why in Exclusion),
        pl.sum("cut_off", "no_answer_span", "marker_failed"),
        pl.lit(why_no_probe(wrong, folds), pl.String).alias("problem"),
    )
    job.write("counts", counts)
