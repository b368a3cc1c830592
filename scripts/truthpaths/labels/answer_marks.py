"""Mark the entity in a response that answers the question."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, islice, pairwise

from truthpaths.labels.asking import Wanted, wanted_by
from truthpaths.labels.choices import find_verdict, options_in, pick
from truthpaths.labels.phrases import (
    Kind,
    Phrase,
    find_phrases,
    is_joined,
    opens_sentence,
    quotations,
)
from truthpaths.labels.refusals import answer_start
from truthpaths.labels.words import (
    ARTICLES,
    AUXILIARIES,
    COPULAS,
    PREPOSITIONS,
    Form,
    Span,
    Word,
    span_of,
    split_words,
    word_list,
    words_within,
)

# A candidate scores by how its kind fits the question, by its context, and by how early it comes.
_FIT: dict[Wanted, dict[Kind, float]] = {
    Wanted.PERSON: {Kind.NAME: 6, Kind.TERM: 0, Kind.NUMBER: -3, Kind.DATE: -3},
    Wanted.PLACE: {Kind.NAME: 4, Kind.TERM: 0, Kind.NUMBER: -3, Kind.DATE: -3},
    Wanted.DATE: {Kind.NAME: 0, Kind.TERM: 0, Kind.NUMBER: 1, Kind.DATE: 7},
    Wanted.NUMBER: {Kind.NAME: 0, Kind.TERM: 0, Kind.NUMBER: 7, Kind.DATE: 2},
    Wanted.CATEGORY: {Kind.NAME: 0, Kind.TERM: 1, Kind.NUMBER: -1, Kind.DATE: -2},
    Wanted.YES_OR_NO: {Kind.NAME: 2, Kind.TERM: 0, Kind.NUMBER: 0, Kind.DATE: 0},
    Wanted.ANYTHING: {Kind.NAME: 2, Kind.TERM: 0, Kind.NUMBER: 0.5, Kind.DATE: -0.5},
}
_INTRODUCED = 2.0
_ON_TOPIC = 2.0
_OBJECT = 1.0
_RESTATES = -2.0
_ASIDE = -3.0
_HEADING = -4.0
_DATES_THE_CLAIM = -6.0
_MODIFIES = -4.0
_PER_CANDIDATE = -0.5
_PER_SENTENCE = -2.0

_INTRODUCERS = COPULAS | {"named", "as"}
_LEAD_INS = word_list("""
    answer question correct short sure okay ok well yes here let according based
""")
_SENTENCE_SUBJECTS = word_list("i it he she they")
_FRAMING_WORDS = word_list("""
    answer name term word type kind form part include think believe maybe perhaps often now still
    known made found written born held given taken sung won built used best
