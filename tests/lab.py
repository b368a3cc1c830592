"""A copy of the workflow with a tiny model and questions, to run and to tamper with."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import polars as pl
import yaml
from polars.testing import assert_frame_equal

from truthpaths.answering import with_generated_responses
from truthpaths.engine.load import load_engine
from truthpaths.prompts import Prompter
from workbench import PROMPT, questions, save_model

ROOT = Path(__file__).parents[1]
CONFIG = {
    "models": ["tiny"],
    "datasets": ["quiz.jsonl"],
    "questions": 70,
    "shard_size": 40,
    "max_new_tokens": 8,
    "prompt": PROMPT,
}


def write_quiz(path, model, count=100, seed=0):
    """Every second gold answer is what the model will say."""
    asked = questions(count, seed)
    engine, prompter = load_engine(model), Prompter(model, PROMPT)
    answered, _ = with_generated_responses(engine, prompter, asked, CONFIG["max_new_tokens"])
    for question, row in list(zip(asked, answered, strict=True))[::2]:
        question["answers"] = [row["response"] or "nothing"]
    path.write_text("".join(json.dumps(question) + "\n" for question in asked))


class Lab:
    def __init__(self, folder, warm_steps):
        self.folder, self.warm_steps = folder, warm_steps
        self.code, self.work = folder / "code", folder / "work dir"
        self.results = self.work / "results"
        self.output = ""

    def set_up(self):
        for name in ("rules", "scripts", "resources", "envs"):
            shutil.copytree(ROOT / name, self.code / name)
        for name in ("Snakefile", "config.yaml"):
            shutil.copy(ROOT / name, self.code)
        if self.warm_steps:
            (self.code / "scripts/step.py").rename(self.code / "scripts/real_step.py")
            shutil.copy(ROOT / "tests/warm_steps.py", self.code / "scripts/step.py")
        write_quiz(self.work / "quiz.jsonl", save_model(self.work / "tiny"))
        self.configure(**CONFIG)
        return self

    def copy(self, folder):
        shutil.copytree(self.folder, folder, dirs_exist_ok=True)
        return Lab(folder, self.warm_steps)

    def configure(self, **changes):
        path = self.work / "mine.yaml"
        before = yaml.safe_load(path.read_text()) if path.exists() else {}
        path.write_text(yaml.safe_dump(before | changes))

    def edit(self, module):
        with (self.code / "scripts/truthpaths" / module).open("a") as file:
            file.write("\n")

    def run(self, *arguments, succeeds=True, fault="", env=None, cores=("--cores", "1")):
        """Returns the jobs that really ran, each as its step and wildcards."""
        ran = self.work / "ran.txt"
        ran.write_text("")
        command = [sys.executable, "-m", "snakemake", "-s", self.code / "Snakefile", *cores]
        done = subprocess.run(
            [*command, "--configfile", self.work / "mine.yaml", "-d", self.work, *arguments],
            env=os.environ | {"WARM_STEPS": self.warm_steps or "", "FAULT": fault} | (env or {}),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            start_new_session=True,
        )
        self.output = done.stdout
        assert (done.returncode == 0) == succeeds, self.output[-6000:]
        return set(ran.read_text().splitlines())

    def table(self, name):
        return pl.read_parquet(self.results / f"{name}.parquet")

    def assert_same_tables(self, other):
        for name in ("tiny/quiz/samples", "tiny/quiz/delta_p", "delta_p"):
            assert_frame_equal(self.table(name), other.table(name), rel_tol=1e-3, abs_tol=0.02)


def steps(jobs):
    return {job.split()[0] for job in jobs}
