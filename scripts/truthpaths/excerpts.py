"""Finding a piece of text that a user or a model quoted."""

import re


def locate(part: str, text: str) -> tuple[int, int] | None:
    """Where a given piece of text first stands, as whole words and in its own case if it does."""
    exact = re.escape(part)
    for pattern in (rf"(?<!\w){exact}(?!\w)", rf"(?i)(?<!\w){exact}(?!\w)", rf"(?i){exact}"):
        if found := re.search(pattern, text):
            return found.span()
    return None
