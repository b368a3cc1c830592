"""Store one shard's features for the detectors, and the model's own P(True)."""

import torch

from truthpaths.detect.features import read_features
from truthpaths.detect.readings import LOG_PROBS, POSITIONS, activation_names
from truthpaths.sample import Sample
from truthpaths.steps.job import Job
from truthpaths.steps.loading import prompter_for, working
from truthpaths.steps.shard import usable_rows
from truthpaths.store.tensors import write_tensors
from truthpaths.verdicts import log_odds_of_yes, yes_no_runs

IS_IT_TRUE = "Is that correct, Yes or No?"


def run(job: Job) -> None:
    samples = [Sample.of(row) for row in usable_rows(job)]

    def write(features: dict[str, torch.Tensor]) -> None:
        header = {"ids": [sample.id for sample in samples], "provenance": job.provenance()}
        write_tensors(job.outputs["features"], features, header)

    if not samples:
        with job.timed("features"):
            return write({})
    prompter = prompter_for(job, job.settings["prompt"])
    follow_up = prompter.follow_up(IS_IT_TRUE)
    requests = [sample.tokens_to("last_token") + follow_up for sample in samples]
    # An answer that fills the model's context leaves no room to ask, and gets even odds.
    asked = [index for index, request in enumerate(requests) if prompter.fits(len(request) + 1)]
    asking = yes_no_runs(prompter, [requests[index] for index in asked])
    with working(job, "features", len(POSITIONS) * len(samples) + len(asking)) as engine:
        names = [*activation_names(engine.depth), *LOG_PROBS]
        features, replies = read_features(engine, samples, names, asking)
        odds = torch.zeros(len(samples), 1)
        odds[asked, 0] = torch.from_numpy(log_odds_of_yes(replies)).float()
        write(features | {"log_odds_true": odds})
