import random
import warnings
from contextlib import contextmanager

import numpy as np
import pytest
import torch
from accelerate import dispatch_model

import literal
from literal import SITES, assert_close
from tiny import ARCHITECTURES, VOCABULARY, tiny_model
from truthpaths.engine.edges import EdgePass, saliency
from truthpaths.engine.generate import Keep, generate
from truthpaths.engine.load import checked_engine, load_engine
from truthpaths.engine.model import Engine
from truthpaths.engine.read import read
from truthpaths.engine.tree import Role, Run

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")

IDS = random.Random(0).choices(range(VOCABULARY), k=40)
EXACT, TARGETS, LIMIT = [4, 5, 9], [11, 12], 6


def stops(token):
    return token % 6 == 0


def prompts(count):
    chance = random.Random(0)
    return [
        IDS[: chance.randint(7, 9)] + chance.choices(range(VOCABULARY), k=chance.choice([6, 30]))
        for _ in range(count)
    ]


def keep_all(asked):
    return Keep(SITES, lambda index, answer: range(len(asked[index]) + len(answer)))


def edge_runs(count):
    roles = dict.fromkeys(EXACT, Role.SOURCE) | dict.fromkeys(TARGETS, Role.TARGET)
    return [Run(p, roles=[roles.get(i, Role.PLAIN) for i in range(len(p))]) for p in prompts(count)]


def by_engine(engine):
    """[condition, token, site, layer, width]: clean, blocked, and zeroed after the softmax."""
    ends = range(len(IDS))
    roles = [Role.MUTED if position in EXACT else Role.PLAIN for position in ends]
    visible = [[p for p in range(end) if p not in EXACT] + [end] for end in ends]
    runs = [Run(IDS[: end + 1]) for end in ends]
    runs += [Run([IDS[p] for p in shown], shown) for shown in visible]
    runs += [Run(IDS[: end + 1], roles=roles[: end + 1]) for end in ends]
    return read(engine, runs, SITES).activations.unflatten(0, (3, -1))


def by_literal(model):
    conditions = ({}, {"blocked": EXACT}, {"zeroed": EXACT})
    return torch.stack([literal.activations(model, IDS, **each) for each in conditions])


def mean_gap(found, expected):
    return float(((found.float() - expected).norm(dim=-1) / expected.norm(dim=-1)).mean())


def assert_generates_like(engine, model):
    asked = prompts(10)
    result = generate(engine, asked, LIMIT, stops, keep_all(asked))
    literal.assert_decoded(result, model, asked, LIMIT, stops)


