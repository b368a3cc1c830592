import hashlib

import polars as pl

from truthpaths.questions.order import seeded_order

QUESTIONS = pl.DataFrame({"id": [str(n) for n in range(200)], "place": range(200)})


def ids(questions, seed):
    return seeded_order(questions, seed)["id"].to_list()


def test_rows_are_shuffled_whole():
    shuffled = seeded_order(QUESTIONS, 0)
    assert shuffled.sort("place").equals(QUESTIONS)
    assert 70 < shuffled["place"].head(50).mean() < 130


def test_the_order_is_the_documented_one():
    by_hash = sorted(QUESTIONS["id"], key=lambda id_: hashlib.sha256(f"7:{id_}".encode()).digest())
    assert ids(QUESTIONS, 7) == by_hash


def test_the_order_follows_the_seed_and_not_the_file():
    assert ids(QUESTIONS, 0) == ids(QUESTIONS.reverse(), 0) != ids(QUESTIONS, 1)


def test_more_rows_leave_the_others_in_their_order():
    assert ids(QUESTIONS.head(100), 0) == [id_ for id_ in ids(QUESTIONS, 0) if int(id_) < 100]
