"""A whole data set in its seeded order, so that asking for more questions leaves it as it is."""

from pathlib import Path

from truthpaths.digests import file_digest
from truthpaths.questions.order import seeded_order
from truthpaths.questions.read import read_questions
from truthpaths.steps.job import Job


def run(job: Job) -> None:
    source = job.settings["source"]
    if job.hints["path"]:
        path = Path(job.hints["path"])
    else:
        from truthpaths.hub import fetch_dataset_file

        path = fetch_dataset_file(source["id"], source["file"], source["revision"], None)
    table = read_questions(
        path, known=source["known"], columns=source["columns"], sheet=source["sheet"]
    )
    facts = {key: value for key, value in source.items() if value and key != "known"}
    facts |= {"file": source["file"] or path.name, "checksum": file_digest(path)}
    job.record("datasets", job.wildcards["dataset"], facts | {"rows": table.height})
    job.write("questions", seeded_order(table, job.settings["seed"]))
