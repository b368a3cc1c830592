"""The samples that the report's browser shows."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from truthpaths.store.tables import read_table

MOST_SAMPLES = 6000  # in all: more would make the page slow to open
FEWEST_FOR_A_PAIR = 50


def pair_samples(
    samples: Path, delta_p: Path, reading: dict[str, str], layer: int | None, pairs: int
) -> list[dict[str, Any]]:
    """The first samples of the seeded order, which are a random draw."""
    table = read_table(samples).head(max(FEWEST_FOR_A_PAIR, MOST_SAMPLES // pairs))
    curves = (
        pl.scan_parquet(delta_p, glob=False)
        .filter(
            pl.col("id").is_in(table["id"].to_list()),
            probe="plain",
            condition="knockout",
            **reading,
        )
        .group_by("id")
        .agg(
            pl.col("delta_p").sort_by("layer").round().cast(pl.Int32),
            pl.col("pathway", "p_before").filter(pl.col("layer").eq_missing(layer)).first(),
        )
        .collect()
    )
    return [
        {
            "question": _pieces(row["question"], row["exact_question_spans"] or []),
            "response": _pieces(row["response"] or "", [*filter(None, [row["exact_answer_span"]])]),
            "gold": (row["answers"] or [])[:3],
            "grade": "excluded" if row["excluded"] else "right" if row["correct"] else "wrong",
            "note": row["excluded"] or ("cut off" if row["cut_off"] else ""),
            "pathway": row["pathway"],
            "p": row["p_before"] and round(row["p_before"], 2),
            "curve": row["delta_p"] or [],
        }
        for row in table.join(curves, "id", "left", maintain_order="left").iter_rows(named=True)
    ]


def _pieces(text: str, spans: Sequence[Sequence[int]]) -> list[str]:
    """The text cut so that every second piece is exact."""
    cuts = [0]
    for cut in (edge for span in spans for edge in span):
        cuts.append(max(cut, cuts[-1]))
    return [text[start:end] for start, end in zip(cuts, [*cuts[1:], len(text)], strict=True)]
