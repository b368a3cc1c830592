"""What the terminal says when a run ends."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from truthpaths.outputs import OPTIONAL

RESULTS = Path("results")


def success(targets: Iterable[str]) -> str:
    return "\n".join(["", *_good_news(set(targets) or {"all"})])


def _good_news(targets: set[str]) -> Iterator[str]:
    if targets & {"all", *OPTIONAL} and (RESULTS / "report.html").exists():
        from truthpaths.store.tables import read_table

        for pair in read_table(RESULTS / "counts.parquet").drop_nulls("problem").to_dicts():
            yield f"Left out: {pair['model']} on {pair['dataset']} has {pair['problem']}"
        yield f"The report is {(RESULTS / 'report.html').resolve()}"
        figure = (RESULTS / "figures/delta_p.png").resolve()
        yield f"The figure is {figure} (also .svg, .pdf, .html)"
    else:
        yield f"The results are in {RESULTS.resolve()}"


def failure(since: float) -> str:
    """The short messages of this run's failed jobs, which Snakemake's own output buries."""
    logs = (path for path in Path("logs").rglob("*.log") if path.stat().st_mtime >= since)
    texts = (path.read_text(encoding="utf-8").strip() for path in logs)
    return "\n".join(["", *sorted({text for text in texts if text.startswith("Error: ")})])
