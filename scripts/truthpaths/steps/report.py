"""Write report.html."""

from truthpaths.report.page import render
from truthpaths.steps.job import Job
from truthpaths.store.files import write_text
from truthpaths.store.tables import read_table


def run(job: Job) -> None:
    tables = {path.stem: read_table(path) for path in job.inputs["tables"]}
    figures = {path.stem: path for path in job.inputs["figures"]}
    pair_files = list(zip(job.inputs["samples"], job.inputs["delta_p"], strict=True))
    write_text(job.outputs["report"], render(tables, figures, pair_files, job.provenance()))
