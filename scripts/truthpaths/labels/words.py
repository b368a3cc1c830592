"""Split text into words, and fold their spellings so that they can be compared."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple

Span = tuple[int, int]
"""Character offsets into the original text, end exclusive."""


def word_list(words: str) -> frozenset[str]:
    return frozenset(words.split())


ARTICLES = word_list("a an the")
AUXILIARIES = word_list("""
    am is are was were be been being do does did has have had having can could will would shall
    should may might must isnt arent wasnt werent dont doesnt didnt hasnt havent hadnt cant cannot
    couldnt wont wouldnt
""")
QUESTION_WORDS = word_list("who whom whose what which when where why how")
PREPOSITIONS = word_list("""
    of in on at to for from by with as into onto about after before between during over under
    through against among within without upon per than since until around near out off up
""")
COPULAS = word_list("is are was were be called")
PRONOUNS = word_list("""
    i im me my we us our you your he him his she her it its they them their this that these those
    there 's
""")
# With no capitals or spaces, only particles part one Chinese or Japanese name from the next.
_CJK_PARTICLES = word_list("""
    的 是 了 在 吗 呢 谁 哪 哪里 哪个 什么 多少
    は が の を に で と か です でした どこ いつ だれ 誰 何
""")
FUNCTION_WORDS = (
    ARTICLES
    | AUXILIARIES
    | QUESTION_WORDS
    | PREPOSITIONS
    | PRONOUNS
    | word_list("""
        and or but nor if so because while although though however also not no both either each
        any some such many much more most other ever very only just then
    """)
)
_MONTH_NAMES = """
    january february march april may june july august september october november december
"""
MONTHS = {spelling: month for month in _MONTH_NAMES.split() for spelling in (month, month[:3])} | {
    "sept": "september"
}

_CARDINALS = """
    zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety
"""
_ORDINALS = """
    zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth
    thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth thirtieth
    fortieth fiftieth sixtieth seventieth eightieth ninetieth
"""
NUMBER_WORDS = {
    word: value
    for words in (_CARDINALS, _ORDINALS)
    for word, value in zip(words.split(), [*range(20), *range(20, 100, 10)], strict=True)
}
SCALE_WORDS = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}

# `\w` leaves out combining marks, which would cut Devanagari and decomposed accents to pieces.
_MARKS = "".join(
    character
    for character in map(chr, range(0x300, 0x3100))
    if unicodedata.category(character).startswith("M")
)
# Thai, Lao, Myanmar, Khmer, kana and Han put no space between words, nor Hangul before a particle:
# each character counts as one word.
_UNSPACED = (
    "\u0e01-\u0eff\u1000-\u109f\u1780-\u17d3\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff"
    "\uac00-\ud7a3\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003134f"
)


def _word_pattern(letters: str) -> str:
    return rf"""
        (?:[A-Za-z]\.){{2,8}}  # U.S.
        | (?:(?<![^\s(])[-−])?\d++(?:,\d{{3}}(?!\d))*+(?:[./]\d++)?+  # -1,000.5 and 1/2
          (?:(?:st|nd|rd|th|['’]?s)\b)?  # 4th, 1990s
        | [A-Z](?:\+\+|[\#♯♭])  # C++, F♯
        | (?:[dl]|L)['’](?=[^\W\dsS])  # l'Italie
        | {letters}(?:['’](?![sS]\b){letters})*+  # O'Brien, don't
        | (?<=[\w.])['’][sS]\b
    """


_UNSPACED_CHARACTER = re.compile(f"[{_UNSPACED}]")
_ASCII_WORD = re.compile(_word_pattern("[A-Za-z]++"), re.VERBOSE)
_ANY_WORD = re.compile(
    _word_pattern(rf"(?:[^\W\d_{_UNSPACED}]++[{_MARKS}]*+)++")
    + "".join(f"| {particle}" for particle in sorted(_CJK_PARTICLES, reverse=True))
    + rf"| [{_UNSPACED}][{_MARKS}]*+",
    re.VERBOSE,
)

# Accents go, with the letters that Unicode does not decompose. Other scripts' marks are vowels.
_PLAIN_LETTERS = str.maketrans(
    dict.fromkeys([*map(chr, range(0x300, 0x370)), "'", "’", ","], "")
    | {"−": "-", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "ı": "i", "æ": "ae", "œ": "oe"}
)
_NUMERAL = re.compile(r"(-?\d+(?:\.\d+)?)(?:st|nd|rd|th)?")


class Form(NamedTuple):
    """What a word's spelling says about it, wherever it stands."""

    folded: str
    """Without case, accents or inner punctuation."""
    key: str
    """Also without a plural ending, and with numbers as digits. Words match by their keys."""
    function: bool
    capitalised: bool
    number: bool
    unspaced: bool = False
    """A character of a script without spaces, and so perhaps only a piece of a word."""


class Word(NamedTuple):
    start: int
    end: int
    form: Form
    gap: str
    """The text between the previous word and this one."""


@lru_cache(maxsize=1 << 17)
def form_of(word: str) -> Form:
    if word in ("'s", "’s", "'S", "’S"):
        return Form("'s", "'s", function=True, capitalised=False, number=False)
    folded = unicodedata.normalize("NFKD", word).casefold().translate(_PLAIN_LETTERS)
    numeral = not word[0].isalpha()
    if not numeral:
        folded = folded.replace(".", "")
    acronym = len(word) > 1 and word.isupper()
    return Form(
        folded,
        _key(folded),
        function=(folded in FUNCTION_WORDS and not acronym) or word in _CJK_PARTICLES,
        capitalised=word[0].isupper(),
        number=numeral or folded in NUMBER_WORDS or folded in SCALE_WORDS,
        unspaced=bool(_UNSPACED_CHARACTER.match(word)),
    )


def _key(folded: str) -> str:
    if folded in NUMBER_WORDS:
        return str(NUMBER_WORDS[folded])
    if numeral := _NUMERAL.fullmatch(folded):
        return numeral[1].rstrip("0").rstrip(".") if "." in folded else numeral[1]
    if len(folded) < 4 or folded in FUNCTION_WORDS or not folded.isalpha():
        return folded
    if folded.endswith("ies") and len(folded) > 4:
        return folded[:-3] + "y"
    if folded.endswith(("sses", "xes", "ches", "shes", "oes")):
        return folded[:-2]
    return folded[:-1] if folded.endswith("s") and not folded.endswith("ss") else folded


def _pattern_for(text: str) -> re.Pattern[str]:
    return _ASCII_WORD if text.isascii() else _ANY_WORD


def split_forms(text: str) -> list[Form]:
    """The words of a text, without their places: quicker than `split_words`."""
    return list(map(form_of, _pattern_for(text).findall(text)))


@lru_cache(maxsize=8)  # Grading and marking a row read the same two texts.
def split_words(text: str) -> tuple[Word, ...]:
    words = []
    previous_end = 0
    for found in _pattern_for(text).finditer(text):
        start, end = found.span()
        words.append(Word(start, end, form_of(found[0]), text[previous_end:start]))
        previous_end = end
    return tuple(words)


def span_of(words: Sequence[Word]) -> Span:
    return words[0].start, words[-1].end


def words_within(words: Sequence[Word], span: Span) -> range:
    """The indices of the words that start inside a span."""
    first, stop = (bisect_left(words, edge, key=attrgetter("start")) for edge in span)
    return range(first, stop)
