"""Fill the report's template."""

import base64
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2
import polars as pl

from truthpaths.charts.style import title_of
from truthpaths.report.browser import pair_samples
from truthpaths.report.findings import Findings, interval


def render(
    tables: Mapping[str, pl.DataFrame],
    figures: Mapping[str, Path],
    pair_files: Sequence[tuple[Path, Path]],
    provenance: Mapping[str, Any],
) -> str:
    """`pair_files` are each pair's samples and ΔP, in the order of the table `counts`."""
    settings = provenance["settings"]
    reading = {"site": settings["sites"][0], "position": settings["positions"][0]}
    controls = tables["controls"].filter(**reading).partition_by("model", "dataset", as_dict=True)
    pairs = tables["counts"].to_dicts()
    for pair, (samples, delta_p) in zip(pairs, pair_files, strict=True):
        pair |= {"title": title_of(pair["dataset"]), "layer": None}
        if not pair["problem"]:
            own = controls[pair["model"], pair["dataset"]]
            findings = Findings(own)
            shares = own.filter(measure="share_from_question")["value"].to_list()
            pair |= {"layer": findings.layer, "sentences": findings.sentences(), "shares": shares}
        pair["samples"] = pair_samples(samples, delta_p, reading, pair["layer"], len(pairs))

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"interval": interval, "dataset": title_of}
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    return environment.get_template("page.html.jinja").render(
        pairs=pairs,
        browsed=[{key: p[key] for key in ("model", "title", "layer", "samples")} for p in pairs],
        shown=sum(len(pair["samples"]) for pair in pairs),
        asked=sum(pair["questions"] for pair in pairs),
        reading=reading,
        tables={name: table.to_dicts() for name, table in tables.items() if name != "controls"},
        figures={
            name: base64.b64encode(path.read_bytes()).decode() for name, path in figures.items()
        },
        provenance=provenance,
        settings=json.dumps(settings, indent=1, ensure_ascii=False),
    )
