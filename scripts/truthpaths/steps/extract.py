"""Store the activations of one shard: clean and knocked out, or under one further condition."""

from collections.abc import Mapping, Sequence

from torch import Tensor

from truthpaths import interventions
from truthpaths.donors import donor_for
from truthpaths.extraction import extract
from truthpaths.interventions import Intervention
from truthpaths.sample import Sample
from truthpaths.steps.job import Job
from truthpaths.steps.loading import working
from truthpaths.steps.shard import decoded_beside, usable_rows
from truthpaths.store.files import read_header
from truthpaths.store.tables import read_table
from truthpaths.store.tensors import by_layer, read_tensor, write_tensors

Cases = Sequence[tuple[Sample, Intervention]]


def clean_and_knockout(job: Job) -> None:
    samples = [Sample.of(row) for row in usable_rows(job)]
    cases = {
        "clean": [(sample, interventions.clean(sample)) for sample in samples],
        "knockout": [(sample, interventions.knockout(sample)) for sample in samples],
    }
    _store(job, "extract", cases)
    decoded_beside(job.input("marks")).unlink(missing_ok=True)


def further(job: Job) -> None:
    condition, seed, rows = job.wildcards["condition"], job.settings["seed"], usable_rows(job)
    samples = [Sample.of(row) for row in rows]
    if condition == "random":
        cases = [(sample, interventions.random_knockout(sample, seed)) for sample in samples]
    elif condition == "answer_only":
        cases = [(sample, interventions.answer_only(sample)) for sample in samples]
    else:
        # Patching asks whether a right answer comes to look wrong, so only those are patched.
        correct = set(read_table(job.input("grades")).filter("correct")["id"])
        pool = usable_rows(job, "donors")
        cases = [
            (
                sample,
                interventions.patch(sample, donor)
                if condition == "patch"
                else interventions.random_patch(sample, donor, seed),
            )
            for row, sample in zip(rows, samples, strict=True)
            if sample.id in correct and (donor := donor_for(row, pool, seed))
        ]
    _store(job, f"extract_{condition}", {"activations": cases})


def _store(job: Job, stage: str, outputs: Mapping[str, Cases]) -> None:
    sites, positions = job.settings["sites"], job.settings["positions"]
    everything = [case for cases in outputs.values() for case in cases]

    def write(name: str, tensors: Mapping[str, Tensor]) -> None:
        ids = [sample.id for sample, _ in outputs[name]]
        write_tensors(job.outputs[name], tensors, {"ids": ids, "provenance": job.provenance()})

    if not everything:
        with job.timed(stage):
            for name in outputs:
                write(name, {})
        return
    with working(job, stage, len(everything) * len(positions)) as engine:
        after_softmax = job.settings.get("knockout") == "after_softmax"
        decoded = _decoded(job) if "clean" in outputs else None
        found = extract(engine, everything, sites, positions, after_softmax, decoded)
        for name, part in zip(outputs, found.chunk(len(outputs)), strict=True):
            write(name, by_layer(part, sites, positions))


def _decoded(job: Job) -> dict[tuple[str, int], Tensor]:
    path = decoded_beside(job.input("marks"))
    if not path.exists() or (header := read_header(path))["sites"] != job.settings["sites"]:
        return {}
    places = ((id_, position) for id_, position in header["places"])
    return dict(zip(places, read_tensor(path, "activations"), strict=True))
