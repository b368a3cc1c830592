import random

import pytest
import torch

import literal
from literal import SITES, assert_close
from tiny import ARCHITECTURES, VOCABULARY, tiny_model
from truthpaths.engine.architectures import TESTED
from truthpaths.engine.model import Engine
from truthpaths.engine.read import read
from truthpaths.engine.tree import Role, Run

IDS = random.Random(0).choices(range(VOCABULARY), k=18)
EXACT = [4, 5, 9]


def without(ids, hidden):
    kept = [position for position in range(len(ids)) if position not in hidden]
    return Run([ids[position] for position in kept], kept)


def branching_runs(count, seed):
    """Runs that share beginnings of every length, with repeats and prefixes of one another."""
    chance = random.Random(seed)
    sequences = [IDS]
    for _ in range(count - 1):
        start = chance.choice(sequences)
        tail = chance.choices(range(VOCABULARY), k=chance.choice([0, 1, 7, 40]))
        sequences.append(start[: chance.randint(1, len(start))] + tail)
    return [Run(sequence, scored=min(3, len(sequence) - 1)) for sequence in sequences]


def test_every_architecture_called_tested_is_tested_here():
    assert set(ARCHITECTURES) == TESTED


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_equals_the_literal_reference_at_every_site_and_position(architecture):
    model, engine = tiny_model(architecture), Engine(tiny_model(architecture), batch_tokens=16)
    ends = range(1, len(IDS) + 1)
    roles = [Role.MUTED if position in EXACT else Role.PLAIN for position in range(len(IDS))]
    clean = [Run(IDS[:end]) for end in ends]
    blocked = [without(IDS[:end], set(EXACT) - {end - 1}) for end in ends]
    zeroed = [Run(IDS[:end], roles=roles[:end]) for end in ends]

    found = read(engine, clean + blocked + zeroed, SITES).activations.split(len(IDS))

    assert_close(found[0], literal.activations(model, IDS))
    assert_close(found[1], literal.activations(model, IDS, blocked=EXACT))
    assert_close(found[2], literal.activations(model, IDS, zeroed=EXACT))
    assert not torch.allclose(found[0][-1], found[1][-1], atol=0.01)
    assert not torch.allclose(found[1][-1], found[2][-1], atol=0.01)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_log_probabilities_equal_the_models_own(architecture):
    reading = read(Engine(tiny_model(architecture), 16), [Run(IDS, scored=6)], [])
    assert_close(reading.log_probs[0], literal.log_probs(tiny_model(architecture), IDS)[-6:])


def test_swapping_the_knocked_out_tokens_changes_nothing():
    model = tiny_model()
    swapped = [(token + 1) % VOCABULARY if i in EXACT else token for i, token in enumerate(IDS)]
    expected = literal.activations(model, swapped, blocked=EXACT)[-1]
    assert_close(literal.activations(model, IDS, blocked=EXACT)[-1], expected)
    assert_close(read(Engine(model), [without(IDS, EXACT)], SITES).activations[0], expected)


@pytest.mark.parametrize("batch_tokens", [1, 7, 33, 4096])
def test_results_do_not_depend_on_batch_size_order_or_company(batch_tokens):
    engine = Engine(tiny_model("gemma2"), batch_tokens)
    runs = branching_runs(20, seed=batch_tokens)
    together = read(engine, runs, SITES)
    engine.batch_tokens = 4096
    for index, run in enumerate(runs):
        alone = read(engine, [run], SITES)
        assert_close(together.activations[index], alone.activations[0])
        assert_close(together.log_probs[index], torch.from_numpy(alone.log_probs[0]))


def test_each_distinct_token_is_computed_once_and_the_head_never():
    engine = Engine(tiny_model(), batch_tokens=16)
    heads = []
    engine.model.lm_head.register_forward_hook(lambda *_: heads.append(1))
    runs = [Run(run.tokens) for run in branching_runs(20, seed=0)]
    read(engine, runs, ["mlp"])
    prefixes = {tuple(run.tokens[: end + 1]) for run in runs for end in range(len(run.tokens))}
    assert engine.tokens_computed == len(prefixes)
    assert not heads


def test_the_last_mlp_computes_only_the_tokens_that_are_read():
    engine, rows = Engine(tiny_model()), []
    for layer in engine.model.model.layers:
        layer.mlp.down_proj.register_forward_hook(lambda *call: rows.append(call[2].shape[1]))
    read(engine, [Run(IDS), Run(IDS[:5])], ["mlp"])
    assert rows == [len(IDS), len(IDS), 2]


def test_the_last_residual_is_read_before_the_final_norm():
    normed = tiny_model()(torch.tensor([IDS]), output_hidden_states=True).hidden_states[-1][0, -1]
    engine = Engine(tiny_model())
    found = read(engine, [Run(IDS)], ["residual"]).activations[0, 0, -1].clone()
    assert not torch.allclose(found, normed, atol=0.1)
    assert_close(engine.model.model.norm(found), normed)
