import re
from pathlib import Path

import pytest

import make_question_sets
from truthpaths.questions.catalog import BUILT_IN
from truthpaths.questions.read import read_questions

FOLDER = Path(__file__).parents[2] / "resources" / "questions"
SIZES = {"cities": 1000, "facts": 760}


@pytest.mark.parametrize("name", BUILT_IN)
def test_questions_are_distinct_and_name_their_subject_but_not_their_answer(name):
    questions = read_questions(FOLDER / f"{name}.csv")
    assert questions.height == questions["question"].n_unique() == SIZES[name]
    for row in questions.iter_rows(named=True):
        assert row["subject"] in row["question"]
        assert row["relation"]
        for answer in row["answers"]:
            assert not re.search(rf"\b{re.escape(answer)}\b", row["question"], re.IGNORECASE)


def test_facts_are_right():
    answers = dict(read_questions(FOLDER / "facts.csv").select("question", "answers").rows())
    assert "Lima" in answers["What is the capital of Peru?"]
    assert answers["What is the chemical symbol of sodium?"] == ["Na"]
    assert answers["What is the atomic number of carbon?"] == ["6"]


def test_the_script_makes_the_shipped_files(tmp_path, monkeypatch):
    monkeypatch.setattr(make_question_sets, "FOLDER", tmp_path)
    make_question_sets.main()
    for name in BUILT_IN:
        assert (tmp_path / f"{name}.csv").read_bytes() == (FOLDER / f"{name}.csv").read_bytes()
