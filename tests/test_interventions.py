from dataclasses import asdict, replace

import pytest

import literal
from literal import SITES, assert_close
from tiny import tiny_model
from truthpaths import interventions
from truthpaths.donors import donor_for
from truthpaths.engine.model import Engine
from truthpaths.extraction import extract
from truthpaths.sample import Sample

#         template    question                template
PROMPT = [2, 3, 4, 10, 11, 12, 13, 14, 15, 5, 6]
ANSWER = [30, 31, 32, 33]
SAMPLE = Sample("a", PROMPT, ANSWER, [2, 3, 4, 5, 6], [*range(3, 9)], [6, 7], [4], [12, 13], 14)
DONOR = Sample("b", [2, 3, 4, 20, 21, 22, 23, 5, 6], [], [], [3, 4, 5, 6], [3], [5, 6], [9], 9)
RANDOM = [3, 5, 8]  # the question's only other tokens
FROM_THE_END = {"exact_answer": -2, "before_exact_answer": -4, "last_token": -1}

# Each with the prompt and the hidden positions that it should come to, written out.
CASES = {
    "clean": (interventions.clean(SAMPLE), PROMPT, []),
    "knockout": (interventions.knockout(SAMPLE), PROMPT, [4, 6, 7]),
    "random": (interventions.random_knockout(SAMPLE, 0), PROMPT, RANDOM),
    "answer_only": (interventions.answer_only(SAMPLE), [2, 3, 4, 5, 6], []),
    "patch": (interventions.patch(SAMPLE, DONOR), [2, 3, 4, 10, 22, 23, 12, 20, 15, 5, 6], []),
    "random_patch": (
        interventions.random_patch(SAMPLE, DONOR, 0),
        [2, 3, 4, 20, 11, 22, 13, 14, 23, 5, 6],
        [],
    ),
}


@pytest.mark.parametrize("after_softmax", [False, True])
@pytest.mark.parametrize("condition", CASES)
def test_each_intervention_matches_the_literal_reference(condition, after_softmax):
    intervention, prompt, hidden = CASES[condition]
    cases = [(SAMPLE, interventions.clean(SAMPLE)), (SAMPLE, intervention)]
    found = extract(Engine(tiny_model("mistral")), cases, SITES, list(FROM_THE_END), after_softmax)
    form = {"zeroed" if after_softmax else "blocked": hidden}
    expected = literal.activations(tiny_model("mistral"), prompt + ANSWER, **form)
    assert_close(found[1], expected[list(FROM_THE_END.values())])


def test_random_tokens_are_the_questions_then_the_nearest_and_never_the_first():
    mostly_exact = replace(SAMPLE, subject_positions=[5, 6, 7, 8])
    assert interventions.random_positions(mostly_exact, 0) == [1, 2, 3, 9, 10]
    all_exact = replace(SAMPLE, subject_positions=[3, 5, 6, 7, 8])
    assert interventions.random_positions(all_exact, 0) == [1, 2, 9, 10]
    one_exact = replace(SAMPLE, subject_positions=[])
    drawn = {interventions.random_positions(one_exact, seed)[0] for seed in range(50)}
    assert drawn == {3, 5, 6, 7, 8}


def test_a_donor_has_another_subject_and_other_answers():
    def row(id_, subject, answer):
        return asdict(replace(SAMPLE, id=id_)) | {"subject": subject, "answers": [answer]}

    own = row("own", "Peru", "Lima")
    unfit = [own, row("x", "peru", "Sol"), row("y", "Ohio", "lima")]
    pool = [*unfit, row("1", "Chad", "a"), *unfit, row("2", "Mali", "b")]
    assert {donor_for(own, pool, seed).id for seed in range(30)} == {"1", "2"}
    assert donor_for(own, unfit, 0) is None
