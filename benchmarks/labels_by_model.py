"""Measure a model as judge and marker, beside the rules, on a seeded draw of labels.py's files.

PYTHONPATH=scripts python benchmarks/labels_by_model.py MODEL judged.parquet entities.parquet
"""

import argparse
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

import labels
from truthpaths import models
from truthpaths.engine.load import load_engine
from truthpaths.excerpts import locate
from truthpaths.labels import by_model
from truthpaths.labels.grade import is_correct
from truthpaths.labels.spans import answer_span
from truthpaths.prompts import Prompter


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a hub id")
    parser.add_argument("judged_answers", type=Path)
    parser.add_argument("question_entities", type=Path)
    parser.add_argument("--rows", type=int, nargs=3, default=[200, 50, 50], help="for each measure")
    options = parser.parse_args()
    entry = {"id": options.model, "revision": None, "local": False, "trust_remote_code": False}
    folder = models.fetched(models.pin(entry))
    engine, prompter_for = load_engine(folder), partial(Prompter, folder)
    judged, entities = (
        pl.read_parquet(path).sample(fraction=1, shuffle=True, seed=0)
        for path in (options.judged_answers, options.question_entities)
    )

    graded = judged.head(options.rows[0])
    verdicts = by_model.judge(engine, prompter_for, graded.to_dicts())
    by_rule = [is_correct(*row) for row in graded.select("question", "response", "answers").rows()]
    for name, grades in (("model", list(map(bool, verdicts))), ("rules", by_rule)):
        agrees, accepted = labels.agreement(graded, grades), labels.wrong_accepted(graded, grades)
        print(f"{name}: agrees {agrees:.1%}, wrong answers accepted {accepted:.1%}", flush=True)

    columns = judged.select("response", "answers", "people_say_correct").rows()
    spanned = judged.filter([labels.tests_span(*row) for row in columns]).head(options.rows[1])
    rows: list[dict[str, Any]] = [row | {"exact_question": ["given"]} for row in spanned.to_dicts()]
    marked = [found["exact_answer"] for found in by_model.mark(engine, prompter_for, rows)]
    ruled = [answer_span(row["question"], row["response"]) for row in rows]
    spans = [
        locate(t, row["response"]) if t else s
        for t, row, s in zip(marked, rows, ruled, strict=True)
    ]
    print(f"answer spans that were not in the text: {marked.count(None)} of {len(rows)}")
    for name, each in (("model", spans), ("rules", ruled)):
        print(f"{name}: span ends in the gold {labels.ends_in_gold(spanned, each):.1%}", flush=True)

    asked = entities.head(options.rows[2])
    rows = [
        {"question": q, "response": "given", "exact_answer": "given"} for q in asked["question"]
    ]
    marked = [found["exact_question"] for found in by_model.mark(engine, prompter_for, rows)]
    by_rules = list(map(labels.subject_and_property, asked["question"]))
    by_marker = [
        [span for part in parts if (span := locate(part, question))] if parts else fallback
        for parts, question, fallback in zip(marked, asked["question"], by_rules, strict=True)
    ]
    print(f"question spans that were not in the text: {marked.count(None)} of {len(rows)}")
    for name, marks in (("model", by_marker), ("rules", by_rules)):
        found, cost = (
            labels.entity_words_marked(asked, marks),
            labels.all_words_marked(asked, marks),
        )
        print(f"{name}: entity words marked {found:.1%}, all words marked {cost:.1%}")


if __name__ == "__main__":
    main()
