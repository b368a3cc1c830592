"""The tables of one shard: questions, their answers, and their marks."""

from pathlib import Path
from typing import Any

import polars as pl

from truthpaths.steps.job import Job
from truthpaths.store.tables import read_table

_INTEGERS = pl.List(pl.Int32)
ANSWER_COLUMNS: dict[str, Any] = {
    "response": pl.String,
    "cut_off": pl.Boolean,
    "prompt_ids": _INTEGERS,
    "answer_ids": _INTEGERS,
    "empty_prompt_ids": _INTEGERS,
    "question_start": pl.Int32,
    "question_offsets": pl.List(_INTEGERS),
    "answer_offsets": pl.List(_INTEGERS),
}


def table_of(rows: list[dict[str, Any]], columns: dict[str, Any]) -> pl.DataFrame:
    """Only these columns, null where a row lacks one."""
    return pl.DataFrame({name: [row.get(name) for row in rows] for name in columns}, columns)


def usable_rows(job: Job, marks: str = "marks") -> list[dict[str, Any]]:
    return read_table(job.input(marks)).filter(pl.col("excluded").is_null()).to_dicts()


def decoded_beside(table: Path) -> Path:
    """Where `generate` leaves activations for `extract`.

    Snakemake is not told of this file, or a new site would decode the answers again.
    """
    return table.with_name("decoded.safetensors")
