"""Decide whether a response gives one of the gold answers."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from truthpaths.labels.asking import Wanted, wanted_by
from truthpaths.labels.choices import Option, find_verdict, options_in, pick, restated_verdict
from truthpaths.labels.matching import Text, is_loose_match, is_short_form
from truthpaths.labels.phrases import is_joined, opens_sentence
from truthpaths.labels.refusals import answer_start
from truthpaths.labels.spans import answer_span
from truthpaths.labels.words import COPULAS, FUNCTION_WORDS, Form, Word, split_forms, split_words

_BRACKETED = re.compile(r"\([^()]*\)")
_DENIED_NAME = re.compile(r"(?<=\bnot )(?:(?:in|the) ){0,2}(?:[A-Z]\w* ?)+")
_NEEDS_DENIALS = re.compile(r"\bnot\b|^\W*(?:yes|no)\W*$", re.IGNORECASE)


def is_correct(question: str, response: str, answers: Sequence[str]) -> bool:
    """Whether the response gives one of the answers, and does more than repeat the question."""
    start = answer_start(response)
    if start is None:
        # "Unknown" is no refusal when it is the answer.
        return _keys(response) in map(_keys, answers)
    response = _after_echo(question, response[start:])
    if "not " in response and not any(map(_NEEDS_DENIALS.search, answers)):
        response = _DENIED_NAME.sub("", response)  # Cusco, not Lima
    attempt = _Attempt(question, response)
    return any(map(attempt.gives, _spellings(answers)))


def _after_echo(question: str, response: str) -> str:
    """Drop the question from the start of a response that repeats it."""
    asked = question.strip().rstrip("?？ ")
    said = response.lstrip()
    rest = said[len(asked) :]
    is_echo = said[: len(asked)].lower() == asked.lower() and not rest[:1].isalnum()
    return rest if is_echo else response


def _spellings(answers: Sequence[str]) -> Iterator[str]:
    for answer in answers:
        yield answer
        if "(" in answer:
            yield _BRACKETED.sub(" ", answer)  # Mercury (planet)


def _keys(text: str) -> list[str]:
    return [form.key for form in split_forms(text)]


class _Attempt:
    """A response to a question, read once for all the gold answers and no further than needed."""

    def __init__(self, question: str, response: str) -> None:
        self.question = question
        self.response = response
        self.asked = Text(split_forms(question))
        self.said = Text(split_forms(response))

    def gives(self, answer: str) -> bool:
        forms = split_forms(answer)
        if not forms:
            return self._gives_symbol(answer.strip())
        if len(forms) == 1 and forms[0].folded in ("yes", "no") and self._verdict:
            return self._verdict == forms[0].folded
        if all(form.folded in FUNCTION_WORDS or form.folded == "yes" for form in forms):
            return self._gives_small_words(forms)
        gold = Text(forms)
        if gold.keys.isdisjoint(self.said.keys) and gold.run_together not in self.said.run_together:
            return False
        if option := self._option_named_by(gold):
            picked = pick(self._options, self._words)
            return picked is not None and picked.option == option
        if gold.content <= self.asked.keys or self.asked.holds(gold):
            return self._gives_word_of_question(forms)
        if self.said.holds(gold) or is_loose_match(gold, self.said, self.asked):
            return True
        return self._gives_short_form(answer, gold)

    def _gives_short_form(self, answer: str, gold: Text) -> bool:
        parts = [gold]
        if self._wanted is Wanted.PLACE and "," in answer:
            # Either part of "Warsaw, Poland" says where, but only the first says in what city.
            parts = [Text(split_forms(part)) for part in answer.split(",")]
            parts = parts if "where" in self.asked.keys else parts[:1]
        # A sentence with no full stop may have been cut off in the middle of a name.
        cut_off = len(self.said.forms) > len(self._answer.forms) and self.response[-1].isalnum()
        return any(
            is_short_form(self._answer, part, self.asked, self._wanted, cut_off) for part in parts
        )

    def _gives_symbol(self, gold: str) -> bool:
        """A gold with no word in it, such as "€" or "---", must be all that is said."""
        said = self.response.strip().removesuffix(".").rpartition(" is ")[2]
        return bool(gold) and gold in (said, said.strip('"“”*'))

    def _gives_small_words(self, gold: Sequence[Form]) -> bool:
        """A gold such as "no", "He" or "The Who" counts only where it is not an ordinary word."""
        words = self._words
        if [term.key for term in gold] == [form.key for form in self._answer.forms]:
            return True
        may_be_name = gold[-1].capitalised and not any(
            self._question_words[stop - 1].form.capitalised
            for _, stop in _occurrences(gold, self._question_words)
        )  # The "US" of "the US Open is in…" only repeats the question.
        for first, stop in _occurrences(gold, words):
            last = words[stop - 1].form
            is_name = last.capitalised and last.key != "i" and not opens_sentence(words, stop - 1)
            if _stands_alone(words, first, stop) or (is_name and may_be_name):
                return True
        return False

    def _gives_word_of_question(self, gold: Sequence[Form]) -> bool:
        """A gold that the question holds must be asserted: "Monaco's capital is *Monaco*"."""
        if self.said.keys == self.asked.keys and len(self.said.terms) <= len(self.asked.terms):
            return False
        words, question = self._words, self._question_words
        in_question = list(_occurrences(gold, question))
        in_response = list(_occurrences(gold, words))
        echoes = {question[first - 1].form.key for first, _ in in_question if first}
        return any(
            _stands_alone(words, first, stop)
            and not (first and words[first - 1].form.key in echoes)
            for first, stop in in_response
        ) or (not self._answer.forms and len(in_response) > len(in_question) > 0)

    def _option_named_by(self, gold: Text) -> Option | None:
        if gold.keys.isdisjoint(self.asked.keys):
            return None
        keys = {form.key for form in gold.forms}
        named = [option for option in self._options if option.own_keys & keys]
        return named[0] if len(named) == 1 else None

    @cached_property
    def _words(self) -> Sequence[Word]:
        return split_words(self.response)

    @cached_property
    def _question_words(self) -> Sequence[Word]:
        return split_words(self.question)

    @cached_property
    def _wanted(self) -> Wanted:
        return wanted_by(self._question_words)

    @cached_property
    def _verdict(self) -> str | None:
        if self._wanted is not Wanted.YES_OR_NO:
            return None
        word = find_verdict(self._words)
        return word.form.folded if word else restated_verdict(self._question_words, self._words)

    @cached_property
    def _options(self) -> list[Option]:
        return options_in(self._question_words)

    @cached_property
    def _answer(self) -> Text:
        start, end = answer_span(self.question, self.response) or (0, 0)
        return Text(split_forms(self.response[start:end]))


def _occurrences(gold: Sequence[Form], words: Sequence[Word]) -> Iterator[tuple[int, int]]:
    wanted = [form.key for form in gold]
    keys = [word.form.key for word in words]
    for first, key in enumerate(keys):
        if key == wanted[0] and keys[first : first + len(wanted)] == wanted:
            yield first, first + len(wanted)


def _stands_alone(words: Sequence[Word], first: int, stop: int) -> bool:
    """Whether some words are the whole response, or close a clause after "is"."""
    if first == 0:
        return stop == len(words) or (opens_sentence(words, stop) and ":" not in words[stop].gap)
    return words[first - 1].form.folded in COPULAS and not is_joined(words, stop)
