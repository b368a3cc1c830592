"""Decide whether a response gives one of the gold answers."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from truthpaths.labels.choices import Option, options_in, pick
from truthpaths.labels.matching import Text, is_loose_match, is_short_form
from truthpaths.labels.phrases import is_joined, opens_sentence
from truthpaths.labels.refusals import answer_start
from truthpaths.labels.spans import answer_span
from truthpaths.labels.words import FUNCTION_WORDS, Form, Word, split_forms, split_words, word_list

_COPULAS = word_list("is are was were be called")
_BRACKETED = re.compile(r"\([^()]*\)")


def is_correct(question: str, response: str, answers: Sequence[str]) -> bool:
    """Whether the response gives one of the answers, and does more than repeat the question."""
    start = answer_start(response)
    if start is None:
        # "Unknown" is no refusal when it is the answer.
        return _keys(response) in map(_keys, answers)
    attempt = _Attempt(question, response[start:])
    return any(map(attempt.gives, _spellings(answers)))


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
        if all(form.folded in FUNCTION_WORDS or form.folded == "yes" for form in forms):
            return bool(forms) and self._gives_small_words(forms)
        gold = Text(forms)
        if gold.keys.isdisjoint(self.said.keys) and gold.run_together not in self.said.run_together:
            return False
        if option := self._option_named_by(gold):
            picked = pick(self._options, self._words)
            return picked is not None and picked.option == option
        if gold.content <= self.asked.keys:
            return self._gives_word_of_question(forms)
        return (
            self.said.holds(gold)
            or is_loose_match(gold, self.said, self.asked)
            or is_short_form(self._answer, gold, self.asked)
        )

    def _gives_small_words(self, gold: Sequence[Form]) -> bool:
        """A gold such as "no", "He" or "The Who" counts only where it is not an ordinary word."""
        words = self._words
        if [term.key for term in gold] == [form.key for form in self._answer.forms]:
            return True
        for first, stop in _occurrences(gold, words):
            last = words[stop - 1].form
            is_name = last.capitalised and last.key != "i" and not opens_sentence(words, stop - 1)
            if _stands_alone(words, first, stop) or (is_name and gold[-1].capitalised):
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
    def _words(self) -> list[Word]:
        return split_words(self.response)

    @cached_property
    def _question_words(self) -> list[Word]:
        return split_words(self.question)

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
    return words[first - 1].form.folded in _COPULAS and not is_joined(words, stop)
