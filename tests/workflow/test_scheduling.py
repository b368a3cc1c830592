"""What Snakemake plans for a machine or a cluster. tests/on_slurm.py runs it on a real one."""

import os
import re
import subprocess
import sys
from importlib.metadata import version

from packaging.version import Version

from lab import ROOT

PAPER = ("--configfile", ROOT / "resources/configs/paper.yaml")


def planned(folder, *arguments):
    command = [sys.executable, "-m", "snakemake", *arguments]
    command += ["-d", folder, "-s", ROOT / "Snakefile"]
    env = os.environ | {"HF_HUB_OFFLINE": "1"}
    return subprocess.check_output(command, env=env, text=True, stderr=subprocess.STDOUT)


def threads_by_rule(plan):
    jobs = re.findall(r"^(?:local)?rule (\w+):\n((?:    .*\n)+)", plan, re.MULTILINE)
    return {rule: int(next(iter(re.findall(r"threads: (\d+)", text)), 1)) for rule, text in jobs}


def test_every_rule_can_be_planned_under_the_slurm_profile(tmp_path):
    # A dry run would count as local, and so miss whatever needs a total number of cores.
    profile = ("--profile", ROOT / "profiles/slurm")
    assert "fit_detector" in planned(tmp_path, "study", "detect", "--rulegraph", *profile)


def test_the_papers_config_plans_with_no_network_and_no_checkpoint(tmp_path):
    plan = planned(tmp_path, "-n", "panels", "-q", "rules", *PAPER)
    counts = dict(line.split() for line in plan.splitlines() if len(line.split()) == 2)
    assert (counts["pin_model"], counts["generate"], counts["chart_panels"]) == ("6", "48", "3")
    assert "checkpoint" not in plan


def test_locally_a_model_job_runs_alone_and_pairs_share_the_cores(tmp_path):
    threads = threads_by_rule(planned(tmp_path, "-n", "--cores", "8"))
    several = {rule: count for rule, count in threads.items() if count > 1}
    assert several == {"generate": 8, "extract": 8, "intervene": 8, "fit_probes": 2}


def test_a_compute_node_uses_the_threads_that_were_reserved(tmp_path):
    on_node = ("-n", "--mode", "remote", "--cores", "8", "--max-threads", "4")
    assert threads_by_rule(planned(tmp_path, *on_node))["fit_probes"] == 4


def test_no_profile_loads_by_itself_and_two_gpus_do_not_start_two_tasks():
    assert [path.name for path in (ROOT / "profiles").iterdir()] == ["slurm"]
    assert Version(version("snakemake-executor-plugin-slurm")) >= Version("2.8")


def test_a_granted_gpu_that_torch_cannot_use_stops_the_job(lab):
    lab.warm_steps = None
    (lab.code / "scripts/real_step.py").replace(lab.code / "scripts/step.py")
    env = {"SLURM_STEP_GPUS": "0", "CUDA_VISIBLE_DEVICES": ""}
    lab.run("--force", "results/tiny/quiz/shards/0/answers.parquet", env=env, succeeds=False)
    assert "Error: SLURM gave this job a GPU, but torch" in lab.output
