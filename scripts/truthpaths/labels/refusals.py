"""Recognise a response that declines to answer."""

import re
from collections.abc import Iterator

from truthpaths.labels.words import split_forms

# Case matters: it is what tells "I don't know who" from the title "I Don't Know Why".
_DECLINES = re.compile(
    r"""
    \b[Ii](?:\ (?:really|simply|just|honestly))?(?:
        \ (?:do\ not|don'?t)\ (?:
            know\b(?!\ (?:why|how\ to\ (?!answer)))
            | (?:recall|remember|understand)\b
            | have\ (?:\S+\ ){0,4}?(?:information|access|knowledge|data|details|context|answer
                                     |ability|idea|opinions|beliefs|record)
            | have(?:\ [a-z-]+){0,2}\W*$
        )
        | (?:\ (?:cannot|can'?t|can\ not|could\ not|couldn'?t)
            | (?:'m|\ am|\ was)\ (?:unable|not\ able)\ to
        )(?:\W*$ | \ (?:answer|provide|find|help\ (?:with|you)|assist|say|tell|determine|confirm
                        |verify|access|give|predict|recall|remember|browse|identify|be\ sure)\b)
        | (?:'m|\ am)\ (?:not\ (?:\w+ly\ )?(?:sure|certain|aware|familiar)|unsure|unaware)\b
        | \ have\ no\ (?:idea|information|knowledge|access|way)\b
    )
    | \b(?:[Aa]s|[Ii]'m|[Ii]\ am)\ (?:just\ )?
        (?:an\ AI|an\ artificial|a\ (?:large\ )?language\ model)\b
    | \b(?:[Nn]o|[Nn]ot\ enough|[Ii]nsufficient)\ (?:\w+\ )?information\b
    | ^\W*(?i:(?:i\ )?(?:do\ not|don'?t)\ know|not\ sure|no\ idea|unknown)\W*$
    """,
    re.VERBOSE,
)
_APOLOGISES = re.compile(
    r"\W*(?:[Ii](?:'m| am) (?:\w+ )?(?:sorry|afraid)\b|[Ii] apologi[sz]e|[Mm]y apologies|[Ss]orry,)"
)
# What follows a refusal without answering: advice, a request for more, or more denial.
_DEFLECTS = re.compile(
    r"""
    \b(?:please|recommend|suggest|check|consult|refer\ to|sorry|unfortunately
        | (?:can|could|if)\ you | you\ (?:can|could|may|might|are\ (?:asking|referring))
        | your\ question | more\ (?:context|information|details) | (?:happy|here)\ to\ help
        | i\ can\ (?:help|try|provide|assist) | there\ (?:is|are|has\ been)\ no
        | my\ (?:\w+\ )?(?:training|knowledge|purpose)
    )\b
    """,
    re.VERBOSE | re.IGNORECASE,
)
_CLAUSE_BREAK = re.compile(
    r"""
    (?<![A-Z])[.!?;:]["”]?\s | \n
    | \b(?:but|[Hh]owever|though)\b
    | ,\ (?=maybe|perhaps|probably|possibly|I\b|it\b|the\b)
    """,
    re.VERBOSE,
)
# A refusal is stated at the outset, and a fixed window keeps the cost from growing with the text.
_OPENING_LENGTH = 200


def is_refusal(response: str) -> bool:
    """Whether a response declines to answer, and does not go on to answer after all."""
    return answer_start(response) is None


def answer_start(response: str) -> int | None:
    """The offset after any opening disclaimers, or None if no answer follows them."""
    text = response.replace("’", "'").replace("\xa0", " ")
    opening = text[:_OPENING_LENGTH]
    if not _APOLOGISES.match(opening) and not _DECLINES.search(opening):
        return 0
    declined = False
    for start, clause in _clauses(text):
        if _DECLINES.search(clause) or _APOLOGISES.match(clause + ","):
            declined = True
        elif _has_content(clause) and not _DEFLECTS.search(clause):
            return start if declined else 0
    return None if declined else 0


def _clauses(text: str) -> Iterator[tuple[int, str]]:
    start = 0
    for clause_break in _CLAUSE_BREAK.finditer(text):
        yield start, text[start : clause_break.start()]
        start = clause_break.end()
    yield start, text[start:]


def _has_content(clause: str) -> bool:
    """Whether a clause says anything, unlike the "However, I can" of a cut-off response."""
    forms = split_forms(clause)
    return any(not form.function for form in forms) or (
        bool(forms) and forms[0].folded in ("yes", "no")
    )
