"""Measure the grade and the spans against public data that people labelled.

    PYTHONPATH=scripts python benchmarks/labels.py judged_answers.parquet question_entities.parquet

The measures take predictions, one for each row, so they can score a model as well as a rule.
"""

import argparse
import re
import string
import tempfile
import time
import zlib
from collections.abc import Callable, Sequence
from itertools import groupby
from pathlib import Path

import polars as pl

from truthpaths.labels.grade import is_correct
from truthpaths.labels.refusals import is_refusal
from truthpaths.labels.spans import Span, answer_span, question_spans
from truthpaths.labels.words import FUNCTION_WORDS
from truthpaths.questions.read import read_questions

SOURCES = {"nq": "NQ", "triviaqa": "TriviaQA"}
LONG_ANSWER_WORDS = 6

# The measures count words in their own plain way, so that no change to the rules can move them.
WORD = re.compile(r"\w+")
PUNCTUATION = str.maketrans("", "", string.punctuation)


def is_held_out(question: str) -> bool:
    """Split by the question, so that all the answers to one question fall in the same half."""
    return zlib.crc32(question.encode()) % 2 == 1


def agreement(judged: pl.DataFrame, grades: Sequence[bool]) -> float:
    """The share of answers graded as people graded them."""
    verdicts = zip(grades, judged["people_say_correct"], strict=True)
    return share([grade == verdict for grade, verdict in verdicts])


def wrong_accepted(judged: pl.DataFrame, grades: Sequence[bool]) -> float:
    """The share graded correct, among the answers that people call wrong."""
    verdicts = zip(grades, judged["people_say_correct"], strict=True)
    return share([grade for grade, verdict in verdicts if not verdict])


def entity_words_marked(entities: pl.DataFrame, marks: Sequence[Sequence[Span]]) -> float:
    """The share marked, among the words of the entities that people found in the questions."""
    rows = zip(entities["question"], entities["entity_spans"].to_list(), marks, strict=True)
    return share(
        [
            overlaps(word.span(), marked)
            for question, entity_spans, marked in rows
            for word in WORD.finditer(question)
            if overlaps(word.span(), entity_spans)
        ]
    )


def all_words_marked(entities: pl.DataFrame, marks: Sequence[Sequence[Span]]) -> float:
    """The share marked, among all the words of the questions."""
    return share(
        [
            overlaps(word.span(), marked)
            for question, marked in zip(entities["question"], marks, strict=True)
            for word in WORD.finditer(question)
        ]
    )


def ends_in_gold(judged: pl.DataFrame, spans: Sequence[Span | None]) -> float:
    """The share of spans that end inside a gold answer, among the rows that `tests_span` keeps.

    A missing span is a miss.
    """
    return share(
        [
            span is not None
            and overlaps((span[1] - 1, span[1]), gold_spans(row["response"], row["answers"]))
            for row, span in zip(judged.iter_rows(named=True), spans, strict=True)
            if tests_span(row["response"], row["answers"], row["people_say_correct"])
        ]
    )


def tests_span(response: str, answers: Sequence[str], people_say_correct: bool) -> bool:
    """Whether an answer is right, holds a gold answer, and is long enough to hide it."""
    is_long = len(response.split()) >= LONG_ANSWER_WORDS
    return people_say_correct and is_long and bool(gold_spans(response, answers))


def gold_spans(response: str, answers: Sequence[str]) -> list[Span]:
    """Every place where a gold answer stands in the response as whole words, in any case."""
    lowered = response.lower()
    return [
        found.span()
        for gold in answers
        if WORD.search(gold) and gold.lower() in lowered
        for found in re.finditer(rf"(?<!\w){re.escape(gold)}(?!\w)", response, re.IGNORECASE)
    ]


def overlaps(span: Span, others: Sequence[Sequence[int]]) -> bool:
    return any(start < span[1] and span[0] < end for start, end in others)


def share(outcomes: Sequence[bool]) -> float:
    return sum(outcomes) / len(outcomes) if outcomes else float("nan")


def plain_words(text: str) -> list[str]:
    words = text.lower().translate(PUNCTUATION).split()
    return [word for word in words if word not in ("a", "an", "the")]


def holds_substring(question: str, response: str, answers: Sequence[str]) -> bool:
    said = " ".join(plain_words(response))
    return any(gold and gold in said for gold in (" ".join(plain_words(a)) for a in answers))


