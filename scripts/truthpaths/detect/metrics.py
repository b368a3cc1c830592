"""How good a detector's out-of-fold probabilities are."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from sklearn.metrics import average_precision_score

from truthpaths.stats.bootstrap import Bootstrap, Estimate

CALIBRATION_BINS = 10


def calibration_error(probabilities: np.ndarray, wrong: np.ndarray) -> float:
    """The mean gap between probability and frequency, in bins of equal width."""
    bins = (probabilities * CALIBRATION_BINS).astype(int).clip(max=CALIBRATION_BINS - 1)
    return float(np.abs(np.bincount(bins, probabilities - wrong)).sum() / len(wrong))


def columns(estimate: Estimate, name: str, prefix: str = "") -> dict[str, Any]:
    found = estimate.summary()
    return {name: found["value"]} | {prefix + end: found[end] for end in ("ci_low", "ci_high")}


def comparison(
    probabilities: Mapping[str, np.ndarray],
    rankings: Mapping[str, np.ndarray],
    wrong: np.ndarray,
    bootstrap: Bootstrap,
) -> Iterator[dict[str, Any]]:
    """A row for each method. Those that need no fitting are ranked by their own `rankings`."""
    scores = {**probabilities, **rankings}
    aurocs = {method: bootstrap.auroc(values, wrong) for method, values in scores.items()}
    for method, auroc in aurocs.items():
        row = {"method": method, **columns(auroc, "auroc")}
        for other in ("plain", "tuned"):
            row |= columns(auroc - aurocs[other], f"vs_{other}", f"vs_{other}_")
        yield row | {
            "average_precision": average_precision_score(wrong, scores[method]),
            "calibration_error": calibration_error(probabilities[method], wrong),
            "n": len(wrong),
        }
