"""The data sets that have a name. The Snakefile imports this, so it imports nothing heavy."""

from typing import NamedTuple


class KnownSet(NamedTuple):
    """One file of a data set on the Hugging Face hub, at a pinned revision."""

    title: str
    repo: str
    revision: str
    file: str


KNOWN: dict[str, KnownSet] = {
    "popqa": KnownSet(
        title="PopQA",
        repo="akariasai/PopQA",
        revision="098765c79ea10a2cb19c828324e33281b8336ec0",
        file="test.tsv",
    ),
    # The `rc` configuration repeats questions, and the test split has no answers.
    "triviaqa": KnownSet(
        title="TriviaQA",
        repo="mandarjoshi/trivia_qa",
        revision="0f7faf33a3908546c6fd5b73a660e0f8ff173c2f",
        file="unfiltered.nocontext/validation-00000-of-00001.parquet",
    ),
    "hotpotqa": KnownSet(
        title="HotpotQA",
        repo="hotpotqa/hotpot_qa",
        revision="1908d6afbbead072334abe2965f91bd2709910ab",
        file="distractor/validation-00000-of-00001.parquet",
    ),
    "nq": KnownSet(
        title="NQ",
        repo="google-research-datasets/nq_open",
        revision="5dd9790a83002ad084ddeb7c420dc716852c6f28",
        file="nq_open/validation-00000-of-00001.parquet",
    ),
}

# Shipped as resources/questions/<name>.csv.
BUILT_IN = ("cities", "facts")

SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx")
