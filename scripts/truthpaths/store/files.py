"""Whole files or none, each with a header that gives its format and provenance."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from truthpaths.errors import InputError

FORMAT_VERSION = 1
HEADER_KEY = "truthpaths"

Header = dict[str, Any]


@contextmanager
def atomically(path: Path) -> Iterator[Path]:
    """Yield a path to write to, which takes the name `path` only once it is whole and on disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial.{path.name}")
    try:
        yield partial
        with partial.open("rb") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomically(path) as partial:
        partial.write_text(text, encoding="utf-8")


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    write_text(path, json.dumps({"format_version": FORMAT_VERSION, **content}, indent=1) + "\n")


def as_metadata(header: Mapping[str, Any]) -> dict[str, str]:
    return {HEADER_KEY: json.dumps({"format_version": FORMAT_VERSION, **header})}


def read_header(path: Path) -> Header:
    """The header of a Parquet or safetensors file, or all of a JSON file."""
    try:
        if path.suffix == ".parquet":
            import polars as pl  # the engine's side of the package runs without it

            with path.open("rb") as file:
                text = pl.read_parquet_metadata(file)[HEADER_KEY]
        elif path.suffix == ".safetensors":
            with safe_open(path, "numpy") as tensors:
                text = (tensors.metadata() or {})[HEADER_KEY]
        else:
            text = path.read_text(encoding="utf-8")
        header = json.loads(text)
        newer = header["format_version"] > FORMAT_VERSION
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Run the target that makes it.") from None
    except (KeyError, TypeError, ValueError, SafetensorError) as error:
        raise InputError(
            f"{path} is damaged, or was not written by truthpaths. Restore it, or delete it and "
            "run the workflow again."
        ) from error
    if newer:
        raise InputError(
            f"{path} has format version {header['format_version']}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade truthpaths."
        )
    return header
