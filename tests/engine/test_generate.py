import random

import pytest
import torch

import literal
from literal import SITES, assert_close
from tiny import ARCHITECTURES, VOCABULARY, tiny_model
from truthpaths.engine.generate import Keep, generate
from truthpaths.engine.model import Engine
from truthpaths.engine.read import read
from truthpaths.engine.tree import Run

LIMIT = 6


def stops(token):
    return token % 6 == 0  # several end tokens, and answers of every length


def prompts(count):
    chance = random.Random(0)
    words = range(VOCABULARY)
    template, opening = chance.choices(words, k=7), chance.choices(words, k=3)
    made = [
        template
        + opening[: chance.randint(0, 3)]
        + chance.choices(words, k=chance.choice([1, 4, 45]))
        for _ in range(count - 2)
    ]
    return [*made, made[0], made[1][:-1]]


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_answers_equal_plain_greedy_decoding(architecture):
    model, asked = tiny_model(architecture), prompts(10)
    answers = generate(Engine(tiny_model(architecture), 16), asked, LIMIT, stops).answers
    assert answers == {i: literal.greedy(model, p, LIMIT, stops) for i, p in enumerate(asked)}


@pytest.mark.parametrize("batch_tokens", [1, 24, 4096])
def test_answers_do_not_depend_on_batch_size_or_order(batch_tokens):
    asked = prompts(30)
    expected = generate(Engine(tiny_model(), 64), asked, LIMIT, stops).answers
    found = generate(Engine(tiny_model(), batch_tokens), asked[::-1], LIMIT, stops).answers
    assert [found[i] for i in reversed(range(30))] == [expected[i] for i in range(30)]
    assert {len(answer) for answer in found.values()} >= {1, LIMIT}


def test_kept_activations_are_those_of_their_positions_the_last_token_included():
    model, asked = tiny_model("mistral"), prompts(12)
    keep = Keep(SITES, lambda index, answer: range(len(asked[index]) + len(answer)))
    result = generate(Engine(tiny_model("mistral"), 16), asked, LIMIT, stops, keep)
    literal.assert_decoded(result, model, asked, LIMIT, stops)


def test_the_models_own_sampling_settings_are_ignored():
    eager_to_sample = tiny_model()
    eager_to_sample.generation_config.update(do_sample=True, repetition_penalty=9.0)
    (prompt,) = asked = prompts(4)[:1]
    answers = generate(Engine(eager_to_sample), asked, 20, lambda _: False).answers
    assert answers[0] == literal.greedy(tiny_model(), prompt, 20, lambda _: False)


def test_finished_answers_cost_nothing_more():
    engine, asked = Engine(tiny_model()), [[5, 6, first] for first in range(20)]
    answers = generate(engine, asked, LIMIT, stops).answers
    assert engine.tokens_computed == 2 + sum(map(len, answers.values()))


@pytest.mark.parametrize("position", [LIMIT + 1, LIMIT + 2])
def test_the_last_token_of_a_cut_off_answer_is_fed_only_if_it_is_wanted(position):
    engine, keep = Engine(tiny_model()), Keep(["mlp"], lambda index, answer: [position])
    result = generate(engine, [[5, 6, 7]], LIMIT, lambda _: False, keep)
    assert (len(result.answers[0]), list(result.kept)) == (LIMIT, [(0, position)])
    assert engine.tokens_computed == position + 1


def test_batches_shrink_when_memory_runs_out():
    def cramped():
        def refuse_large(_module, inputs):
            if inputs[0].shape[1] > 60:
                raise torch.OutOfMemoryError

        engine = Engine(tiny_model(), 1024)
        engine.model.model.layers[1].mlp.register_forward_pre_hook(refuse_large)
        return engine

    asked, roomy = prompts(30), Engine(tiny_model())
    runs = [Run(prompt) for prompt in asked]
    assert generate(cramped(), asked, LIMIT, stops) == generate(roomy, asked, LIMIT, stops)
    assert_close(read(cramped(), runs, SITES).activations, read(roomy, runs, SITES).activations)
