"""The steps that fetch a model. Beside `questions`, no other step uses the network."""

from pathlib import Path

from truthpaths import models
from truthpaths.steps.job import Job
from truthpaths.store.files import read_header, write_json


def pin(job: Job) -> None:
    _write_pin(job.outputs["pin"], job.wildcards["model"], models.pin(job.settings["pin"]))


def weights(job: Job) -> None:
    pinned = read_header(job.input("pin"))
    size = models.fetch_weights(pinned)
    write_json(job.outputs["weights"], {"revision": pinned["revision"], "bytes": size})


def refresh(job: Job) -> None:
    """Pin the model again. An unchanged pin is left untouched, so that nothing reruns."""
    path, newest = job.input("pin"), models.pin(job.settings["pin"])
    moved = newest["revision"] != read_header(path)["revision"]
    if moved:
        _write_pin(path, job.wildcards["model"], newest)
    print(f"{newest['id']} {'moved to' if moved else 'stays at'} {newest['revision']}")


def _write_pin(path: Path, name: str, pinned: dict[str, object]) -> None:
    record = {"id": pinned["id"], "revision": pinned["revision"]}
    write_json(path, {**pinned, "provenance": {"models": {name: record}}})