""")
_VERBAL_ENDING = re.compile(r".[^e]ed|[au]lly|.[bdegknrst]ly")
_NATIONALITY_ENDINGS = ("an", "ish", "ese", "ch", "ic", "born")
_MAX_BARE_ANSWER_WORDS = 6
_MAX_CANDIDATES = 12
_MAX_MODIFIERS = 5


def answer_span(question: str, response: str) -> Span | None:
    """The entity that answers, or None if the response refuses or adds nothing to the question."""
    start = answer_start(response)
    if start is None:
        return None
    span = _find_answer(split_words(question), response[start:])
    return span and (start + span[0], start + span[1])


def _find_answer(question: Sequence[Word], response: str) -> Span | None:
    words = split_words(response)
    if not words:
        return None
    wanted = wanted_by(question)
    if wanted is Wanted.YES_OR_NO and (verdict := find_verdict(words)):
        return verdict.start, verdict.end
    if (options := options_in(question)) and (picked := pick(options, words)):
        return span_of(words[picked.first : picked.stop])

    asked = {word.form.key for word in question}
    if _is_bare(words, asked):
        return span_of(words)
    best = max(_score(words, _candidates(response, words, asked), asked, wanted), default=None)
    if phrase := best[-1] if best else _asserted(question, words):
        return span_of(words[phrase.first : phrase.stop])
    verdict = find_verdict(words)
    return verdict and (verdict.start, verdict.end)


def _asserted(question: Sequence[Word], words: Sequence[Word]) -> Phrase | None:
    """Where nothing is new, what the response puts after "is": "Monaco's capital is *Monaco*"."""
    echoes = set(pairwise(word.form.key for word in question))
    for phrase in find_phrases(words):
        if phrase.first:
            before, first = words[phrase.first - 1].form, words[phrase.first].form
            if before.folded in COPULAS and (before.key, first.key) not in echoes:
                return phrase
    return None


def _is_bare(words: Sequence[Word], asked: set[str]) -> bool:
    """Whether the response is an answer and nothing else, such as "He" or "Gone with the Wind"."""
    if len(words) == 1:
        return words[0].form.function or words[0].form.key not in asked
    if len(words) > _MAX_BARE_ANSWER_WORDS or words[0].form.folded in _SENTENCE_SUBJECTS:
        return False
    if words[-1].form.function and not words[-1].form.capitalised:
        return False
    return all(is_joined(words, index) for index in range(1, len(words))) and not any(
        _belongs_to_sentence(word.form, asked) for word in words
    )


def _belongs_to_sentence(form: Form, asked: set[str]) -> bool:
    if not form.function:
        return form.key in asked
    is_particle = not form.folded.isascii()
    return is_particle or (form.folded in AUXILIARIES and not form.capitalised)


def _candidates(response: str, words: Sequence[Word], asked: set[str]) -> Iterator[Phrase]:
    """The phrases that say something new. A quotation counts as one name."""
    quoted = {
        index: inside
        for span in quotations(response)
        for inside in [words_within(words, span)]
        for index in inside
    }
    done = 0
    for phrase in find_phrases(words):
        if phrase.first < done:
            continue
        if inside := quoted.get(phrase.first):
            phrase = Phrase(Kind.NAME, inside.start, inside.stop)
        done = phrase.stop
        if phrase.kind is Kind.TERM:
            yield from _new_terms(words, phrase, asked)
        elif _is_new(words, phrase, asked):
            yield phrase


def _is_new(words: Sequence[Word], phrase: Phrase, asked: set[str]) -> bool:
    forms = [word.form for word in words[phrase.first : phrase.stop]]
    if len(forms) == 1 and opens_sentence(words, phrase.first):
        mark = _gap_after(words, phrase)[:1]
        numbers_a_list = (
            phrase.kind is Kind.NUMBER and mark in (".", ")") and len(forms[0].key) == 1
        )
        is_adverb = mark == "," and _is_verbal(forms[0])
        if numbers_a_list or is_adverb or forms[0].folded in _LEAD_INS:
            return False
    content = [form for form in forms if not form.function]
    if not content and is_joined(words, phrase.stop) and words[phrase.stop].form.folded != "is":
        return False  # "The symbol is He." names something, but not the capital in "…, I think".
    return any(form.key not in asked for form in content or forms)


def _is_verbal(form: Form) -> bool:
    """Whether a word ends like a participle or an adverb."""
    return len(form.folded) > 4 and bool(_VERBAL_ENDING.fullmatch(form.folded[-4:]))


def _new_terms(words: Sequence[Word], phrase: Phrase, asked: set[str]) -> Iterator[Phrase]:
    """Cut a run of plain words at those that the question has, and at likely verbs and adverbs."""

    def is_kept(index: int) -> bool:
        form = words[index].form
        if form.unspaced and form.key in asked:
            # One shared character is chance: the 都 of 京都 does not repeat 首都.
            around = words[max(index - 1, phrase.first) : min(index + 2, phrase.stop)]
            return len(around) > 1 and sum(word.form.key in asked for word in around) == 1
        return not (form.key in asked or form.key in _FRAMING_WORDS or _is_verbal(form))

    for kept, run in groupby(range(phrase.first, phrase.stop), is_kept):
        if kept:
            indices = list(run)
            yield Phrase(Kind.TERM, indices[0], indices[-1] + 1)


def _score(
    words: Sequence[Word], candidates: Iterator[Phrase], asked: set[str], wanted: Wanted
) -> Iterator[tuple[float, int, Phrase]]:
    sentence = brackets = seen = 0
    for rank, phrase in enumerate(islice(candidates, _MAX_CANDIDATES)):
        for index in range(seen + 1, phrase.first + 1):
            if (gap := words[index].gap) != " ":
                sentence += opens_sentence(words, index) and ":" not in gap
                brackets += gap.count("(") - gap.count(")")
        seen = phrase.first
        score = _FIT[wanted][phrase.kind] + _PER_CANDIDATE * rank + _PER_SENTENCE * sentence
        score += _lead_up(words, phrase, asked, wanted) + (_ASIDE if brackets > 0 else 0)
        if _gap_after(words, phrase).startswith(":"):
            score += _HEADING
        if phrase.kind is Kind.NAME:
            score += _doubts_about_name(words, phrase, asked)
        elif phrase.kind is Kind.TERM and _precedes_name(words, phrase):
            score += _MODIFIES
        yield score, -rank, phrase


def _gap_after(words: Sequence[Word], phrase: Phrase) -> str:
    return words[phrase.stop].gap if phrase.stop < len(words) else ""


def _precedes_name(words: Sequence[Word], phrase: Phrase) -> bool:
    """As "former" does in "a former American footballer"."""
    return is_joined(words, phrase.stop) and words[phrase.stop].form.capitalised


def _lead_up(words: Sequence[Word], phrase: Phrase, asked: set[str], wanted: Wanted) -> float:
    """Score the words before a candidate: an answer opens the response, or follows "is"."""
    first = _start_of_modifiers(words, phrase) if phrase.kind is Kind.TERM else phrase.first
    before = [word.form.folded for word in words[max(first - 2, 0) : first]]
    if before[-2:] == ["as", "of"]:
        return _DATES_THE_CLAIM
    if before and before[-1] in ARTICLES:
        before.pop()
        if not before and phrase.kind is Kind.TERM:
            return 0  # "The story of…" only sets the scene.
    if len(before) == 2 and before[1] in COPULAS:
        topic = words[first - 2].form
        if topic.key in asked and not (topic.function or topic.capitalised):
            return _INTRODUCED + _ON_TOPIC  # "Its capital is…"
    gap = words[phrase.first].gap
    if not before or before[-1] in _INTRODUCERS or ":" in gap or "=" in gap:
        return _INTRODUCED
    if before[-1] == "by":
        return _INTRODUCED if wanted is Wanted.PERSON else 0
    return _OBJECT if before[-1] in PREPOSITIONS else 0


def _start_of_modifiers(words: Sequence[Word], phrase: Phrase) -> int:
    """Step back to just after "a" in "a renowned Polish composer", or else stay put."""
    for index in range(phrase.first, max(phrase.first - _MAX_MODIFIERS, 0), -1):
        previous = words[index - 1].form
        if previous.function or not is_joined(words, index):
            return index if previous.folded in ("a", "an") else phrase.first
    return phrase.first


def _doubts_about_name(words: Sequence[Word], phrase: Phrase, asked: set[str]) -> float:
    content = [word.form for word in words[phrase.first : phrase.stop] if not word.form.function]
    repeated = [form.key in asked for form in content]
    if repeated and (repeated[0] or 2 * sum(repeated) > len(repeated)):
        return _RESTATES
    noun = words[phrase.stop].form if is_joined(words, phrase.stop) else None
    if noun is None or noun.function or _is_verbal(noun) or phrase.first == 0:
        return 0
    # In "a French painter" and "by French painter Monet", the capital marks an adjective.
    if words[phrase.stop - 1].form.folded.endswith(_NATIONALITY_ENDINGS) and (
        len(content) == 1
        or words[_start_of_modifiers(words, phrase) - 1].form.folded in ("a", "an")
    ):
        return _MODIFIES
    return 0
