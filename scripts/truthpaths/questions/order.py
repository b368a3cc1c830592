"""The order in which a data set's questions are taken."""

import hashlib

import polars as pl


def seeded_order(questions: pl.DataFrame, seed: int) -> pl.DataFrame:
    """Shuffle the rows, so that the first n are a sample and a larger n only adds to it.

    Rows are sorted by a hash of seed and id, because no library promises to keep its random
    numbers from one version to the next.
    """
    hashes = [hashlib.sha256(f"{seed}:{id_}".encode()).hexdigest() for id_ in questions["id"]]
    return questions[pl.Series(hashes, dtype=pl.String).arg_sort()]
