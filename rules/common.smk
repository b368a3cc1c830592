import json
import os
import re
import sys
from pathlib import Path

from truthpaths.config import checked
from truthpaths.digests import PACKAGE
from truthpaths.errors import InputError
from truthpaths.plan import JUDGE, MARKER, Plan

try:
    plan = Plan(checked(config), Path(workflow.basedir, "resources/questions"))
except InputError as error:
    sys.exit(f"Error: {error}")

# Steps run on the Python that runs Snakemake, whether or not its environment is activated.
os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])

ENTRY_POINT = Path(workflow.basedir, "scripts/step.py")
STEP = "python {ENTRY_POINT:q} {params.settings:q} {params.job:q} {log:q}"
ENV = "../envs/truthpaths.yaml"

PIN = "results/{model}/model.json"
WEIGHTS = "results/{model}/weights.json"
PAIR = "results/{model}/{dataset}"
SHARD = PAIR + "/shards/{shard}"
PAIR_LOG = "logs/{model}/{dataset}"
SHARD_LOG = PAIR_LOG + "/{shard}"

# A model job takes every core, so no two ever share a GPU. The SLURM profile sets its own number.
MODEL_THREADS = 1024


wildcard_constraints:
    model="|".join(map(re.escape, [*plan.models, JUDGE, MARKER])),
    dataset="|".join(map(re.escape, plan.datasets)),
    shard=r"\d+",
    condition=r"\w+",


def settings(step, *keys):
    """The step's name, its code's digest and these settings. A change reruns the job."""
    return lambda wildcards: plan.settings(step, keys, dict(wildcards.items()))


def job_details(wildcards, input, output, threads):
    """Snakemake never compares a param that follows from a job's files and threads."""
    known = dict(wildcards.items())
    details = {
        "inputs": {k: [v] if isinstance(v, str) else list(v) for k, v in input.items()},
        "outputs": dict(output.items()),
        "wildcards": known,
        "hints": plan.hints(known),
        "threads": threads,
        "package": str(PACKAGE.parent),
    }
    return json.dumps(details)


def shard_files(name, model, dataset):
    return [f"results/{model}/{dataset}/shards/{shard}/{name}" for shard in plan.shards(dataset)]


def in_shards(name):
    return lambda w: shard_files(name.format_map(dict(w.items())), w.model, w.dataset)


def in_pairs(name, pairs=plan.pairs):
    return [f"results/{model}/{dataset}/{name}" for model, dataset in pairs]


def weights_to_answer(wildcards):
    return [] if plan.has_responses(wildcards.dataset) else WEIGHTS.format(model=wildcards.model)


def for_patching(path):
    return lambda w: path.format_map(dict(w.items())) if "patch" in w.condition else []


def need(resource, helper=None):
    """Read once the weights are there, and again for each attempt."""

    def amount(wildcards, input, attempt):
        if not input.weights:
            return {"gpu": 0, "mem_mb": 4000, "runtime": 20}[resource] * attempt
        return plan.needs(helper or wildcards.model, Path(input.weights), attempt)[resource]

    return amount
