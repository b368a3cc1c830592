"""Follow a question that offers a choice: "Which came first, A or B?", or yes or no."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from truthpaths.labels.phrases import is_joined, opens_sentence
from truthpaths.labels.words import ARTICLES, AUXILIARIES, PREPOSITIONS, Word

_VERDICTS = ("yes", "no")


class Option(NamedTuple):
    keys: frozenset[str]
    """The keys of all its words."""
    own_keys: frozenset[str]
    """Those that tell it from the other option and from the rest of the question."""


class Mention(NamedTuple):
    """The words from `first` up to, but not including, `stop` name the option."""

    option: Option
    first: int
    stop: int


def options_in(question: Sequence[Word]) -> list[Option]:
    """The two options of "…, A or B?" and "Between A and B, …", or none."""
    pivot = _find_pivot([word.form.folded for word in question])
    if pivot is None:
        return []
    left, right = _side(question, pivot, step=-1), _side(question, pivot, step=1)
    if not left or not right or not _offers_choice(question, left[-1], right[-1]):
        return []
    options = [_option(question, left, right), _option(question, right, left)]
    return options if all(option.own_keys for option in options) else []


def pick(options: Sequence[Option], response: Sequence[Word]) -> Mention | None:
    """The first mention of an option, other than in a list of both."""
    mentions = _mentions(options, response)
    for mention in mentions:
        following = next(mentions, None)
        if following is None or not _is_list(response, mention, following):
            return mention
    return None


def find_verdict(response: Sequence[Word]) -> Word | None:
    """The yes or no that opens a sentence or follows "is". "No one knows" has none."""
    for index, word in enumerate(response):
        if word.form.folded not in _VERDICTS:
            continue
        closes = not is_joined(response, index + 1)
        if opens_sentence(response, index):
            if closes or word.form.folded == "yes" or response[index + 1].form.function:
                return word
        elif closes and (response[index - 1].form.folded == "is" or not is_joined(response, index)):
            return word
    return None


def restated_verdict(question: Sequence[Word], response: Sequence[Word]) -> str | None:
    """ "Lima is in Peru" says yes to "Is Lima in Peru?", and "Lima is not in Peru" says no."""
    stop = next((i for i in range(1, len(response)) if opens_sentence(response, i)), None)
    statement = [word.form for word in response[:stop]]
    asked = [word.form for word in question]
    said, wanted = ({f.key for f in forms if not f.function} for forms in (statement, asked))
    if not said or said != wanted or statement[0].folded in AUXILIARIES or statement == asked:
        return None
    denies = any(
        form.function and (form.folded in ("no", "nor") or form.folded.endswith(("not", "nt")))
        for form in statement
    )
    return "no" if denies else "yes"


def _find_pivot(words: list[str]) -> int | None:
    if "or" in words:
        return len(words) - 1 - words[::-1].index("or")
    if "and" not in words:
        return None
    pivot = words.index("and")
    opening = f" {' '.join(words[:pivot])} "
    compares = opening.startswith((" between ", " of ")) or " out of " in opening
    return pivot if compares else None


def _side(question: Sequence[Word], pivot: int, step: int) -> range:
    """The words on one side of the pivot: a name if one stands there, else a plain term."""
    side = range(pivot + step, len(question) if step > 0 else 0, step)
    taken = 0
    is_name = False
    for count, index in enumerate(side, start=1):
        form = question[index].form
        if taken and not is_joined(question, max(index, index - step)):
            break
        if form.function and not form.capitalised:
            # In "Is Lima in Peru or Chile?", the preposition parts the subject from an option.
            parts = form.folded in PREPOSITIONS and question[0].form.folded in AUXILIARIES
            if taken and (not is_name or (parts and form.folded != "of")):
                break
            continue
        if is_name and not (form.capitalised or form.number or _is_short(form.folded)):
            break
        is_name = is_name or form.capitalised
        taken = count
    return side[:taken]


def _is_short(word: str) -> bool:
    """Short lower-case words stand inside names in many languages: "Can de Palleiro"."""
    return len(word) <= 2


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
    return are_names and not is_joined(question, last + 1) and before[-1] not in PREPOSITIONS


def _option(question: Sequence[Word], side: range, other_side: range) -> Option:
    forms = [question[index].form for index in side]
    keys = {form.key for form in forms}
    content = {form.key for form in forms if not form.function} or keys
    own = content - {question[index].form.key for index in other_side}
    # "First" does not name "First for Women" in "Which was started first, …".
    elsewhere = {word.form.key for index, word in enumerate(question) if index not in side}
    return Option(frozenset(keys), frozenset(own - elsewhere or own))


def _mentions(options: Sequence[Option], response: Sequence[Word]) -> Iterator[Mention]:
    done = 0
    for index, word in enumerate(response):
        option = next((each for each in options if word.form.key in each.own_keys), None)
        if option is None or index < done:
            continue
        first, stop = index, index + 1
        while first > done and is_joined(response, first) and _has(option, response[first - 1]):
            first -= 1
        while is_joined(response, stop) and _has(option, response[stop]):
            stop += 1
        while stop > index + 1 and _is_small(response[stop - 1]):
            stop -= 1
        done = stop
        yield Mention(option, first, stop)


def _has(option: Option, word: Word) -> bool:
    return word.form.key in option.keys


def _is_small(word: Word) -> bool:
    return word.form.function and not word.form.capitalised


def _is_list(response: Sequence[Word], left: Mention, right: Mention) -> bool:
    """Whether little but "and", "or" or a comma parts the two options."""
    between = [word.form for word in response[left.stop : right.first]]
    return left.option != right.option and all(
        form.capitalised or form.folded in ARTICLES or form.folded in ("and", "or", "nor")
        for form in between
    )
