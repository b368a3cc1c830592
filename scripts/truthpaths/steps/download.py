"""The steps that fetch a model. Beside `questions`, no other step uses the network."""

from pathlib import Path
from typing import Any

from truthpaths import models
from truthpaths.steps.job import Job
from truthpaths.store.files import read_header, write_json

# Beside the pin. Snakemake is not told of it, as it deletes a job's outputs to run it again, which
# `--forceall` or a new conda environment would turn into a silent move to the newest revision.
RESOLVED = "resolved.json"


def pin(job: Job) -> None:
    path, entry = job.outputs["pin"], job.settings["pin"]
    resolved = path.with_name(RESOLVED)
    if resolved.exists() and (earlier := read_header(resolved))["asked"] == _asked(job):
        entry = entry | {"revision": earlier["revision"]}
    _write_pin(job, path, models.pin(entry))


def weights(job: Job) -> None:
    pinned = read_header(job.input("pin"))
    size = models.fetch_weights(pinned)
    write_json(job.outputs["weights"], {"revision": pinned["revision"], "bytes": size})


def refresh(job: Job) -> None:
    """Pin the model again. An unchanged pin is left untouched, so that nothing reruns."""
    path, newest = job.input("pin"), models.pin(job.settings["pin"])
    moved = newest["revision"] != read_header(path)["revision"]
    if moved:
        _write_pin(job, path, newest)
    print(f"{newest['id']} {'moved to' if moved else 'stays at'} {newest['revision']}")


def _asked(job: Job) -> dict[str, Any]:
    return {key: job.settings["pin"][key] for key in ("id", "revision")}


def _write_pin(job: Job, path: Path, pinned: dict[str, Any]) -> None:
    record = {"id": pinned["id"], "revision": pinned["revision"]}
    write_json(path.with_name(RESOLVED), {"asked": _asked(job), "revision": pinned["revision"]})
    write_json(path, {**pinned, "provenance": {"models": {job.wildcards["model"]: record}}})
