"""Activations and fitted weights, in safetensors files."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor

from truthpaths.errors import InputError
from truthpaths.store.files import as_metadata, atomically, read_header


class Tensors(Protocol):
    """Features [sample, width] by name, in memory or on disk."""

    def __getitem__(self, name: str, /) -> Tensor: ...


def write_tensors(path: Path, tensors: Mapping[str, Tensor], header: Mapping[str, Any]) -> None:
    copies = {
        name: tensor.clone(memory_format=torch.contiguous_format)
        for name, tensor in tensors.items()
    }
    with atomically(path) as partial:
        save_file(copies, partial, as_metadata(header))


def read_tensor(path: Path, name: str) -> Tensor:
    # Opened for each tensor, or every page that was ever read would count as memory in use.
    with safe_open(path, "pt") as file:
        return file.get_tensor(name).clone()


def layer_name(site: str, position: str, layer: int) -> str:
    return f"{site}/{position}/{layer}"


def by_layer(found: Tensor, sites: Sequence[str], positions: Sequence[str]) -> dict[str, Tensor]:
    """Name each [sample, width] slice of activations [sample, position, site, layer, width]."""
    return {
        layer_name(site, position, layer): found[:, p, s, layer]
        for p, position in enumerate(positions)
        for s, site in enumerate(sites)
        for layer in range(found.shape[3])
    }


class Shards:
    """Files whose tensors have one row for each of their `ids`, read as one, a tensor at a time."""

    def __init__(self, paths: Sequence[Path]) -> None:
        ids = {path: read_header(path)["ids"] for path in paths}
        self._paths = [path for path in paths if ids[path]]
        self.ids: list[str] = [id_ for path in paths for id_ in ids[path]]
        self.names: list[str] = []
        if self._paths:
            with safe_open(self._paths[0], "pt") as file:
                self.names = list(file.keys())

    @property
    def depth(self) -> int:
        return 1 + max((int(name.rpartition("/")[2]) for name in self.names), default=-1)

    def __getitem__(self, name: str) -> Tensor:
        rows = torch.cat([read_tensor(path, name) for path in self._paths]).float()
        if not rows.sum().isfinite():
            raise InputError(
                f"The activations {name} beside {self._paths[0]} are not all finite. Check the "
                "model's weights, or give it `dtype: float32`."
            )
        return rows
