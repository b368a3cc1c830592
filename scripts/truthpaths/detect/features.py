"""A detector's features, from one pass over prompt and answer."""

from collections.abc import Collection, Sequence

import numpy as np
import torch
from torch import Tensor

from truthpaths.detect.readings import LOG_PROBS
from truthpaths.engine.model import Engine
from truthpaths.engine.read import read
from truthpaths.engine.tree import Run
from truthpaths.sample import Sample
from truthpaths.store.tensors import by_layer


def sites_and_positions(names: Collection[str]) -> tuple[list[str], list[str]]:
    parts = [name.split("/") for name in names if name not in LOG_PROBS]
    return sorted({part[0] for part in parts}), sorted({part[1] for part in parts})


def read_features(
    engine: Engine, samples: Sequence[Sample], names: Collection[str], also: Sequence[Run] = ()
) -> tuple[dict[str, Tensor], list[np.ndarray]]:
    """The named features, and the log-probabilities of any runs that `also` share the pass."""
    sites, positions = sites_and_positions(names)
    runs = [
        Run(sample.tokens_to(position), scored=_answered(sample) if position == "last_token" else 0)
        for sample in samples
        for position in positions
    ]
    reading = read(engine, [*runs, *also], sites)
    activations = reading.activations[: len(runs)].unflatten(0, (len(samples), -1))
    log_probs = reading.log_probs[positions.index("last_token") : len(runs) : len(positions)]
    return named_features(samples, names, activations, log_probs), reading.log_probs[len(runs) :]


def named_features(
    samples: Sequence[Sample],
    names: Collection[str],
    activations: Tensor,
    log_probs: Sequence[np.ndarray],
) -> dict[str, Tensor]:
    """From activations [sample, position, site, layer, width] and the answers' log-probs."""
    found = by_layer(activations, *sites_and_positions(names))
    answers = [each[: _answered(sample)] for sample, each in zip(samples, log_probs, strict=True)]
    summaries = np.array([[each.mean(), each.min(), each.max()] for each in answers], np.float32)
    found |= dict(zip(LOG_PROBS, torch.from_numpy(summaries).split(1, dim=1), strict=True))
    return {name: found[name] for name in names}


def _answered(sample: Sample) -> int:
    return sample.last_position + 1 - len(sample.prompt_ids)
