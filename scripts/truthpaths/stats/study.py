"""The analyses that compare the pathways at one layer. Each gives its null beside it."""

from collections.abc import Iterator, Mapping

import numpy as np

from truthpaths.stats.bootstrap import Bootstrap
from truthpaths.stats.delta_p import PATHWAYS, Logits
from truthpaths.stats.measures import Row, row


def _by_pathway(
    measure: str, values: np.ndarray, flipped: np.ndarray, bootstrap: Bootstrap, **labels: str
) -> Iterator[Row]:
    means = {name: bootstrap.mean(values, flipped == flips) for name, flips in PATHWAYS.items()}
    means["Q − A"] = means["Q-Anchored"] - means["A-Anchored"]
    for pathway, mean in means.items():
        yield row(measure, mean, pathway=pathway, **labels)


def patching(logits: Logits, layer: int, bootstrap: Bootstrap) -> Iterator[Row]:
    """How often the verdict on a right answer flips. Null: patching random other tokens."""
    for condition in ("patch", "random_patch"):
        if condition in logits.after:
            patched = ~np.isnan(logits.after[condition][layer])
            flipped = np.where(patched, logits.flips(condition, layer), np.nan)
            pathway = logits.flips("knockout", layer)
            yield from _by_pathway("flip_rate", flipped, pathway, bootstrap, condition=condition)


def answer_only(probes: Mapping[str, Logits], layer: int, bootstrap: Bootstrap) -> Iterator[Row]:
    """ΔP with no question. Null: the shuffled probe and its pathways."""
    for probe, logits in probes.items():
        change, pathway = logits.delta_p("answer_only", layer), logits.flips("knockout", layer)
        labels = {"probe": probe, "condition": "answer_only"}
        yield from _by_pathway("delta_p", change, pathway, bootstrap, **labels)


def knowledge_boundary(
    logits: Logits, layer: int, traits: Mapping[str, np.ndarray], bootstrap: Bootstrap
) -> Iterator[Row]:
    """The mean of each trait by pathway. Null: the groups that random knockout forms."""
    for trait, values in traits.items():
        for condition in ("knockout", "random") if not np.isnan(values).all() else ():
            flipped = logits.flips(condition, layer)
            yield from _by_pathway(trait, values, flipped, bootstrap, condition=condition)
