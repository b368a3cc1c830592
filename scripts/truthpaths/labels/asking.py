"""Read what a question asks for: a kind of answer, or a choice between two options."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from truthpaths.labels.phrases import is_joined
from truthpaths.labels.words import (
    ARTICLES,
    AUXILIARIES,
    PREPOSITIONS,
    QUESTION_WORDS,
    Form,
    Word,
    word_list,
)


class Wanted(Enum):
    PERSON = auto()
    PLACE = auto()
    DATE = auto()
    NUMBER = auto()
    YES_OR_NO = auto()
    ANYTHING = auto()


_WANTED_BY_QUESTION_WORD = {
    "who": Wanted.PERSON,
    "whom": Wanted.PERSON,
    "whose": Wanted.PERSON,
    "where": Wanted.PLACE,
    "when": Wanted.DATE,
}
_WANTED_BY_NOUN = {
    noun: wanted
    for wanted, nouns in {
        Wanted.DATE: "year date month decade century",
        Wanted.NUMBER: "number age percentage percent population",
        Wanted.PLACE: "country city town state county capital continent island",
    }.items()
    for noun in nouns.split()
}
_MEASURES = word_list("many much old long far tall high big large deep fast wide heavy")


def wanted_by(question: Sequence[Word]) -> Wanted:
    forms = [word.form for word in question]
    asking = [
        index
        for index, form in enumerate(forms)
        if form.folded in QUESTION_WORDS and _is_asking(question, index)
    ]
    if forms and forms[0].folded in AUXILIARIES and not asking:
        return Wanted.YES_OR_NO
    if not asking:
        return _wanted_by_noun(forms)
    question_word, following = forms[asking[0]].folded, forms[asking[0] + 1 :]
    if question_word == "how":
        return Wanted.NUMBER if following and following[0].folded in _MEASURES else Wanted.ANYTHING
    return _WANTED_BY_QUESTION_WORD.get(question_word) or _wanted_by_noun(following)


def _is_asking(question: Sequence[Word], index: int) -> bool:
    """Tell a question word from a relative one, as in "the man who" or "a film which"."""
    if index == 0 or question[index].form.folded in ("what", "how"):
        return True
    previous = question[index - 1].form
    if question[index].form.folded == "which":
        return index + 1 < len(question) and not question[index + 1].form.function
    return previous.function or index == len(question) - 1 or not is_joined(question, index)


def _wanted_by_noun(forms: Sequence[Form]) -> Wanted:
    """Go by the first run of content words: "what was the *release date* of"."""
    in_run = False
    for form in forms:
        if form.key in _WANTED_BY_NOUN:
            return _WANTED_BY_NOUN[form.key]
        if in_run and form.function:
            break
        in_run = not form.function
    return Wanted.ANYTHING


class Choice(NamedTuple):
    """A question's two options, each as the keys of the words that tell it from the other."""

    left: frozenset[str]
    right: frozenset[str]

    def option_of(self, form: Form) -> frozenset[str] | None:
        return next((option for option in self if form.key in option), None)

    def pick(self, response: Sequence[Word]) -> int | None:
        """The index of the first word that names an option, other than in a list of both."""
        mentions = [
            (index, option)
            for index, word in enumerate(response)
            if (option := self.option_of(word.form))
        ]
        # A run of mentions of one option is taken as a whole, by its first and last words.
        first = 0
        while first < len(mentions):
            last = _end_of_mention(mentions, first)
            if last + 1 == len(mentions) or not _lists(
                response, mentions[last][0], mentions[last + 1][0]
            ):
                return mentions[first][0]
            first = _end_of_mention(mentions, last + 1) + 1
        return None


def _end_of_mention(mentions: Sequence[tuple[int, frozenset[str]]], first: int) -> int:
    """The last mention of the same option that follows closely and brings a new word."""
    last = first
    while last + 1 < len(mentions) and last + 1 - first < len(mentions[first][1]):
        (index, option), (next_index, next_option) = mentions[last], mentions[last + 1]
        if next_option != option or next_index - index > 3:
            break
        last += 1
    return last


def _lists(response: Sequence[Word], left: int, right: int) -> bool:
    """Whether nothing but "and", "or" or a comma, and the rest of the names, parts two words."""
    between = [word.form for word in response[left + 1 : right]]
    if any(form.folded in ("and", "or", "nor") for form in between):
        return all(
            form.capitalised or (form.function and form.folded not in AUXILIARIES)
            for form in between
        )
    return all(form.capitalised or form.folded == "the" for form in between)


def choice_in(question: Sequence[Word]) -> Choice | None:
    """The options in "…, A or B?" and in "Between A and B, …"."""
    pivot = _find_pivot([word.form.folded for word in question])
    if pivot is None:
        return None
    left, right = _option(question, pivot, step=-1), _option(question, pivot, step=1)
    if not left or not right or not _offers_choice(question, left[-1], right[-1]):
        return None
    left_keys, right_keys = (
        {question[index].form.key for index in side if not question[index].form.function}
        or {question[index].form.key for index in side}
        for side in (left, right)
    )
    # "First" does not name "First for Women" in "Which was started first, …".
    elsewhere = {
        word.form.key
        for index, word in enumerate(question)
        if index not in left and index not in right
    }
    left_own, right_own = left_keys - right_keys, right_keys - left_keys
    if not left_own or not right_own:
        return None
    return Choice(
        frozenset(left_own - elsewhere or left_own), frozenset(right_own - elsewhere or right_own)
    )


def _find_pivot(words: list[str]) -> int | None:
    if "or" in words:
        return len(words) - 1 - words[::-1].index("or")
    if "and" not in words:
        return None
    pivot = words.index("and")
    opening = f" {' '.join(words[:pivot])} "
    compares = opening.startswith((" between ", " of ")) or " out of " in opening
    return pivot if compares else None


def _offers_choice(question: Sequence[Word], first: int, last: int) -> bool:
    """Tell options from the "or" of "What propels a barge or punt?", by where the pair stands."""
    opening = question[0].form.folded
    if opening in AUXILIARIES or opening in ("between", "of", "out"):
        return True
    while first > 1 and question[first - 1].form.folded in ARTICLES:
        first -= 1
    before = [word.form.folded for word in question[max(first - 2, 0) : first]]
    if before in (["out", "of"], ["which", "of"]):
        return True
    are_names = question[last].form.capitalised or question[last].form.number
    if not is_joined(question, first):
        return are_names or last == len(question) - 1
    closes = not is_joined(question, last + 1)
    return closes and are_names and before[-1] not in PREPOSITIONS


def _option(question: Sequence[Word], pivot: int, step: int) -> range:
    """The words on one side of the pivot: a name if one stands there, else a plain term."""
    side = range(pivot + step, len(question) if step > 0 else 0, step)
    taken = 0
    is_name = None
    for count, index in enumerate(side, start=1):
        form = question[index].form
        if taken and not is_joined(question, max(index, index - step)):
            break
        if form.function and not form.capitalised:
            if taken and not is_name:
                break
            continue
        if is_name is None:
            is_name = form.capitalised
        if is_name and not (form.capitalised or form.number):
            break
        taken = count
    return side[:taken]
