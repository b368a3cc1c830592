"""Parquet tables."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from truthpaths.store.files import as_metadata, atomically, read_header


def write_table(path: Path, table: pl.DataFrame, provenance: Mapping[str, Any]) -> None:
    with atomically(path) as partial:
        table.write_parquet(partial, metadata=as_metadata({"provenance": provenance}))


def read_table(path: Path, columns: Sequence[str] | None = None) -> pl.DataFrame:
    read_header(path)
    return pl.read_parquet(path, columns=list(columns) if columns else None, glob=False)


def read_tables(paths: Iterable[Path]) -> pl.DataFrame:
    return pl.concat(read_table(path) for path in paths)
