import json
import os
import re
import sys
import time
from pathlib import Path

from truthpaths import closing
from truthpaths.config import FURTHER_CONDITIONS, checked
from truthpaths.digests import PACKAGE
from truthpaths.errors import InputError
from truthpaths.outputs import FORMATS, OPTIONAL, TABLE_OF_CHART
from truthpaths.plan import JUDGE, MARKER, Plan

try:
    plan = Plan(checked(config), Path(workflow.basedir, "resources/questions"))
except InputError as error:
    sys.exit(f"Error: {error}")

# Steps run on the Python that runs Snakemake, whether or not its environment is activated.
os.environ.update(PATH=os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()]))

# Not a param, or moving the workflow would rerun every job.
os.environ.update(TRUTHPATHS_STEP=str(Path(workflow.basedir, "scripts/step.py")))
# A job can have more input files than fit in an argument.
STEP = 'python "$TRUTHPATHS_STEP" {params.settings:q} {log:q} <<< {params.job:q}'
# By default, glibc hands each large tensor back to the system, and faults its pages in again for
# the next, 4 kB at a time. That costs a CPU pass a seventh of its time.
MALLOC = {"mmap_threshold": 32 << 20, "trim_threshold": 1 << 30, "hugetlb": 1}
os.environ.setdefault(
    "GLIBC_TUNABLES", ":".join(f"glibc.malloc.{key}={value}" for key, value in MALLOC.items())
)
ENV = "../envs/truthpaths.yaml"

PIN = "results/{model}/model.json"
WEIGHTS = "results/{model}/weights.json"
PAIR = "results/{model}/{dataset}"
SHARD = f"{PAIR}/shards/{{shard}}"
PAIR_LOG = "logs/{model}/{dataset}"
SHARD_LOG = f"{PAIR_LOG}/{{shard}}"

# A model job takes every core, so no two ever share a GPU. The SLURM profile sets its own number.
MODEL_THREADS = 1024
# Pairs side by side are faster than threads in one. On a cluster there is no total to share out:
# the node that runs a job reads this again, and must come to the threads that were reserved.
CORES = None if workflow.remote_exec else workflow.resource_settings.cores
STATISTICS_THREADS = max(1, min(8, CORES // len(plan.pairs))) if CORES else 4

STARTED = time.time()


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


def in_datasets(name):
    return lambda w: in_pairs(name, [(w.model, dataset) for dataset in plan.datasets])


def in_all_shards(name):
    return [path for pair in plan.pairs for path in shard_files(name, *pair)]


def figure_files(names):
    return expand("results/figures/{name}.{format}", name=names, format=FORMATS)


def scores_under(*conditions):
    return [f"{PAIR}/scores/{condition}.parquet" for condition in conditions]


def parts_of(table):
    if table == "transfer":
        return [f"results/{model}/transfer.parquet" for model in plan.models]
    return in_pairs("curves.parquet" if table == "delta_p" else f"{table}.parquet")


def curves_for_panels(wildcards):
    models = {panels.name: panels.models for panels in plan.config.panels}[wildcards.panels]
    return in_pairs("curves.parquet", [(m, dataset) for m in models for dataset in plan.datasets])


def reported(target):
    # The targets are not known until the Snakefile has been read, so only functions can ask.
    return plan.in_report(target, workflow.dag_settings.targets)


def reported_charts():
    charts = ["delta_p", "controls"]
    charts += ["auroc_map"] * (len(plan.config.sites) * len(plan.config.positions) > 1)
    return charts + [chart for target in OPTIONAL if reported(target) for chart in OPTIONAL[target]]


def reported_tables(_):
    names = ["counts", "controls", "timings"] + ["detection"] * reported("detect")
    return expand("results/{name}.parquet", name=names)


def default_results(_):
    tables = ["results/delta_p.parquet", *in_pairs("samples.parquet"), *in_pairs("delta_p.parquet")]
    return [*tables, *figure_files(reported_charts()), "results/report.html"]


def timing_files(_):
    stages = ["generate", "extract", *(f"extract_{c}" for c in plan.conditions[1:])]
    stages += [role for role in ("judge", "marker") if getattr(plan.config, role)]
    if reported("study"):
        stages += [f"extract_{c}" for c in FURTHER_CONDITIONS]
        stages += ["abstain"]
    if reported("detect"):
        stages += ["features"]
    files = [in_all_shards(f"timings/{stage}.json") for stage in dict.fromkeys(stages)]
    files += [in_pairs("timings/probe.json"), in_pairs("timings/saliency.json") * reported("study")]
    files += [in_pairs("timings/reweight.json") * (reported("detect") and plan.config.reweighting)]
    return sum(files, [])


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
