import inspect
import os
import random
import subprocess
import sys
from itertools import pairwise

import pytest

from truthpaths.labels.grade import is_correct
from truthpaths.labels.spans import answer_span, question_spans

CAPITAL = "What is the capital of Peru?"
BIRTH = "In what city was Marie Curie born?"
DIRECTOR = "Who was the director of Come as You Are?"


def marked(question, subject=None, relation=None):
    spans = question_spans(question, subject, relation)
    return tuple([question[start:end] for start, end in part] for part in spans)


@pytest.mark.parametrize(
    ("question", "subject", "relation", "expected"),
    [
        (CAPITAL, "Peru", "capital", (["Peru"], ["capital"])),
        (BIRTH, "Marie Curie", "place of birth", (["Marie Curie"], ["city", "born"])),
        ("What is Nan the capital of?", "Nan", "capital of", (["Nan"], ["capital of"])),
        ("Who is the author of Who?", "Who", "author", (["Who"], ["author"])),
        ("What genre is Help!?", "Help!", "genre", (["Help!"], ["genre"])),
        ("Where is Bogota located?", "Bogotá", None, (["Bogota"], ["located"])),
        (CAPITAL, "Chile", "seat", (["Peru"], ["capital"])),
    ],
)
def test_the_datas_subject_and_relation_are_used_where_they_occur(
    question, subject, relation, expected
):
    assert marked(question, subject, relation) == expected


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        (CAPITAL, (["Peru"], ["capital"])),
        ("Who wrote The Last of the Mohicans?", (["The Last of the Mohicans"], ["wrote"])),
        ("who wrote hey jude", (["hey jude"], ["wrote"])),
        ("when did the cold war end", (["cold war"], ["end"])),
        ("What is the capital of Côte d'Ivoire?", (["Côte d'Ivoire"], ["capital"])),
        ("日本の首都はどこですか？", (["日本"], ["首都"])),
        ("What is it?", ([], [])),
        ("???", ([], [])),
    ],
)
def test_subject_and_property_are_guessed_otherwise(question, expected):
    assert marked(question) == expected


@pytest.mark.parametrize(
    ("question", "response", "expected"),
    [
        (CAPITAL, "Lima", "Lima"),
        (CAPITAL, "Sure! The capital of Peru is **Lima**.", "Lima"),
        (CAPITAL, "Short answer: Lima", "Lima"),
        (CAPITAL, "1. Lima\n2. Cusco", "Lima"),
        (CAPITAL, "Peru is a country in South America. Its capital is Lima.", "Lima"),
        (CAPITAL, "The capital of Peru is the city of Cusco, which is located in", "Cusco"),
        (CAPITAL, "I'm not sure, but I think it is Lima.", "Lima"),
        (BIRTH, "Marie Curie was born on November 7, 1867, in Warsaw, Poland.", "Warsaw"),
        ("When was Curie born?", "She was born in Warsaw on 7 November 1867.", "7 November 1867"),
        (DIRECTOR, "The director of Come as You Are is Geoffrey Enthoven.", "Geoffrey Enthoven"),
        ("What is Chopin's occupation?", "Chopin was a renowned Polish composer.", "composer"),
        ("What is 7 times 8?", "7 x 8 = 56", "56"),
        ("What is the capital of Monaco?", "Monaco's capital is Monaco.", "Monaco"),
        ("What is the currency of Korea?", "The currency of Korea is won.", "won"),
        ("Is Lima in Peru?", "Yes, it is in South America.", "Yes"),
        ("Is Lima in Peru or Chile?", "Lima is in Chile.", "Chile"),
        ("Какая столица России?", "Столица России — Москва.", "Москва"),
        ("日本の首都はどこですか？", "日本の首都は京都です。", "京都"),
        ("भारत की राजधानी क्या है?", "भारत की राजधानी नई दिल्ली है।", "नई दिल्ली"),
    ],
)
def test_the_answer_span(question, response, expected):
    start, end = answer_span(question, response)
    assert response[start:end] == expected


@pytest.mark.parametrize(
    "response", ["", "...", "I don't know.", CAPITAL, "The capital of Peru is", "The answer is"]
)
def test_no_answer_has_no_span(response):
    assert answer_span(CAPITAL, response) is None


def test_changing_the_gold_answers_moves_no_span():
    response = "It is Cusco. Lima is larger."
    seen = set()
    for gold in ("Cusco", "Lima", "Quito"):
        grade = is_correct(CAPITAL, response, [gold])
        seen.add((grade, answer_span(CAPITAL, response), str(marked(CAPITAL))))
    assert {grade for grade, *_ in seen} == {True, False}
    assert len({tuple(spans) for _, *spans in seen}) == 1


def test_the_spans_cannot_see_the_gold_answers_or_the_grade():
    assert list(inspect.signature(answer_span).parameters) == ["question", "response"]
    assert list(inspect.signature(question_spans).parameters) == ["question", "subject", "relation"]
    code = "import sys, truthpaths.labels.spans; sys.exit('truthpaths.labels.grade' in sys.modules)"
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run([sys.executable, "-c", code], env=environment, check=True)


def test_any_text_gives_spans_in_bounds_and_apart():
    pieces = "Is|the|or|Between|not|No|,|.|?|\n|\"|**|(|Lima|1945|May|東|の|l'|İ|'s|-|½|\u0301|who"
    rng = random.Random(0)

    def text(longest):
        chosen = rng.choices(pieces.split("|"), k=rng.randint(0, longest))
        return "".join(piece + rng.choice(["", " ", " "]) for piece in chosen)

    for _ in range(2000):
        question, response = text(8), text(8)
        is_correct(question, response, [text(2)])
        if span := answer_span(question, response):
            assert 0 <= span[0] < span[1] <= len(response)
        spans = question_spans(question, text(1), text(1))
        edges = [edge for span in sorted(spans.subject + spans.property) for edge in span]
        assert all(left <= right for left, right in pairwise([0, *edges, len(question)]))
