"""Ask one shard's questions again, under a prompt that allows "I don't know"."""

import polars as pl

from truthpaths.answering import with_generated_responses
from truthpaths.steps.job import Job
from truthpaths.steps.loading import prompter_for, working
from truthpaths.steps.shard import table_of
from truthpaths.store.tables import read_table

COLUMNS = {"id": pl.String, "response": pl.String}


def run(job: Job) -> None:
    questions = read_table(job.input("answers"), ["id", "question"]).to_dicts()
    if not questions:
        with job.timed("abstain"):
            return job.write("abstentions", table_of([], COLUMNS))
    prompt, permission = job.settings["prompt"], job.settings["abstain"]
    prompter = prompter_for(
        job, prompt | {k: f"{permission}\n{prompt[k]}" for k in ("chat", "base") if k in prompt}
    )
    with working(job, "abstain", len(questions)) as engine:
        limit = job.settings["max_new_tokens"]
        rows, _ = with_generated_responses(engine, prompter, questions, limit)
        job.write("abstentions", table_of(rows, COLUMNS))