def assert_edges_like(engine, on_cpu):
    runs, chance = edge_runs(8), torch.Generator().manual_seed(0)
    directions, gains = torch.randn(8, 32, generator=chance), torch.rand(8, 3, generator=chance) * 3
    np.testing.assert_allclose(
        saliency(engine, runs, directions, "mlp", 2),
        saliency(on_cpu, runs, directions, "mlp", 2),
        rtol=1e-3,
    )

    def scaled(engine):
        own = gains.to(engine.device, copy=True).requires_grad_()
        found = EdgePass(engine, runs).scaled("mlp", own)
        (slope,) = torch.autograd.grad((found * directions.to(found)).sum(), own)
        return found.detach().cpu(), slope.cpu()

    torch.testing.assert_close(scaled(engine), scaled(on_cpu), rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_float32_equals_the_literal_reference(architecture):
    engine, model = Engine(tiny_model(architecture).cuda(), 48), tiny_model(architecture)
    assert_close(by_engine(engine), by_literal(model))
    found = read(engine, [Run(IDS, scored=6)], []).log_probs[0]
    assert_close(found, literal.log_probs(model, IDS)[-6:])
    assert_generates_like(engine, model)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_bfloat16_is_as_near_to_float32_as_the_literal_reference_is(architecture):
    def rounded():
        return tiny_model(architecture).to("cuda", torch.bfloat16)

    exact, engine, asked = rounded().float(), Engine(rounded(), 48), prompts(10)
    expected = by_literal(exact)
    allowed = min(0.05, 1.5 * mean_gap(by_literal(rounded()), expected))
    assert mean_gap(by_engine(engine), expected) < allowed

    result = generate(engine, asked, LIMIT, stops, keep_all(asked))
    truth = [literal.activations(exact, p + result.answers[i]) for i, p in enumerate(asked)]
    expected = torch.stack([truth[index][position] for index, position in result.kept])
    assert mean_gap(torch.stack(list(result.kept.values())), expected) < allowed


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_saliency_and_scaled_edges_equal_those_of_the_cpu(architecture):
    assert_edges_like(Engine(tiny_model(architecture).cuda()), Engine(tiny_model(architecture)))


def test_saliency_in_bfloat16_is_near_that_in_float32():
    runs, directions = edge_runs(8), torch.randn(8, 32, generator=torch.Generator().manual_seed(0))
    found, expected = (
        saliency(Engine(tiny_model().to("cuda", dtype)), runs, directions, "mlp", 2)
        for dtype in (torch.bfloat16, torch.float32)
    )
    np.testing.assert_allclose(found, expected, rtol=0.25)


@pytest.mark.parametrize(("asked", "dtype"), [("auto", torch.bfloat16), ("float32", torch.float32)])
def test_a_loaded_model_is_on_the_gpu_in_bfloat16_unless_told_otherwise(tmp_path, asked, dtype):
    tiny_model().save_pretrained(tmp_path)
    engine = load_engine(tmp_path, asked)
    assert (engine.device.type, engine.dtype) == ("cuda", dtype)
    assert mean_gap(by_engine(engine), by_literal(tiny_model())) < 0.05


@pytest.mark.parametrize("architecture", ["olmo2", "granite", "gpt_neox"])
def test_other_architectures_pass_the_self_check_in_bfloat16(architecture):
    assert checked_engine(tiny_model(architecture).to("cuda", torch.bfloat16)).depth == 3


@pytest.mark.parametrize("architecture", ["qwen3", "gemma2"])
def test_a_model_spread_over_two_devices(architecture):
    second = 1 if torch.cuda.device_count() > 1 else "cpu"
    places = dict.fromkeys(["model.embed_tokens", "model.rotary_emb", "model.layers.0"], 0)
    places |= dict.fromkeys(["model.layers.1", "model.layers.2", "model.norm", "lm_head"], second)

    def model():
        return tiny_model(architecture, tie_word_embeddings=False)

    # With the CPU as main device, accelerate computes there, and does not just park weights there.
    spread = dispatch_model(model(), places, main_device="cpu" if second == "cpu" else None)
    computed_on = set()
    for layer in spread.model.layers:
        layer.mlp.register_forward_hook(lambda _, __, output: computed_on.add(output.device))
    engine = Engine(spread, 48)

    assert_close(by_engine(engine), by_literal(model()))
    assert len(computed_on) == 2
    assert_generates_like(engine, model())
    assert_edges_like(engine, Engine(model()))


@contextmanager
def only_spare(megabytes):
    torch.cuda.empty_cache()
    allowed = torch.cuda.memory_reserved() + (megabytes << 20)
    torch.cuda.set_per_process_memory_fraction(allowed / torch.cuda.mem_get_info()[1])
    try:
        yield
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)


@pytest.mark.parametrize(
    "work",
    [
        lambda engine: read(engine, edge_runs(300), ["mlp"]).activations,
        lambda engine: generate(engine, prompts(300), LIMIT, stops).answers,
        lambda engine: saliency(engine, edge_runs(300), torch.ones(300, 32), "mlp", 2),
    ],
    ids=["read", "generate", "saliency"],
)
def test_batches_shrink_when_memory_really_runs_out(work, caplog):
    engine = Engine(tiny_model(intermediate_size=16384, initializer_range=0.05).cuda(), 16384)
    expected = work(engine)
    with only_spare(200):
        found = work(engine)
    assert engine.batch_tokens < 16384
    assert "Out of memory" in caplog.text
    torch.testing.assert_close(found, expected, rtol=1e-3, atol=1e-4)


@pytest.mark.filterwarnings("ignore:Synchronization debug mode")
@pytest.mark.parametrize(
    "work",
    [
        lambda engine, count: read(engine, [Run(p, scored=2) for p in prompts(count)], SITES),
        lambda engine, count: generate(
            engine, prompts(count), LIMIT, lambda _: False, keep_all(prompts(count))
        ),
        lambda engine, count: saliency(engine, edge_runs(count), torch.ones(count, 32), "mlp", 1),
    ],
    ids=["read", "generate", "saliency"],
)
def test_the_host_does_not_wait_for_each_layer_or_sample(work):
    def waits(layers, samples):
        engine = Engine(tiny_model(num_hidden_layers=layers).to("cuda", torch.bfloat16), 16384)
        torch.cuda.set_sync_debug_mode("warn")
        try:
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                work(engine, samples)
        finally:
            torch.cuda.set_sync_debug_mode("default")
        return sum("called a synchronizing" in str(warning.message) for warning in caught)

    assert 0 < waits(layers=8, samples=40) <= waits(layers=2, samples=10)
