"""Mark the exact tokens of one shard, and say which samples are excluded."""

from typing import Any

import polars as pl

from truthpaths.marking import marks
from truthpaths.steps.job import Job
from truthpaths.steps.shard import table_of
from truthpaths.store.tables import read_table

_POSITIONS = pl.List(pl.Int32)
COLUMNS: dict[str, Any] = {
    "excluded": pl.String,
    "exact_question": pl.List(pl.String),
    "exact_question_spans": pl.List(_POSITIONS),
    "exact_answer": pl.String,
    "exact_answer_span": _POSITIONS,
    "no_answer_span": pl.Boolean,
    "marker_failed": pl.Boolean,
    "question_positions": _POSITIONS,
    "subject_positions": _POSITIONS,
    "property_positions": _POSITIONS,
    "exact_question_positions": _POSITIONS,
    "exact_answer_positions": _POSITIONS,
    "last_position": pl.Int32,
}
_USED_UP = (
    "question_start",
    "question_offsets",
    "answer_offsets",
    "exact_question",
    "exact_answer",
)


def run(job: Job) -> None:
    answers = read_table(job.input("answers"))
    rows = answers.drop("answers", "correct").to_dicts()
    if job.inputs.get("proposals"):
        proposals = read_table(job.input("proposals")).to_dicts()
        rows = [row | proposal for row, proposal in zip(rows, proposals, strict=True)]
    marked = [marks(row) | {"marker_failed": row.get("marker_failed")} for row in rows]
    job.write("marks", answers.drop(_USED_UP).hstack(table_of(marked, COLUMNS)))
