import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import polars as pl
import pytest
import yaml

from truthpaths import cli
from workbench import questions, write_csv

ROOT = Path(__file__).parents[1]


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_init_never_overwrites_a_config():
    cli.main(["init", "--paper"])
    with pytest.raises(SystemExit, match="exists already"):
        cli.main(["init"])
    assert len(yaml.safe_load(Path("config.yaml").read_text())["models"]) == 12


def test_run_adds_only_what_the_user_left_out():
    cli.main(["init"])
    assert cli.snakemake_arguments(["study"])[:4] == [
        "--configfile",
        "config.yaml",
        "--cores",
        "all",
    ]
    given = ["--configfile", "mine.yaml", "-c2"]
    assert not {"config.yaml", "all"} & set(cli.snakemake_arguments(given))
    assert "config.yaml" not in cli.snakemake_arguments(["-d", "elsewhere"])


@pytest.mark.parametrize(
    ("output", "message"),
    [("out.csv", r"\.parquet or \.jsonl"), ("in.jsonl", "holds the questions")],
)
def test_score_refuses_an_output_that_is_unsafe(output, message):
    with pytest.raises(SystemExit, match=message):
        cli.main(["score", "detector", "in.jsonl", "-o", output])


def test_a_wheel_works_outside_the_checkout(tmp_path, model_folder):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "env"], check=True)
    # It borrows this environment's libraries, which take minutes to install.
    (packages,) = Path("env").glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    install = ["-m", "pip", "install", "--quiet", "--no-deps", "--no-build-isolation", ROOT]
    subprocess.run(["env/bin/python", *install], check=True)

    def truthpaths(*arguments):
        environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
        subprocess.run([tmp_path / "env/bin/truthpaths", *arguments], check=True, env=environment)

    truthpaths("init")
    write_csv(Path("mine.csv"), [row | {"response": row["answers"][0]} for row in questions(3)])
    config = yaml.safe_load(Path("config.yaml").read_text())
    config |= {"models": [str(model_folder)], "datasets": ["mine.csv"]}
    Path("config.yaml").write_text(yaml.safe_dump(config))
    truthpaths("run", "samples")
    samples = pl.read_parquet(f"results/{model_folder.name}/mine/samples.parquet")
    assert samples["correct"].to_list() == [True] * 3
