import sys
from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")
sys.path.insert(0, str(Path(workflow.basedir, "scripts")))


configfile: Path(workflow.basedir, "config.yaml")


include: "rules/common.smk"
include: "rules/download.smk"
include: "rules/answers.smk"
include: "rules/activations.smk"
include: "rules/probes.smk"
include: "rules/study.smk"
include: "rules/detect.smk"
include: "rules/report.smk"


report: "resources/captions/workflow.rst"


# The figure, its controls and the report.
rule all:
    default_target: True
    input:
        default_results,


# Answers, grades and exact tokens.
rule samples:
    input:
        in_pairs("samples.parquet"),


# All that, and every other analysis.
rule study:
    input:
        default_results,


# All that, and the detectors.
rule detect:
    input:
        default_results,


# Only the figures that `panels` names.
rule panels:
    input:
        figure_files([f"panels/{panels.name}" for panels in plan.config.panels]),


# Move unpinned models to their newest revision. The next run redoes those that moved.
rule refresh:
    input:
        expand("results/{model}/refreshed", model=plan.all_models),


onsuccess:
    plan.note_finished(workflow.dag_settings.targets)
    print(closing.success(workflow.dag_settings.targets), file=sys.stderr)


onerror:
    print(closing.failure(STARTED), file=sys.stderr)
