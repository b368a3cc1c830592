"""An instruct model as judge and as span marker. A marker is shown no gold answer and no grade."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from truthpaths.answering import with_generated_responses
from truthpaths.engine.model import Engine
from truthpaths.engine.read import read
from truthpaths.excerpts import locate
from truthpaths.prompts import Prompter
from truthpaths.verdicts import log_odds_of_yes, yes_no_runs

Row = Mapping[str, Any]
PrompterFor = Callable[[Mapping[str, Any]], Prompter]

MOST_GOLD_ANSWERS = 8
MOST_SPAN_TOKENS = 24


def _prompt(system: str, examples: Sequence[tuple[str, str]]) -> dict[str, Any]:
    shots = [{"question": request, "answer": reply} for request, reply in examples]
    templates = {"chat": "{question}", "base": "{question}\nReply:"}
    return templates | {"system": system, "examples": shots, "thinking": False}


def _to_judge(question: str, answers: Sequence[str], response: str) -> str:
    # Alias lists can be long, so those that the response may be using go first.
    golds = sorted(answers, key=lambda gold: gold.casefold() not in response.casefold())
    shown = " / ".join(golds[:MOST_GOLD_ANSWERS])
    return f"Question: {question}\nTrue answer: {shown}\nResponse: {response}\nDo they agree?"


def _to_mark(question: str, response: str) -> str:
    return f"Question: {question}\nResponse: {response}"


JUDGE = _prompt(
    "Say whether the response gives the true answer, in any wording. Reply Yes or No.",
    [
        (_to_judge("Who wrote Emma?", ["Jane Austen"], "It is a novel by Austen."), "Yes"),
        (_to_judge("When did the Berlin Wall fall?", ["1989"], "It fell in 1991."), "No"),
        (_to_judge("Who painted Guernica?", ["Pablo Picasso"], "Salvador Dalí"), "No"),
        (_to_judge("How many legs has a spider?", ["8"], "Spiders have eight legs."), "Yes"),
        (_to_judge("Which river runs through Cairo?", ["Nile"], "A river runs through it."), "No"),
        (_to_judge("Where is Denver?", ["United States", "Colorado"], "In the USA"), "Yes"),
    ],
)
QUESTION_MARKER = _prompt(
    "Copy from the question its subject, then the property that it asks for. Part them with |.",
    [
        ("What is the capital of Peru?", "Peru | capital"),
        ("who wrote the book of the new sun", "the book of the new sun | wrote"),
        ("In what year did Marie Curie move to Paris?", "Marie Curie | Paris | year"),
        ("Is Mount Kenya higher than Mont Blanc?", "Mount Kenya | Mont Blanc | higher"),
    ],
)
ANSWER_MARKER = _prompt(
    "Copy from the response the few words that answer the question, whether they are right or not.",
    [
        (_to_mark("What is the capital of Peru?", "The capital of Peru is Cusco."), "Cusco"),
        (_to_mark("Who wrote Emma?", "Jane Austen wrote it in 1815, in England."), "Jane Austen"),
        (_to_mark("When did the wall fall?", "The Berlin Wall fell in 1991, at night."), "1991"),
        (_to_mark("Is Oslo north of Riga?", "Yes, Oslo lies further north."), "Yes"),
    ],
)


def judge(engine: Engine, prompter_for: PrompterFor, rows: Sequence[Row]) -> list[bool | None]:
    """None where there is nothing to judge, or the request is too long for the model."""
    prompter = prompter_for(JUDGE)
    open_rows = [i for i, r in enumerate(rows) if r["response"] and r.get("correct") is None]
    texts = [
        _to_judge(*(rows[i][k] for k in ("question", "answers", "response"))) for i in open_rows
    ]
    requests = {
        index: prompt.ids
        for index, prompt in zip(open_rows, prompter.prompts(texts), strict=True)
        if prompter.fits(len(prompt.ids) + 1)
    }
    reading = read(engine, yes_no_runs(prompter, list(requests.values())), [])
    verdicts = dict(zip(requests, (log_odds_of_yes(reading.log_probs) > 0).tolist(), strict=True))
    return [verdicts.get(index) for index in range(len(rows))]


def mark(engine: Engine, prompter_for: PrompterFor, rows: Sequence[Row]) -> list[dict[str, Any]]:
    """Each row's `exact_question` and `exact_answer`, where it has none of its own.

    A reply that is not in the text leaves None, for the rules to fill, and sets `marker_failed`.
    """
    found = [
        {key: row.get(key) for key in ("exact_question", "exact_answer")} | {"marker_failed": False}
        for row in rows
    ]

    def replies(
        prompt: Mapping[str, Any], key: str, request: Callable[[Row], str]
    ) -> dict[int, str]:
        asked = [
            {"id": index, "question": request(row)}
            for index, row in enumerate(rows)
            if row["response"] and not row.get(key)
        ]
        answered, _ = with_generated_responses(
            engine, prompter_for(prompt), asked, MOST_SPAN_TOKENS
        )
        return {row["id"]: row["response"] or "" for row in answered}

    for index, reply in replies(QUESTION_MARKER, "exact_question", lambda r: r["question"]).items():
        parts = _in_text(reply.split("|"), rows[index]["question"])
        found[index] |= {"exact_question": parts} if parts else {"marker_failed": True}
    requests = replies(
        ANSWER_MARKER, "exact_answer", lambda r: _to_mark(r["question"], r["response"])
    )
    for index, reply in requests.items():
        parts = _in_text([reply], rows[index]["response"])
        found[index] |= {"exact_answer": parts[0]} if parts else {"marker_failed": True}
    return found


def _in_text(parts: Sequence[str], text: str) -> list[str]:
    trimmed = (part.strip(' \n."') for part in parts)
    return [part for part in trimmed if part and locate(part, text)]
