"""Plain sentences on what one pair's controls support, at the layer that was fixed in advance."""

from collections.abc import Mapping
from typing import Any

import polars as pl

Found = Mapping[str, Any]


def interval(found: Found, digits: int = 2, sign: str = "") -> str:
    def number(value: float) -> str:
        return f"{round(value, digits) + 0:{sign}.{digits}f}".replace("-", "−")

    if found["value"] is None:
        return "too few to say"
    if found["ci_low"] is None:
        return number(found["value"])
    return f"{number(found['value'])} [{number(found['ci_low'])}, {number(found['ci_high'])}]"


def _side(found: Found, of: float = 0) -> int:
    """1 if the whole interval is above the value, −1 if it is below, else 0."""
    return 0 if found["ci_low"] is None else (found["ci_low"] > of) - (found["ci_high"] < of)


class Findings:
    """`controls` holds one pair's rows, at one site and position."""

    def __init__(self, controls: pl.DataFrame) -> None:
        self._controls = controls
        self.layer: int = controls.filter(measure="split_gap")["layer"].item()

    def _get(self, measure: str, probe: str = "plain", **labels: str) -> Found:
        rows = self._controls.filter(measure=measure, probe=probe, layer=self.layer, **labels)
        return rows.row(0, named=True) if rows.height else {}

    @property
    def has_split(self) -> bool:
        """Only beyond both nulls, and for a probe that knows something."""
        gaps = ("split_gap", "split_gap_beyond_shuffled", "split_gap_beyond_random")
        beyond = all((gap := self._get(name)) and _side(gap) < 0 for name in gaps)
        return beyond and _side(self._get("auroc"), 0.5) > 0

    def sentences(self) -> list[str]:
        return [self._probe(), self._curve(), self._reliance(), self._split()]

    def _probe(self) -> str:
        plain, lead = self._get("auroc"), self._get("auroc_beyond_text")
        standing = {1: "better than", 0: "not clearly different from", -1: "worse than"}[
            _side(lead)
        ]
        text = (
            f"The plain probe has AUROC {interval(plain)}"
            f"{'' if _side(plain, 0.5) > 0 else ', no better than chance'}, and the tuned one "
            f"{interval(self._get('auroc', 'tuned'))}. The plain probe is {standing} the words "
            f"alone, which give {interval(self._get('auroc', 'text_only'))}."
        )
        if within := self._get("auroc_within_relation"):
            text += f" Within a relation it has {interval(within)}."
        return text

    def _curve(self) -> str:
        def change(probe: str, pathway: str) -> str:
            found = self._get("delta_p_own_flips", probe, condition="knockout", pathway=pathway)
            return interval(found, 0)

        share = self._get("share_flipped", condition="knockout")["value"]
        return (
            f"{share:.0%} of the answers are Q-Anchored. Their ΔP is "
            f"{change('plain', 'Q-Anchored')}, and the others' is {change('plain', 'A-Anchored')}. "
            f"For a probe that knows nothing, Q-Anchored ΔP is {change('shuffled', 'Q-Anchored')}."
        )

    def _reliance(self) -> str:
        if not (excess := self._get("excess_auroc_lost")):
            return "The random knockout was not run, so the exact tokens have no null to beat."
        verdict = {
            1: "The probe relies on the exact question tokens more than on others",
            0: "The exact question tokens matter no more than the nulls",
            -1: "The exact question tokens matter less than random ones",
        }[_side(excess)]
        return (
            f"{verdict}: the AUROC lost by hiding them, beyond that lost by hiding random tokens, "
            f"is {interval(excess, 3, '+')}."
        )

    def _split(self) -> str:
        gap = self._get("split_gap")
        if gap["value"] is None:
            return "Too few verdicts flip to test for two pathways."
        if self.has_split:
            verdict = "The split into two pathways goes beyond both nulls"
            if any(self._get(f"split_gap_of_{n}")["value"] is None for n in ("shuffled", "random")):
                verdict += ", one of which flips too few verdicts to have a gap at all"
        elif self._get("split_gap_beyond_random"):
            verdict = "The split into two pathways shows no more than the nulls"
        else:
            verdict = "The split into two pathways cannot be judged without that null"
        return (
            f"{verdict}: with groups fixed at another layer and matched for confidence, ΔP differs "
            f"between them by {interval(gap, 0)}."
        )
