"""Match a gold answer against a response, allowing for other ways to write the same thing."""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate

from truthpaths.labels.terms import to_terms
from truthpaths.labels.words import PREPOSITIONS, Form


class Text:
    """A question, response or gold answer, as terms that can be compared."""

    def __init__(self, forms: Sequence[Form]) -> None:
        self.forms = forms
        self.terms = to_terms(forms)
        keys = [term.key for term in self.terms]
        self.keys = set(keys)
        self.run_together = "".join(keys)

    @cached_property
    def content_terms(self) -> list[Form]:
        return [
            term
            for term in self.terms
            if not term.function or (term.capitalised and term.folded not in PREPOSITIONS)
        ]

    @cached_property
    def content(self) -> set[str]:
        return {term.key for term in self.content_terms}

    @cached_property
    def _boundaries(self) -> dict[int, int]:
        offsets = accumulate((len(term.key) for term in self.terms), initial=0)
        return {offset: index for index, offset in enumerate(offsets)}

    def holds(self, gold: "Text") -> bool:
        """Whether the gold stands here as whole words, however spaced: "MC Hammer", "McHammer"."""
        start = -1
        while (start := self.run_together.find(gold.run_together, start + 1)) >= 0:
            first = self._boundaries.get(start)
            stop = self._boundaries.get(start + len(gold.run_together))
            if first is None or stop is None:
                continue
            if _numbers(self.terms[first:stop]) == _numbers(gold.terms):
                return True
        return False


def _numbers(terms: Sequence[Form]) -> list[str]:
    return [term.key for term in terms if term.number]


def is_loose_match(gold: Text, said: Text, asked: Text) -> bool:
    """Whether the gold's words stand close together, in any order and with others between."""
    needed = gold.content - asked.keys
    if not needed <= said.keys:
        return False
    width = len(gold.terms) + 2
    last_seen: dict[str, int] = {}
    for index, term in enumerate(said.terms):
        if term.key in needed:
            last_seen[term.key] = index
            if len(last_seen) == len(needed) and index - min(last_seen.values()) < width:
                return True
    return False


def is_short_form(answer: Text, gold: Text, asked: Text) -> bool:
    given = answer.content - asked.keys
    return bool(given) and given <= gold.keys
