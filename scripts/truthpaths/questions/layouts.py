"""Where each of the known data sets keeps what we need."""

from pathlib import Path

import polars as pl

from truthpaths.errors import InputError
from truthpaths.questions.catalog import KNOWN

_LAYOUTS: dict[str, dict[str, pl.Expr]] = {
    "popqa": {
        "id": pl.col("id"),
        "answers": pl.col("possible_answers"),
        "subject": pl.col("subj"),
        "relation": pl.col("prop"),
        "popularity": pl.col("s_pop"),
    },
    "triviaqa": {
        "id": pl.col("question_id"),
        # The aliases need not include the answer itself.
        "answers": pl.concat_list(
            pl.col("answer").struct.field("value"), pl.col("answer").struct.field("aliases")
        ),
    },
    # Wrapped in a list, an answer that starts with a bracket can't be taken for one.
    "hotpotqa": {"id": pl.col("id"), "answers": pl.concat_list("answer")},
    "nq": {"answers": pl.col("answer")},
}


def known_rows(path: Path, name: str) -> list[dict[str, object]]:
    """Read the file of a known data set into rows with our column names."""
    known = KNOWN[name]
    try:
        if known.file.endswith(".tsv"):
            scan = pl.scan_csv(path, separator="\t", infer_schema=False, glob=False)
        else:
            scan = pl.scan_parquet(path, glob=False)
        return scan.select("question", **_LAYOUTS[name]).collect().to_dicts()
    except pl.exceptions.PolarsError as error:
        raise InputError(
            f"{path}: this is not laid out as {known.title} is ({str(error).splitlines()[0]}). "
            f"Replace it with {known.file} from {known.repo}."
        ) from error
