"""A detector on disk: detector.json, and weights.safetensors with a linear head for each output."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from safetensors.torch import load_file
from torch import Tensor

from truthpaths.digests import digest, file_digest
from truthpaths.errors import InputError
from truthpaths.store.files import read_header, write_json
from truthpaths.store.tensors import write_tensors

DESCRIPTION, WEIGHTS = "detector.json", "weights.safetensors"
Heads = dict[str, dict[str, Tensor]]  # by output, then by the feature that they weigh


def save_detector(folder: Path, heads: Heads, description: Mapping[str, Any]) -> None:
    flat = {f"{head}/{name}": part for head, own in heads.items() for name, part in own.items()}
    write_tensors(folder / WEIGHTS, flat, {})
    write_json(folder / DESCRIPTION, {**description, "checksum": _checksum(folder, description)})


def load_detector(folder: Path) -> tuple[Heads, dict[str, Any]]:
    if not (folder / DESCRIPTION).is_file() or not (folder / WEIGHTS).is_file():
        raise InputError(
            f"{folder} is not a detector. Name a folder that holds {DESCRIPTION} and {WEIGHTS}, "
            "such as results/<model>/<dataset>/detector, which the `detect` target makes."
        )
    description = read_header(folder / DESCRIPTION)
    content = {k: v for k, v in description.items() if k not in ("format_version", "checksum")}
    if description.get("checksum") != _checksum(folder, content):
        raise InputError(
            f"The detector {folder} is damaged or was edited: its checksum does not match. Copy "
            "both of its files again, or make it again with the `detect` target."
        )
    heads: Heads = {}
    for key, part in load_file(folder / WEIGHTS).items():
        head, _, name = key.partition("/")
        heads.setdefault(head, {})[name] = part
    return heads, content


def _checksum(folder: Path, description: Mapping[str, Any]) -> str:
    return digest([description, file_digest(folder / WEIGHTS)])
