"""Answer one shard of questions, or tokenize the responses that came with them."""

from functools import partial
from typing import Any

import polars as pl

from truthpaths.steps.job import Job
from truthpaths.steps.shard import ANSWER_COLUMNS, decoded_beside, table_of
from truthpaths.store.tables import read_table


def run(job: Job) -> None:
    start, stop = job.settings["rows"]
    questions = read_table(job.input("questions")).slice(start, stop - start)
    decoded_beside(job.outputs["answers"]).unlink(missing_ok=True)
    if questions.is_empty():
        with job.timed("generate"):
            _write(job, questions, [])
    else:
        _answer(job, questions)


def _answer(job: Job, questions: pl.DataFrame) -> None:
    # Imported late, so that an empty shard costs no time.
    import torch

    from truthpaths import answering
    from truthpaths.marking import positions_to_read
    from truthpaths.steps.loading import prompter_for, working
    from truthpaths.store.tensors import write_tensors

    prompter, asked = prompter_for(job, job.settings["prompt"]), questions.to_dicts()
    if asked[0]["response"] is not None:
        with job.timed("generate"):
            return _write(job, questions, answering.with_given_responses(prompter, asked))

    to_be_read = partial(positions_to_read, names=job.hints["positions"])
    with working(job, "generate", len(asked)) as engine:
        sites = job.hints["sites"]
        rows, decoded = answering.with_generated_responses(
            engine, prompter, asked, job.settings["max_new_tokens"], sites, to_be_read
        )
        if decoded:
            write_tensors(
                decoded_beside(job.outputs["answers"]),
                {"activations": torch.stack(list(decoded.values()))},
                {"sites": sites, "places": list(decoded)},
            )
        _write(job, questions, rows)


def _write(job: Job, questions: pl.DataFrame, rows: list[dict[str, Any]]) -> None:
    job.write("answers", questions.drop("response").hstack(table_of(rows, ANSWER_COLUMNS)))
