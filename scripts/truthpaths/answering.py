"""Questions with their prompts and answers, as rows of token ids, text and offsets."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from torch import Tensor

from truthpaths.engine.generate import Keep, generate
from truthpaths.engine.model import Engine
from truthpaths.prompts import Answer, Prompt, Prompter

Row = dict[str, Any]
# Activations [site, layer, width] that decoding computed, by sample id and position.
Decoded = dict[tuple[str, int], Tensor]


def with_given_responses(prompter: Prompter, questions: Sequence[Mapping[str, Any]]) -> list[Row]:
    prompts = prompter.prompts([question["question"] for question in questions])
    answers = prompter.given_answers([question["response"] for question in questions])
    return [
        _row(prompter, question, prompt, answer)
        if prompter.fits(len(prompt.ids) + len(answer.ids))
        else _too_long(question)
        for question, prompt, answer in zip(questions, prompts, answers, strict=True)
    ]


def with_generated_responses(
    engine: Engine,
    prompter: Prompter,
    questions: Sequence[Mapping[str, Any]],
    max_new_tokens: int,
    sites: Sequence[str] = (),
    wanted_positions: Callable[[Row], Sequence[int]] = lambda row: (),
    log_probs: bool = False,
) -> tuple[list[Row], Decoded]:
    """Answer greedily, and hold on to the activations that will be wanted from each answer."""
    prompts = prompter.prompts([question["question"] for question in questions])
    rows = [_too_long(question) for question in questions]
    asked = [i for i, p in enumerate(prompts) if prompter.fits(len(p.ids) + max_new_tokens)]

    def finish(number: int, generated: list[int]) -> Sequence[int]:
        index = asked[number]
        rows[index] = _row(prompter, questions[index], prompts[index], prompter.answer(generated))
        return wanted_positions(rows[index])

    ids = [prompts[index].ids for index in asked]
    done = generate(engine, ids, max_new_tokens, prompter.stops, Keep(sites, finish, log_probs))
    for number, values in done.log_probs.items():
        rows[asked[number]]["log_probs"] = np.array(values)
    return rows, {(rows[asked[n]]["id"], at): found for (n, at), found in done.kept.items()}


def _too_long(question: Mapping[str, Any]) -> Row:
    return {"response": None, **question, "prompt_ids": None}


def _row(prompter: Prompter, question: Mapping[str, Any], prompt: Prompt, answer: Answer) -> Row:
    return {
        **question,
        "response": answer.text,
        "cut_off": answer.cut_off,
        "prompt_ids": prompt.ids,
        "answer_ids": answer.ids,
        "empty_prompt_ids": prompter.empty_prompt,
        "question_start": prompt.question_start,
        "question_offsets": prompt.question_offsets,
        "answer_offsets": answer.offsets,
    }
