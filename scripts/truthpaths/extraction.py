"""Activations of samples under interventions."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from truthpaths.engine.model import Engine
from truthpaths.engine.read import read
from truthpaths.interventions import Intervention, clean
from truthpaths.sample import Sample


def extract(
    engine: Engine,
    cases: Sequence[tuple[Sample, Intervention]],
    sites: Sequence[str],
    positions: Sequence[str],
    after_softmax: bool = False,
    decoded: Mapping[tuple[str, int], Tensor] | None = None,
) -> Tensor:
    """[case, position, site, layer, width], in one pass that shares all it can.

    Clean activations that are in `decoded`, by sample id and token position, are not computed.
    """
    shape = (len(sites), engine.depth, engine.width)
    found = torch.empty(len(cases) * len(positions), *shape, dtype=engine.dtype)
    runs = {}
    places = ((sample, case, position) for sample, case in cases for position in positions)
    for index, (sample, intervention, position) in enumerate(places):
        key = (sample.id, sample.position(position))
        if decoded and key in decoded and intervention == clean(sample):
            found[index] = decoded[key]
        else:
            runs[index] = intervention.run(sample, position, after_softmax)
    engine.progress(len(found) - len(runs))
    found[list(runs)] = read(engine, list(runs.values()), sites).activations
    return found.unflatten(0, (len(cases), len(positions)))
