"""Match a gold answer against a response, allowing for other ways to write the same thing."""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, groupby

from truthpaths.labels.asking import Wanted
from truthpaths.labels.terms import to_terms
from truthpaths.labels.words import COPULAS, PREPOSITIONS, Form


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
            found = self.terms[first:stop]
            is_filler = all(term.function and not term.capitalised for term in found)
            if _numbers(found) == _numbers(gold.terms) and not is_filler:
                return True
        return False


def _numbers(terms: Sequence[Form]) -> list[str]:
    return [term.key for term in terms if term.number]


def is_loose_match(gold: Text, said: Text, asked: Text) -> bool:
    """Whether the gold's words stand close together, in any order and with others between.

    Common words that the question has may be left out. A name must be written as a name, and on
    one side of "is": neither "the city of Mexico" nor "Mexico is a City" gives "Mexico City".
    """
    terms = gold.content_terms
    needed = {term.key for term in terms if term.capitalised or term.key not in asked.keys}
    if not needed <= said.keys or any(term.unspaced for term in terms):
        return False
    capitals = [term.capitalised for term in terms]
    has_name, is_name = any(capitals), all(capitals)
    width = len(gold.terms) + 2
    last_seen: dict[str, int] = {}
    for index, term in enumerate(said.terms):
        if has_name and term.folded in COPULAS:
            last_seen.clear()
        elif term.key in needed and (term.capitalised or not is_name):
            last_seen[term.key] = index
            if len(last_seen) == len(needed) and index - min(last_seen.values()) < width:
                return True
    return False


def is_short_form(answer: Text, gold: Text, asked: Text, wanted: Wanted, cut_off: bool) -> bool:
    """Whether an exact answer is a part of the gold that keeps the key words of a phrase in it."""
    given = answer.content - asked.keys
    if not given or not given <= gold.keys:
        return False
    for is_function, phrase in groupby(gold.terms, lambda term: term.function):
        new = [term for term in phrase if term.key not in asked.keys]
        if is_function or given.isdisjoint(term.key for term in new):
            continue
        if len(given) > 1 and not new[-1].unspaced:
            return True
        if _key_words(new, wanted, cut_off) <= given:
            return True
    return False


def _key_words(phrase: Sequence[Form], wanted: Wanted, cut_off: bool) -> set[str]:
    """The words that tell a phrase from others like it, where not just any will do."""
    last = phrase[-1]
    if last.unspaced or (wanted is Wanted.PLACE and last.capitalised):
        # "Africa" is not "South Africa".
        return {term.key for term in phrase if term.capitalised or term.unspaced}
    if numbers := _numbers(phrase):
        return {numbers[-1]}  # 8 May *1945*
    if wanted is Wanted.CATEGORY:
        return {phrase[0].key}  # *rock* music
    return {last.key} if cut_off else set()  # Steven *Spielberg*
