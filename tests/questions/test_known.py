"""The four known data sets, on made-up rows in their layouts, with the traps that each holds."""

import csv
import json
import re

import polars as pl
import pytest

from truthpaths.errors import InputError
from truthpaths.questions.catalog import KNOWN
from truthpaths.questions.read import SCHEMA, read_questions


def read_popqa(folder, *rows):
    path = folder / "test.tsv"
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        writer.writerow(["id", "subj", "prop", "obj", "s_pop", "question", "possible_answers"])
        for id_, (subject, answers) in enumerate(rows, 40):
            question = f"Who wrote {subject}?"
            writer.writerow([id_, subject, "author", "x", 120, question, json.dumps(answers)])
    return read_questions(path, known="popqa")


def read_parquet(folder, name, *rows):
    pl.DataFrame(rows).write_parquet(folder / "validation.parquet")
    return read_questions(folder / "validation.parquet", known=name)


def test_popqa_lists_are_json_inside_quoted_tsv(tmp_path):
    answers = ['Ann "Red" Lee', "Lee, Ann", "Zoë Lee"]
    assert read_popqa(tmp_path, ('"Tides"', answers)).to_dicts() == [
        dict.fromkeys(SCHEMA)
        | {"id": "40", "question": 'Who wrote "Tides"?', "answers": answers}
        | {"subject": '"Tides"', "relation": "author", "popularity": 120}
    ]


def test_popqa_subjects_that_look_missing_are_text(tmp_path):
    subjects = ["Nan", "NaN", "NA", "null", "1984"]
    questions = read_popqa(tmp_path, *((subject, ["Ann"]) for subject in subjects))
    assert questions["subject"].to_list() == subjects


def test_popqa_keeps_a_question_that_recurs_with_other_answers(tmp_path):
    questions = read_popqa(tmp_path, ("Home", ["Ann"]), ("Home", ["Bo"]))
    assert questions.select("id", "answers").rows() == [("40", ["Ann"]), ("41", ["Bo"])]


def test_triviaqa_is_a_split_with_answers_and_no_repeats():
    assert KNOWN["triviaqa"].file.startswith("unfiltered.nocontext/validation")


def test_triviaqa_puts_the_answer_before_its_noisy_aliases(tmp_path):
    answers = [
        {"value": "Lima", "aliases": ["LIM", "", "Lima", " LIM "]},
        {"value": "Quito", "aliases": ["UIO"]},
    ]
    rows = [{"question_id": a["value"], "question": "Which city?", "answer": a} for a in answers]
    assert read_parquet(tmp_path, "triviaqa", *rows).select("id", "answers").rows() == [
        ("Lima", ["Lima", "LIM"]),
        ("Quito", ["Quito", "UIO"]),
    ]


def test_triviaqa_with_repeated_questions_is_refused(tmp_path):
    row = {"question_id": "q1", "question": "Which?", "answer": {"value": "A", "aliases": ["a"]}}
    with pytest.raises(InputError, match="row 2: the id 'q1' is also that of row 1"):
        read_parquet(tmp_path, "triviaqa", row, row)


def test_hotpotqa_keeps_yes_no_and_comparison_questions(tmp_path):
    answers = ["yes", "no", "Lima", '["Live", Again]']
    rows = [{"id": a, "question": "Is Lima or Quito larger?", "answer": a} for a in answers]
    questions = read_parquet(tmp_path, "hotpotqa", *rows)
    assert questions["answers"].to_list() == [[answer] for answer in answers]


def test_nq_questions_stay_as_typed_and_answers_get_plain_spaces(tmp_path):
    row = {"question": "when did the bridge open", "answer": ["4\u00a0May\u00a01990"]}
    assert read_parquet(tmp_path, "nq", row).select("id", "question", "answers").rows() == [
        ("1", "when did the bridge open", ["4 May 1990"])
    ]


def test_nq_keeps_a_gold_of_punctuation_and_has_no_empty_gold(tmp_path):
    row = {"question": "what is o in morse code", "answer": ["---", "\u00a0"]}
    assert read_parquet(tmp_path, "nq", row)["answers"].to_list() == [["---"]]


@pytest.mark.parametrize("name", KNOWN)
def test_a_file_in_another_layout_is_refused(tmp_path, name):
    with pytest.raises(InputError, match=f"Replace it with .* from {KNOWN[name].repo}"):
        read_parquet(tmp_path, name, {"question": "Which?"})


def test_a_known_set_takes_no_columns(tmp_path):
    with pytest.raises(InputError, match="fixed layout"):
        read_questions(tmp_path / "test.tsv", known="popqa", columns={"answers": "obj"})


@pytest.mark.parametrize("name", KNOWN)
def test_revisions_are_commits(name):
    assert re.fullmatch("[0-9a-f]{40}", KNOWN[name].revision)
