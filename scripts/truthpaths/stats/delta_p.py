"""ΔP for each sample and layer, the split into pathways, and the curves of the figure."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import polars as pl
from scipy.special import expit

from truthpaths.stats.bootstrap import Bootstrap

PATHWAYS = {"Q-Anchored": True, "A-Anchored": False}  # by whether the verdict flips
PLACE = ["site", "position", "probe", "layer"]
# Logits, because an overconfident probe's probabilities round to ties.
SCORES = pl.Schema(
    {"id": pl.String, "layer": pl.Int32}
    | dict.fromkeys(("site", "position", "probe", "condition"), pl.String)
    | {"logit_before": pl.Float64, "logit_after": pl.Float64}
)
CURVES = pl.Schema(
    {"layer": pl.Int32}
    | dict.fromkeys(("site", "position", "probe", "condition", "pathway"), pl.String)
    | {"n": pl.Int64, "mean": pl.Float64, "ci_low": pl.Float64, "ci_high": pl.Float64}
)


def delta_p(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """From logits: the change, in points, in the probability of the class first predicted."""
    return 100 * np.where(before > 0, 1, -1) * (expit(after) - expit(before))


def flips(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    return (before > 0) != (after > 0)


def with_delta_p(scores: pl.DataFrame) -> pl.DataFrame:
    """`scores` must hold the knockout, whose flips give the pathway under every condition."""
    before, after = scores["logit_before"].to_numpy(), scores["logit_after"].to_numpy()
    table = scores.with_columns(
        p_before=expit(before),
        p_after=expit(after),
        delta_p=delta_p(before, after),
        flipped=flips(before, after),
    )
    names = {flipped: name for name, flipped in PATHWAYS.items()}
    pathways = table.filter(condition="knockout").select(
        "id", *PLACE, pathway=pl.col("flipped").replace_strict(names, return_dtype=pl.String)
    )
    return table.join(pathways, on=["id", *PLACE], maintain_order="left")


class Logits:
    """One probe's logits at one site and position, as [layer, sample] in the order of `ids`.

    Samples that a condition was not run on have NaN.
    """

    def __init__(self, scores: pl.DataFrame, ids: pl.Series) -> None:
        self.depth = int(scores["layer"].to_numpy().max()) + 1
        self.before = np.full((self.depth, len(ids)), np.nan)
        self.after: dict[str, np.ndarray] = {}
        numbered = scores.join(ids.to_frame("id").with_row_index("row"), on="id")
        for (condition,), part in numbered.group_by("condition", maintain_order=True):
            where = part["layer"].to_numpy(), part["row"].to_numpy()
            self.after[condition] = np.full_like(self.before, np.nan)
            self.before[where], self.after[condition][where] = part.select("^logit_.*$")

    def delta_p(self, condition: str, layer: int) -> np.ndarray:
        return delta_p(self.before[layer], self.after[condition][layer])

    def flips(self, condition: str, layer: int) -> np.ndarray:
        return flips(self.before[layer], self.after[condition][layer])


def by_probe(scores: pl.DataFrame, ids: pl.Series) -> dict[tuple[str, ...], Logits]:
    """By site, position and probe."""
    parts = scores.partition_by("site", "position", "probe", as_dict=True)
    return {key: Logits(part, ids) for key, part in parts.items()}


def curves(probes: Mapping[tuple[str, ...], Logits], bootstrap: Bootstrap) -> pl.DataFrame:
    return pl.DataFrame(list(_curve_points(probes, bootstrap)), CURVES)


def _curve_points(
    probes: Mapping[tuple[str, ...], Logits], bootstrap: Bootstrap
) -> Iterator[dict[str, Any]]:
    for key, logits in probes.items():
        for layer in range(logits.depth):
            place = dict(zip(PLACE, (*key, layer), strict=True))
            flipped = logits.flips("knockout", layer)
            for condition in logits.after:
                change = logits.delta_p(condition, layer)
                for pathway, flips_here in PATHWAYS.items():
                    found = bootstrap.mean(change, flipped == flips_here).summary()
                    labels = {"condition": condition, "pathway": pathway}
                    yield place | labels | found | {"mean": found["value"]}
