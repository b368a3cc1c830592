"""A pair's controls."""

from collections.abc import Iterator

import numpy as np

from truthpaths.interventions import random_positions
from truthpaths.sample import Sample
from truthpaths.stats import controls
from truthpaths.stats.bootstrap import Bootstrap
from truthpaths.stats.delta_p import by_probe
from truthpaths.stats.layers import stated_layers
from truthpaths.stats.measures import Row, measures, row
from truthpaths.stats.samples import Probed
from truthpaths.stats.text import text_logits
from truthpaths.steps.job import Job
from truthpaths.store.tables import read_tables


def run(job: Job) -> None:
    probed = Probed.read(job.input("samples"))
    place = {"site": job.settings["sites"][0], "position": job.settings["positions"][0]}
    job.write("controls", measures([] if probed.problem else _rows(job, probed), job.pair | place))


def _rows(job: Job, probed: Probed) -> Iterator[Row]:
    table, wrong, settings = probed.table, probed.wrong, job.settings
    bootstrap = Bootstrap(probed.groups, settings["seed"])
    everywhere = by_probe(read_tables(job.inputs["scores"]), table["id"])
    first = (settings["sites"][0], settings["positions"][0])
    probes = {key[2]: logits for key, logits in everywhere.items() if key[:2] == first}
    reference, grouping = stated_layers(settings, probes["plain"].depth)
    for (site, position, probe), logits in everywhere.items():
        for found in controls.by_layer(logits, wrong, bootstrap, grouping):
            yield found | {"site": site, "position": position, "probe": probe}
    yield from controls.split(probes, bootstrap, reference, grouping)
    if "random" in probes["plain"].after:
        yield _random_share(probed, bootstrap, settings["seed"])

    text = text_logits(
        table["question"].to_list(), table["response"].to_list(), wrong, probed.folds
    )
    names, relations = np.unique(table["relation"].fill_null("").to_numpy(), return_inverse=True)
    scores = {probe: probes[probe].before[reference] for probe in ("plain", "tuned")}
    strata = relations if len(names) > 1 else None
    for found in controls.against_text(scores, text, wrong, strata, bootstrap):
        yield found | {"layer": reference}


def _random_share(probed: Probed, bootstrap: Bootstrap, seed: int) -> Row:
    """Of the tokens that the random knockout hid. The others were the template's."""
    counts = []
    for sample in map(Sample.of, probed.table.iter_rows(named=True)):
        hidden = set(random_positions(sample, seed))
        counts.append((len(hidden.intersection(sample.question_positions)), len(hidden)))
    own, total = np.array(counts).T
    return row("share_from_question", bootstrap.ratio(own, total, total > 0), condition="random")
