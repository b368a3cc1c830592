from functools import partial

import pytest
from transformers import AutoModelForCausalLM

import literal
from truthpaths.engine.load import load_engine
from truthpaths.labels import by_model
from truthpaths.prompts import Prompter

ROW = {"question": "Who wrote Emma?", "response": "It was Jane Austen.", "answers": ["SECRET"]}


def test_the_judge_takes_the_likelier_of_yes_and_no(model_folder):
    rows = [ROW | {"response": f"It was {name}."} for name in "ABCDEFGH"]
    rows += [ROW | {"response": ""}, ROW | {"correct": False}]
    found = by_model.judge(load_engine(model_folder), partial(Prompter, model_folder), rows)

    model, prompter = (
        AutoModelForCausalLM.from_pretrained(model_folder),
        Prompter(model_folder, by_model.JUDGE),
    )
    replies = [answer.ids for answer in prompter.given_answers(["Yes", "No"])]
    for row, verdict in zip(rows[:8], found, strict=False):
        (request,) = prompter.prompts(
            [by_model._to_judge(row["question"], row["answers"], row["response"])]
        )
        yes, no = (literal.log_probs(model, request.ids + r)[-len(r) :].sum() for r in replies)
        assert verdict == (yes > no)
    assert found[8:] == [None, None]


@pytest.mark.parametrize(
    ("replies", "expected"),
    [
        (["emma | wrote | Paris", '"Jane Austen."'], (["emma", "wrote"], "Jane Austen", False)),
        (["Emma", "Charlotte"], (["Emma"], None, True)),
        (["|", "Austen"], (None, "Austen", True)),
    ],
)
def test_a_marker_sees_no_gold_and_its_spans_must_be_in_the_text(monkeypatch, replies, expected):
    requests, waiting = [], iter(replies)

    def reply(_engine, _prompter, asked, _limit):
        requests.extend(asked)
        return [row | {"response": next(waiting)} for row in asked], {}

    monkeypatch.setattr(by_model, "with_generated_responses", reply)
    (found,) = by_model.mark(None, lambda prompt: None, [ROW | {"correct": True}])
    assert tuple(found.values()) == expected
    assert len(requests) == 2
    assert "SECRET" not in str(requests)
