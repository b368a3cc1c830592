import random

import numpy as np
import pytest
import torch

import literal
from literal import assert_close
from tiny import VOCABULARY, tiny_model
from truthpaths.engine.edges import EdgePass, saliency
from truthpaths.engine.model import Engine
from truthpaths.engine.tree import Role, Run

SOURCES, TARGETS, LAYER = [3, 4], [6, 7], 1
ROLES = [
    Role.SOURCE if i in SOURCES else Role.TARGET if i in TARGETS else Role.PLAIN for i in range(8)
]
RUNS = [
    Run([7, 8, 9, *random.Random(seed).choices(range(VOCABULARY), k=5)], roles=ROLES)
    for seed in (0, 1, 1, 2, 3, 4, 5, 6)
]


@pytest.mark.parametrize("architecture", ["llama", "gemma2"])
def test_saliency_matches_finite_differences(architecture):
    directions = torch.randn(len(RUNS), 32, generator=torch.Generator().manual_seed(0))
    found = saliency(Engine(tiny_model(architecture), 48), RUNS, directions, "mlp", LAYER)
    model, run, step = tiny_model(architecture).double(), 2, 1e-2

    def score(layer, head, query, key, factor):
        def nudge(index, weights):
            if index == layer:
                weights[0, head, query, key] *= factor
            return weights

        output = literal.one_pass(model, RUNS[run].tokens, LAYER, edit=nudge)[0, -1]
        return float(output @ directions[run].double())

    expected = np.zeros(2)
    for query, key in literal.edges(8, SOURCES).nonzero().tolist():
        places = [(layer, head, query, key) for layer in range(LAYER + 1) for head in range(4)]
        slopes = [(score(*at, 1 + step) - score(*at, 1 - step)) / (2 * step) for at in places]
        expected += np.mean(np.abs(slopes)) * np.array([query in TARGETS, True])
    assert 0 < expected[0] < expected[1]
    np.testing.assert_allclose(found[run], expected, rtol=2e-3)


def test_scaled_edges_match_the_literal_reference():
    gains = torch.rand(len(RUNS), LAYER + 1, generator=torch.Generator().manual_seed(0)) * 3
    found = EdgePass(Engine(tiny_model("qwen3")), RUNS).scaled("mlp", gains)
    model, chosen = tiny_model("qwen3"), literal.edges(8, SOURCES, TARGETS)
    for run, gain, row in zip(RUNS, gains, found, strict=True):

        def scale(layer, weights, gain=gain):
            return weights * torch.where(chosen, gain[layer], 1.0)

        assert_close(row, literal.one_pass(model, run.tokens, LAYER, edit=scale)[0, -1])
