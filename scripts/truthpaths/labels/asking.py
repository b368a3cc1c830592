"""Read what kind of answer a question asks for."""

from collections.abc import Sequence
from enum import Enum, auto

from truthpaths.labels.phrases import is_joined
from truthpaths.labels.words import AUXILIARIES, QUESTION_WORDS, Form, Word, word_list


class Wanted(Enum):
    PERSON = auto()
    PLACE = auto()
    DATE = auto()
    NUMBER = auto()
    CATEGORY = auto()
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
        Wanted.CATEGORY: "type kind sort genre occupation profession job sport colour color",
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
    if _is_polar(question, asking):
        return Wanted.YES_OR_NO
    if not asking:
        return _wanted_by_noun(forms)
    question_word, following = forms[asking[0]].folded, forms[asking[0] + 1 :]
    if question_word == "how":
        return Wanted.NUMBER if following and following[0].folded in _MEASURES else Wanted.ANYTHING
    return _WANTED_BY_QUESTION_WORD.get(question_word) or _wanted_by_noun(following)


def _is_polar(question: Sequence[Word], asking: Sequence[int]) -> bool:
    """Whether a verb opens the question or a clause of it: "A and B, *are* they both cities?"."""
    if any(question[index].form.folded in ("what", "how") for index in asking):
        return False
    return (
        any(
            word.form.folded in AUXILIARIES and not is_joined(question, index)
            for index, word in enumerate(question[:1] if asking else question)
        )
        and len(question) - 1 not in asking
    )


def _is_asking(question: Sequence[Word], index: int) -> bool:
    """Tell a question word from a relative one, as in "the man who" or "a film which"."""
    if index == 0 or question[index].form.folded in ("what", "how"):
        return True
    previous = question[index - 1].form
    if question[index].form.folded == "which":
        return index + 1 < len(question) and not question[index + 1].form.function
    return previous.function or index == len(question) - 1 or not is_joined(question, index)


def _wanted_by_noun(forms: Sequence[Form]) -> Wanted:
    """Go by the first run of common words: "what was Jaws's *release date* in"."""
    in_run = False
    for form in forms:
        if form.key in _WANTED_BY_NOUN and not form.capitalised:
            return _WANTED_BY_NOUN[form.key]
        if in_run and form.function and form.key != "'s":
            break
        in_run = not (form.function or form.capitalised)
    return Wanted.ANYTHING