def holds_half_the_words(question: str, response: str, answers: Sequence[str]) -> bool:
    said = set(plain_words(response))
    golds = (set(plain_words(answer)) for answer in answers)
    return any(gold and 2 * len(gold & said) >= len(gold) for gold in golds)


def content_words(question: str) -> list[Span]:
    return [
        word.span() for word in WORD.finditer(question) if word[0].lower() not in FUNCTION_WORDS
    ]


def first_new_content_words(question: str, response: str) -> Span | None:
    old = FUNCTION_WORDS.union(WORD.findall(question.lower()))
    for is_old, run in groupby(WORD.finditer(response), lambda word: word[0].lower() in old):
        if not is_old:
            words = list(run)
            return words[0].start(), words[-1].end()
    return None


def subject_and_property(question: str) -> list[Span]:
    spans = question_spans(question)
    return spans.subject + spans.property


def print_row(
    title: str,
    rule: str,
    measure: Callable[[pl.DataFrame, list], float],
    table: pl.DataFrame,
    predictions: Sequence[object],
) -> None:
    held_out = [is_held_out(question) for question in table["question"]]
    cells = []
    for kept in ([not row for row in held_out], held_out, [True] * len(held_out)):
        chosen = [prediction for prediction, keep in zip(predictions, kept, strict=True) if keep]
        cells.append(f"{measure(table.filter(pl.Series(kept)), chosen):.1%}")
    print(f"| {title} | {rule} | {' | '.join(cells)} |")


def report_grades(judged: pl.DataFrame, source: str) -> None:
    rules = {
        "substring": holds_substring,
        "half of the gold's words": holds_half_the_words,
        "**truthpaths**": is_correct,
    }
    rows = judged.select("question", "response", "answers").rows()
    grades = {name: [rule(*row) for row in rows] for name, rule in rules.items()}
    for title, measure in (("Grade agrees", agreement), ("Wrong answers accepted", wrong_accepted)):
        for name in rules:
            print_row(f"{title}, {source}", name, measure, judged, grades[name])


def report_answer_spans(judged: pl.DataFrame, source: str) -> None:
    rules = {"first new content words": first_new_content_words, "**truthpaths**": answer_span}
    for name, rule in rules.items():
        spans = [rule(*row) for row in judged.select("question", "response").rows()]
        print_row(f"Answer span ends in the gold, {source}", name, ends_in_gold, judged, spans)


def report_question_spans(entities: pl.DataFrame) -> None:
    rules = {"content words": content_words, "**truthpaths**": subject_and_property}
    measures = {"Entity words marked": entity_words_marked, "All words marked": all_words_marked}
    for title, measure in measures.items():
        for name, rule in rules.items():
            print_row(title, name, measure, entities, list(map(rule, entities["question"])))


def report_speed(judged: pl.DataFrame, rows: int) -> None:
    """Time one process on a file of the judged answers, shuffled and repeated to fill it."""
    table = judged.select("question", "answers", "response")
    table = table.sample(fraction=1, shuffle=True, seed=0)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "answers.jsonl"
        table[[index % len(table) for index in range(rows)]].write_ndjson(path)
        wall, cpu = time.perf_counter(), time.process_time()
        questions = read_questions(path)
    for question, answers, response in questions.select(table.columns).iter_rows():
        is_refusal(response)
        is_correct(question, response, answers)
        question_spans(question)
        answer_span(question, response)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(f"Read, graded and marked {len(questions):,} rows in {wall:.1f} s ({cpu:.1f} s of CPU).")


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure the grade and the spans.")
    parser.add_argument("judged_answers", type=Path, help="answers with people's verdicts")
    parser.add_argument("question_entities", type=Path, help="questions with entity spans")
    parser.add_argument("--time", type=int, metavar="ROWS", help="instead, time this many rows")
    arguments = parser.parse_args()
    judged = pl.read_parquet(arguments.judged_answers)
    if arguments.time:
        report_speed(judged, arguments.time)
        return

    print("| Measure | Rule | Development | Held out | All |\n|---|---|---|---|---|")
    for report in (report_grades, report_answer_spans):
        for source, name in SOURCES.items():
            report(judged.filter(pl.col("source") == source), name)
    report_question_spans(pl.read_parquet(arguments.question_entities))


if __name__ == "__main__":
    main()
