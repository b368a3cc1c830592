"""The attention arithmetic, and the hook through which transformers' models reach it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend
from transformers import AttentionInterface

# transformers builds no mask for a name that it does not know, so all masking is ours.
IMPLEMENTATION = "truthpaths"
# All but cuDNN's, which is compiled anew for each shape, and so for nearly every pass.
KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


@dataclass(frozen=True)
class Layer:
    """What a model says about the attention layer that is calling."""

    index: int
    scaling: float
    window: int | None
    softcap: float | None


class Attention(Protocol):
    """Takes query [token, key head, head in its group, width] and keys_values
    [2, token, key head, width]. Returns the query's shape."""

    def __call__(self, layer: Layer, query: Tensor, keys_values: Tensor) -> Tensor: ...


def _route(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    _mask: Tensor | None,
    *,
    packed_attention: Attention,
    scaling: float | None = None,
    sliding_window: int | None = None,
    softcap: float | None = None,
    **others: Any,
) -> tuple[Tensor, None]:
    if others.get("s_aux") is not None:
        raise NotImplementedError("attention sinks")
    _, heads, tokens, width = query.shape
    index: Any = module.layer_idx
    output = packed_attention(
        Layer(index, scaling or width**-0.5, sliding_window, softcap),
        query[0].transpose(0, 1).unflatten(1, (key.shape[1], -1)),
        torch.stack([key[0].transpose(0, 1), value[0].transpose(0, 1)]),
    )
    return output.reshape(1, tokens, heads, width), None


AttentionInterface.register(IMPLEMENTATION, _route)


def attend(
    layer: Layer,
    query: Tensor,
    keys_values: Tensor,
    bias: Tensor,
    trunk: Tensor | None = None,
    edit: Callable[[Tensor], Tensor] | None = None,
) -> Tensor:
    """Attention of query [batch, head, query, width] on keys_values [2, batch, head, key, width].

    `trunk` [2, head, key, width] holds keys and values that precede those of every batch entry.
    `edit` changes the weights after the softmax.
    """
    keys, values = keys_values
    if trunk is None and edit is None and layer.softcap is None:
        return nn.functional.scaled_dot_product_attention(
            query, keys, values, bias, scale=layer.scaling
        )
    scores = query @ keys.mT
    if trunk is not None:
        scores = torch.cat([torch.einsum("bhqd,hkd->bhqk", query, trunk[0]), scores], dim=-1)
    scores = scores * layer.scaling
    if layer.softcap is not None:
        scores = torch.tanh(scores / layer.softcap) * layer.softcap
    weights = (scores + bias).softmax(dim=-1, dtype=torch.float32)
    weights = (weights if edit is None else edit(weights)).to(query.dtype)
    if trunk is None:
        return weights @ values
    on_trunk, on_own = weights.split([trunk.shape[2], keys.shape[2]], dim=-1)
    return torch.einsum("bhqk,hkd->bhqd", on_trunk, trunk[1]) + on_own @ values


class Placed:
    """Host arrays for one pass, sent to each device once and not once for each layer."""

    def __init__(self, distance: np.ndarray, indices: Sequence[np.ndarray]) -> None:
        self._distance = distance
        self._indices = indices
        self._on_device: dict[torch.device, list[Tensor]] = {}
        self._biases: dict[tuple[torch.device, int | None], Tensor] = {}

    def _send(self, device: torch.device) -> list[Tensor]:
        if device not in self._on_device:
            arrays = [self._distance, *self._indices]
            self._on_device[device] = [torch.from_numpy(array).to(device) for array in arrays]
        return self._on_device[device]

    def indices(self, device: torch.device) -> list[Tensor]:
        return self._send(device)[1:]

    def bias(self, layer: Layer, like: Tensor, repeats: int = 1) -> Tensor:
        """The additive mask [batch, 1, query × repeats, key].

        It follows from `distance` [batch, query, key]: how many positions a key lies behind its
        query, or a negative number if the query may not see it.
        """
        cached = (like.device, layer.window)
        if cached not in self._biases:
            distance = self._send(like.device)[0]
            hidden = distance < 0
            if layer.window is not None:
                hidden |= distance >= layer.window
            bias = like.new_zeros(hidden.shape).masked_fill(hidden, -torch.inf)
            self._biases[cached] = bias.repeat_interleave(repeats, dim=1)[:, None]
        return self._biases[cached]
