"""The model work of the study on plain transformers, as a careful researcher would script it.

Rows are dicts with the columns of samples.parquet. The model is as `from_pretrained` gives it
(not one that an Engine has taken over), with a Llama-style layout and full attention.
"""

import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack
from typing import Any, TypeVar

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from truthpaths import matmul

Row = Mapping[str, Any]
Result = TypeVar("Result")


@torch.inference_mode()
def generate(
    model: Any, rows: Sequence[Row], batch_size: int, max_new_tokens: int, ends: Collection[int]
) -> list[list[int]]:
    """The greedy answer to each row's prompt, with its end token if it has one."""
    answers: list[list[int]] = [[] for _ in rows]
    for batch in _batches([len(row["prompt_ids"]) for row in rows], batch_size):
        prompts = [torch.tensor(rows[index]["prompt_ids"]) for index in batch]
        ids = pad_sequence(prompts, batch_first=True, padding_value=-1, padding_side="left")
        output = model.generate(
            input_ids=ids.clamp(min=0).to(model.device),
            attention_mask=(ids >= 0).long().to(model.device),
            max_new_tokens=max_new_tokens,
            do_sample=False,
            repetition_penalty=1.0,
            eos_token_id=list(ends),
            pad_token_id=min(ends),
        )
        for index, new in zip(batch, output[:, ids.shape[1] :].tolist(), strict=True):
            length = next((n for n, token in enumerate(new, 1) if token in ends), len(new))
            answers[index] = new[:length]
    return answers


@torch.inference_mode()
def extract(model: Any, rows: Sequence[Row], batch_size: int) -> Tensor:
    """[clean or knocked out, row that is not excluded, layer, width]: MLP outputs, on the host."""
    rows = [row for row in rows if row["excluded"] is None]
    config = model.config
    found = torch.empty(
        2, len(rows), config.num_hidden_layers, config.hidden_size, dtype=model.dtype
    )
    for batch in _batches([row["probe_position"] for row in rows], batch_size):
        chosen = [rows[index] for index in batch]
        sequences = [
            torch.tensor((row["prompt_ids"] + row["answer_ids"])[: row["probe_position"] + 1])
            for row in chosen
        ]
        # Padding is on the right, where the causal mask hides it from all that is read.
        ids = pad_sequence(sequences, batch_first=True).to(model.device)
        probed = torch.tensor([row["probe_position"] for row in chosen], device=model.device)
        for part, mask in zip(found, (None, _knockout_mask(model, chosen, ids)), strict=True):
            part[batch] = _mlp_outputs(model, ids, mask, probed).cpu()
    return found


def _batches(lengths: Sequence[int], size: int) -> Iterator[list[int]]:
    order = sorted(range(len(lengths)), key=lengths.__getitem__)
    return (order[start : start + size] for start in range(0, len(order), size))


def _knockout_mask(model: Any, rows: Sequence[Row], ids: Tensor) -> Tensor:
    """Additive, [row, 1, query, key]."""
    exact = torch.zeros(ids.shape, dtype=torch.bool)
    for marks, row in zip(exact, rows, strict=True):
        marks[row["exact_question_positions"]] = True
    positions = torch.arange(ids.shape[1], device=ids.device)
    behind = positions[:, None] - positions
    hidden = (behind < 0) | ((behind > 0) & exact.to(ids.device)[:, None, None, :])
    return torch.zeros_like(hidden, dtype=model.dtype).masked_fill_(hidden, -torch.inf)


def _mlp_outputs(model: Any, ids: Tensor, mask: Tensor | None, probed: Tensor) -> Tensor:
    decoder, each = model.get_decoder(), torch.arange(len(ids), device=ids.device)
    outputs: list[Tensor] = []

    def keep(_module: Any, _inputs: Any, output: Tensor) -> None:
        outputs.append(output[each, probed])

    with ExitStack() as hooks:
        for layer in decoder.layers:
            hooks.enter_context(layer.mlp.register_forward_hook(keep))
        decoder(input_ids=ids, attention_mask=mask, use_cache=False)
    return torch.stack(outputs, dim=1)


def timed(work: Callable[[], Result]) -> tuple[Result, float]:
    """What `work` returns, and its seconds, to the end of all that it gave the GPU to do."""
    wait = torch.cuda.synchronize if torch.cuda.is_available() else lambda: None
    wait()
    start = time.perf_counter()
    result = work()
    wait()
    return result, time.perf_counter() - start


@torch.inference_mode()
def product_rate(device: torch.device | str, dtype: torch.dtype, seconds: float = 1.0) -> float:
    """Operations a second that large matrix products sustain, on the faster of two back ends.

    Each runs for `seconds`, since a short burst shows a clock speed that the chip cannot hold.
    """
    size, burst = (8192, 20) if torch.device(device).type == "cuda" else (2048, 1)
    rows, matrix = torch.randn(2, size, size, device=device, dtype=dtype)

    def rate(weights: Tensor, product: Callable[[Tensor, Tensor], Tensor]) -> float:
        def multiply() -> None:
            for _ in range(burst):
                product(rows, weights)

        multiply()
        times: list[float] = []
        while sum(times) < seconds:
            times.append(timed(multiply)[1])
        return 2 * size**3 * burst * len(times) / sum(times)

    return max(rate(matrix, torch.nn.functional.linear), rate(matmul.pack(matrix), matmul.linear))


def product_operations(model: Any, tokens: int, logit_rows: int) -> int:
    """The engine's operations in a plain dense model's linear layers, slightly undercounted."""

    def weights(module: Any) -> int:
        return sum(p.numel() for p in module.parameters() if p.ndim == 2)

    layers = model.get_decoder().layers
    last_mlp, head = weights(layers[-1].mlp), weights(model.get_output_embeddings())
    return 2 * (tokens * (weights(layers) - last_mlp) + logit_rows * (last_mlp + head))
