"""How much of the ΔP curve is real: the nulls, and measures that the flip does not define."""

from collections.abc import Iterator, Mapping

import numpy as np

from truthpaths.stats.bootstrap import FEWEST, Bootstrap, Estimate
from truthpaths.stats.delta_p import PATHWAYS, Logits
from truthpaths.stats.measures import Row, row

KNOCKOUTS = ("knockout", "random")
CONFIDENCE_BINS = 8


def by_layer(
    logits: Logits, wrong: np.ndarray, bootstrap: Bootstrap, grouping: int
) -> Iterator[Row]:
    conditions = [condition for condition in KNOCKOUTS if condition in logits.after]
    for layer in range(logits.depth):
        clean = bootstrap.auroc(logits.before[layer], wrong)
        yield row("auroc", clean, layer=layer)
        lost = {}
        for condition in conditions:
            here = {"layer": layer, "condition": condition}
            change, flipped = logits.delta_p(condition, layer), logits.flips(condition, layer)
            lost[condition] = clean - bootstrap.auroc(logits.after[condition][layer], wrong)
            yield row("auroc_lost", lost[condition], **here)
            yield row("share_flipped", bootstrap.mean(flipped), **here)
            for pathway, flips in PATHWAYS.items():
                own = bootstrap.mean(change, flipped == flips)
                yield row("delta_p_own_flips", own, pathway=pathway, **here)
                if layer != grouping:
                    fixed = bootstrap.mean(change, logits.flips(condition, grouping) == flips)
                    yield row("delta_p_fixed_groups", fixed, pathway=pathway, **here)
        if "random" in lost:
            yield row("excess_auroc_lost", lost["knockout"] - lost["random"], layer=layer)


def split(
    probes: Mapping[str, Logits], bootstrap: Bootstrap, reference: int, grouping: int
) -> Iterator[Row]:
    """Whether the pathways are more than the nulls give: the real gap, and its lead on each."""
    here = {"probe": "plain", "layer": reference}
    real = matched_gap(probes["plain"], "knockout", bootstrap, reference, grouping)
    yield row("split_gap", real, **here)
    nulls = {"shuffled": (probes["shuffled"], "knockout"), "random": (probes["plain"], "random")}
    for name, (logits, condition) in nulls.items():
        if condition in logits.after:
            null = matched_gap(logits, condition, bootstrap, reference, grouping)
            yield row(f"split_gap_of_{name}", null, **here)
            # A null that flips next to nothing makes no groups, and so no gap.
            lead = real - null if null.n >= FEWEST else real
            yield row(f"split_gap_beyond_{name}", lead, **here)


def matched_gap(
    logits: Logits, condition: str, bootstrap: Bootstrap, reference: int, grouping: int
) -> Estimate:
    """ΔP at the reference layer of samples that flip at the grouping layer, less that of the rest.

    Doubtful samples flip at every layer whatever they rest on, so the two groups are compared at
    like verdicts and confidence: this is the group's coefficient in a regression that has both.
    """
    group = logits.flips(condition, grouping)
    first, second = logits.before[[reference, grouping]]
    strata = [2 * (first > 0) + (second > 0)]
    for values in (first, second):
        edges = np.quantile(values, np.linspace(0, 1, CONFIDENCE_BINS + 1)[1:-1])
        strata.append(2 * np.searchsorted(edges, values) + (values > 0))
    known = np.hstack([stratum[:, None] == np.unique(stratum) for stratum in strata]).astype(float)
    if reference == grouping:  # a model of one layer has no other
        return Estimate(np.array([np.nan]), 0, 0)
    both = np.stack([group, logits.delta_p(condition, reference)], axis=1)
    flipped, change = (both - known @ np.linalg.lstsq(known, both)[0]).T
    return bootstrap.ratio(flipped * change, flipped**2, group if group.mean() < 0.5 else ~group)


def against_text(
    scores: Mapping[str, np.ndarray],
    text: np.ndarray,
    wrong: np.ndarray,
    relations: np.ndarray | None,
    bootstrap: Bootstrap,
) -> Iterator[Row]:
    """The probes' held-out scores at one layer beside the text-only baseline's."""
    baseline = bootstrap.auroc(text, wrong)
    yield row("auroc", baseline, probe="text_only")
    for probe, values in scores.items():
        yield row("auroc_beyond_text", bootstrap.auroc(values, wrong) - baseline, probe=probe)
    if relations is not None:
        for probe, values in {**scores, "text_only": text}.items():
            within = bootstrap.auroc(values, wrong, relations)
            yield row("auroc_within_relation", within, probe=probe)
