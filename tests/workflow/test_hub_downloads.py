"""The download rules against a stand-in for the hub. These steps run in processes of their own,
since huggingface_hub reads its address when it is imported."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from hub_server import serve_hub
from lab import Lab
from truthpaths import models
from truthpaths.errors import InputError
from truthpaths.questions.catalog import KNOWN
from workbench import save_model

ENTRY = {"id": "org/tiny", "revision": None, "local": False, "trust_remote_code": False}


@pytest.fixture
def hub(tmp_path, monkeypatch):
    folder = save_model(tmp_path / "hub/org/tiny")
    for unwanted in ("pytorch_model.bin", "consolidated.safetensors", "modeling.py"):
        (folder / unwanted).write_text("not needed")
    with serve_hub(tmp_path / "hub") as served:
        served.patch(monkeypatch, tmp_path / "cache")
        yield served


def test_only_the_files_needed_are_fetched(hub):
    pinned = models.pin(ENTRY)
    folder = models.model_folder(pinned)
    assert pinned["revision"] == hub.commit("org/tiny")
    assert not list(folder.glob("*.safetensors"))
    assert models.fetch_weights(pinned) == (hub.root / "org/tiny/model.safetensors").stat().st_size
    assert {path.suffix for path in folder.iterdir()} == {".json", ".jinja", ".safetensors"}
    assert not (folder / "consolidated.safetensors").exists()


def test_purged_weights_get_a_command_that_fetches_only_them(hub, tmp_path):
    pinned = models.pin(ENTRY)
    with pytest.raises(InputError, match="no longer whole") as caught:
        models.weights_folder(pinned)
    program, *arguments = shlex.split(str(caught.value).partition("with: ")[2])
    env = os.environ | {"HF_ENDPOINT": hub.url, "HF_HUB_CACHE": str(tmp_path / "cache")}
    subprocess.run([Path(sys.executable).with_name(program), *arguments], env=env, check=True)
    weights = models.weights_folder(pinned).glob("*.safetensors")
    assert [path.name for path in weights] == ["model.safetensors"]


def test_gated_missing_and_pickled_models_are_explained(hub):
    with pytest.raises(InputError, match="no such repository"):
        models.pin(ENTRY | {"id": "org/typo"})
    hub.gated.add("org/tiny")
    with pytest.raises(InputError, match=r"gated.*hf auth login"):
        models.pin(ENTRY)
    hub.gated.clear()
    (hub.root / "org/tiny/model.safetensors").unlink()
    with pytest.raises(InputError, match="Only safetensors weights"):
        models.fetch_weights(models.pin(ENTRY))


def test_a_models_own_code_is_not_run_unless_asked_for(hub):
    config = {"model_type": "novel", "auto_map": {"AutoConfig": "modeling.Config"}}
    (hub.root / "org/tiny/config.json").write_text(json.dumps(config))
    with pytest.raises(InputError, match="trust_remote_code"):
        models.pin(ENTRY)


def test_a_revision_is_kept_until_a_refresh_and_only_downloads_use_the_network(hub, tmp_path):
    nq = KNOWN["nq"]
    (file := hub.root / nq.repo / nq.file).parent.mkdir(parents=True)
    pl.DataFrame({"question": ["who wrote emma"], "answer": [["Austen"]]}).write_parquet(file)
    hub.pinned[nq.repo] = nq.revision
    lab = Lab(tmp_path / "lab", warm_steps=None).set_up()
    lab.configure(models=["org/tiny"], datasets=["nq"], questions=1)
    env = {"HF_ENDPOINT": hub.url, "HF_HUB_CACHE": str(tmp_path / "cache"), "HF_TOKEN": "hf_secret"}

    lab.run("results/tiny/weights.json", "results/questions/nq.parquet", env=env)
    first = hub.commit("org/tiny")
    save_model(hub.root / "org/tiny", seed=1)
    lab.run("results/tiny/weights.json", "--forceall", env=env)
    hub.requests.clear()
    lab.run("samples", env=env)
    assert not hub.requests
    assert lab.table("tiny/nq/samples")["question"].to_list() == ["who wrote emma"]
    assert first in (lab.results / "tiny/model.json").read_text()

    lab.run("refresh", env=env)
    assert hub.commit("org/tiny") in (lab.results / "tiny/model.json").read_text()
    lab.run("samples", "--dry-run", env=env)
    assert "rule generate" in lab.output
    assert "rule questions" not in lab.output

    lab.configure(models=["org/typo"])
    lab.run("samples", env=env, succeeds=False)
    assert "Error: Can't get the model org/typo" in "\n".join(lab.output.splitlines()[-8:])
    assert not any(b"hf_secret" in p.read_bytes() for p in lab.work.rglob("*") if p.is_file())
