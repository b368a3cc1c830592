"""Models on the hub and on disk: pinning one, fetching what is needed, and finding it again."""

import json
import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from huggingface_hub import (
    hf_hub_download,
    resolve_revision,
    snapshot_download,
    try_to_load_from_cache,
)

from truthpaths.digests import DESCRIPTION_FILES
from truthpaths.errors import InputError
from truthpaths.hub import explained

Model = Mapping[str, Any]  # an entry of `models`; `local` says whether its id is a folder
SINGLE_FILE, INDEX = "model.safetensors", "model.safetensors.index.json"


def pin(model: Model) -> dict[str, Any]:
    """Fix the model's revision, fetch all but its weights, and check that it can be studied."""
    pinned = {key: model[key] for key in ("id", "revision", "local", "trust_remote_code")}
    if not model["local"]:
        with explained(f"the model {model['id']}"):
            pinned["revision"] = resolve_revision(model["id"], revision=model["revision"]).resolved
            # Asked for alone, since a gated model shows its list of files to anyone.
            hf_hub_download(model["id"], "config.json", revision=pinned["revision"])
        _fetch(pinned, _description(model))
    _check_config(pinned)
    return pinned


def _check_config(model: Model) -> None:
    from transformers import CONFIG_MAPPING, AutoConfig

    from truthpaths.engine.architectures import check_architecture

    folder = model_folder(model)
    kind = json.loads((folder / "config.json").read_text(encoding="utf-8")).get("model_type")
    if kind in CONFIG_MAPPING:
        check_architecture(AutoConfig.from_pretrained(folder, trust_remote_code=False))
    elif not model["trust_remote_code"]:
        raise InputError(
            f"{model['id']}: transformers does not know the architecture '{kind}'. If the model "
            "brings its own code and you trust it, give its entry `trust_remote_code: true`."
        )


def fetch_weights(model: Model) -> int:
    """Fetch the one set of safetensors files that loading reads. Returns their size in bytes."""
    folder = model_folder(model)
    names = _weight_files(folder)
    if not model["local"]:
        _fetch(model, names)
    if missing := _missing_weights(folder):
        raise InputError(
            f"{model['id']} has no {missing[0]}. Only safetensors weights are loaded, since "
            "pickled ones can run code. Save it with `save_pretrained`, and name that folder."
        )
    return sum((folder / name).stat().st_size for name in names)


def model_folder(model: Model) -> Path:
    """Where a pinned model's files are. This never uses the network."""
    if model["local"]:
        return Path(model["id"])
    found = try_to_load_from_cache(model["id"], "config.json", revision=model["revision"])
    if not isinstance(found, str):
        raise _purged(model)
    return Path(found).parent


def weights_folder(model: Model) -> Path:
    """The same, once it is sure to hold the weights too."""
    folder = model_folder(model)
    if not model["local"] and _missing_weights(folder):
        raise _purged(model)
    return folder


def _purged(model: Model) -> InputError:
    command = ["hf", "download", model["id"], "--revision", model["revision"]]
    command += [f"--include={pattern}" for pattern in (*_description(model), "model*.safetensors")]
    return InputError(
        f"{model['id']} is no longer whole in the hub's cache. Fetch it again with: "
        + shlex.join(command)
    )


def fetched(model: Model) -> Path:
    """The folder of a model whose revision is a commit. Only what is missing is downloaded."""
    with suppress(InputError):
        return weights_folder(model)
    fetch_weights(pin(model))
    return model_folder(model)


def _description(model: Model) -> list[str]:
    return [*DESCRIPTION_FILES, *(["*.py"] if model["trust_remote_code"] else [])]


def _weight_files(folder: Path) -> list[str]:
    if not (folder / INDEX).exists():
        return [SINGLE_FILE]
    index = json.loads((folder / INDEX).read_text(encoding="utf-8"))
    return sorted(set(index["weight_map"].values()))


def _missing_weights(folder: Path) -> list[str]:
    return [name for name in _weight_files(folder) if not (folder / name).is_file()]


def _fetch(model: Model, patterns: Sequence[str]) -> None:
    with explained(f"the model {model['id']}"):
        snapshot_download(model["id"], revision=model["revision"], allow_patterns=list(patterns))
