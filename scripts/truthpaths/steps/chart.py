"""Draw one chart in every format."""

from truthpaths.charts.catalog import draw
from truthpaths.charts.save import save
from truthpaths.charts.style import Layout
from truthpaths.steps.job import Job
from truthpaths.store.tables import read_tables


def run(job: Job) -> None:
    layout = Layout(**job.settings["chart"], datasets=job.settings["dataset_names"])
    name = job.wildcards.get("chart", "delta_p")
    save(draw(name, read_tables(job.inputs["tables"]), layout), job.outputs)
