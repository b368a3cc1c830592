"""Recognise a response that declines to answer."""

import re

_REFUSAL = re.compile(r"\W*(i (don['’]t|do not) know\W*$|i['’]m sorry, |as an ai\b)", re.IGNORECASE)


def is_refusal(response: str) -> bool:
    return bool(_REFUSAL.match(response))
