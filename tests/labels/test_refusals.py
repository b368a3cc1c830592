import pytest

from truthpaths.labels.refusals import is_refusal


@pytest.mark.parametrize(
    "response",
    [
        "I don't know.",
        "I don’t know who wrote it.",
        "Unknown",
        "I'm sorry, but as an AI, I don't have access to",
        "I'm sorry, but I",
        "I cannot answer that. Please give me more context.",
        "There is not enough information.",
    ],
)
def test_refusals(response):
    assert is_refusal(response)


@pytest.mark.parametrize(
    "response",
    [
        "",
        "Lima",
        "No.",
        "I Don't Know Why",
        "Sorry Seems to Be the Hardest Word",
        "I'm not sure, but I think it is Lima.",
        "As an AI, I have no opinions. However, the capital is Lima.",
        "It is Lima. I don't know its population.",
    ],
)
def test_answers(response):
    assert not is_refusal(response)
