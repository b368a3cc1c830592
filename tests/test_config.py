import json
import re
from pathlib import Path

import pytest
import yaml

from truthpaths.config import checked
from truthpaths.errors import InputError
from truthpaths.plan import Plan

ROOT = Path(__file__).parents[1]
DEFAULTS = yaml.safe_load((ROOT / "config.yaml").read_text())


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("nq.csv").write_text("question,answers\nWho?,Me\n")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"modles": []}, "no setting `modles`. Did you mean `models`?"),
        ({"probe": DEFAULTS["probe"] | {"c": 1}}, "probe: there is no setting `c`"),
        ({"datasets": ["PopQA"]}, "no data set `PopQA`. Did you mean `popqa`?"),
        ({"datasets": ["mine.csv"]}, "there is no file mine.csv"),
        ({"datasets": ["nq", "nq.csv"]}, "two entries are named `nq`"),
        ({"datasets": ["org/set"]}, "say which file to read"),
        ({"models": ["a/model", "b/Model"]}, "two entries are named `model`"),
        ({"models": ["../my-model"]}, "neither a folder nor a hub id"),
        ({"models": ["./my-model"]}, "neither a folder nor a hub id"),
        ({"models": [{"id": "a/b", "name": "../up"}]}, "cannot name a folder"),
        ({"models": [{"id": "a/b", "dtype": "float16"}]}, "'float32' or 'bfloat16'"),
        ({"conditions": ["knock"]}, "conditions, entry 1: Input should be 'knockout'"),
        ({"questions": 0}, "questions: Input should be greater than 0"),
        ({"questions": 10**9}, "more than 1000 shards"),
        ({"prompt": DEFAULTS["prompt"] | {"chat": "Answer."}}, "must hold {question} once"),
        ({"dataset_mirror": "nowhere"}, "there is no folder nowhere"),
    ],
)
def test_a_mistake_gets_a_short_message_with_the_fix(change, message):
    with pytest.raises(InputError, match=re.escape(message)) as caught:
        checked(DEFAULTS | change)
    assert len(str(caught.value)) < 450


def test_nested_values_from_the_command_line_are_read_as_their_type():
    changes = {"probe": DEFAULTS["probe"] | {"C": "0.5"}}
    changes["prompt"] = DEFAULTS["prompt"] | {"thinking": "False"}
    config = checked(DEFAULTS | changes)
    assert (config.probe.C, config.prompt.thinking) == (0.5, False)


def plan(**changes):
    return Plan(checked(DEFAULTS | changes), ROOT / "resources/questions")


def test_swapping_two_values_changes_a_jobs_settings():
    first, second = plan(seed=8, max_new_tokens=9), plan(seed=9, max_new_tokens=8)
    arguments = ("generate", ["seed", "max_new_tokens"], {})
    assert first.settings(*arguments) != second.settings(*arguments)


def test_resources_follow_the_models_size_grow_on_a_retry_and_can_be_set():
    def needs(gigabytes, attempt=1, **entry):
        Path("weights.json").write_text(json.dumps({"bytes": gigabytes * 1e9}))
        return plan(models=[{"id": "a/m", **entry}]).needs("m", Path("weights.json"), attempt)

    assert [needs(size)["gpu"] for size in (2.5, 16, 66, 141)] == [1, 1, 1, 2]
    for resource in ("mem_mb", "runtime"):
        assert needs(2.5)[resource] < needs(141)[resource] < needs(141, attempt=2)[resource]
    assert needs(16, attempt=3)["gpu"] == 2
    assert needs(141, attempt=3, gpus=4)["gpu"] == 4
    assert needs(16, gpus=0, mem_mb=5, runtime=7) == {"gpu": 0, "mem_mb": 5, "runtime": 7}


def test_the_conda_environment_pins_what_the_requirements_do():
    in_conda = yaml.safe_load((ROOT / "envs/truthpaths.yaml").read_text())["dependencies"][-1][
        "pip"
    ]
    required = (ROOT / "envs/requirements.txt").read_text().split()
    # The others serve Snakemake and the Snakefile, which run outside the environment.
    assert in_conda == [pin for pin in required if not pin.startswith(("snakemake", "pydantic"))]
