"""What a result was made from. Each file inherits the record of its inputs, and adds to it."""

from collections.abc import Mapping
from importlib.metadata import PackageNotFoundError, version
from typing import Any

LIBRARIES = ("torch", "transformers", "tokenizers", "numpy", "scikit-learn", "polars", "altair")
SEPARATOR = " | "


def library_versions() -> dict[str, str]:
    versions = {}
    for name in ("truthpaths", *LIBRARIES):
        try:
            versions[name] = version(name)
        except PackageNotFoundError:  # a checkout is not installed
            continue
    return versions


def merged(*records: Mapping[str, Any]) -> dict[str, Any]:
    """Where records differ in a text, as when shards ran on two kinds of GPU, both are kept."""
    result: dict[str, Any] = {}
    for record in records:
        for key, new in record.items():
            old = result.get(key)
            if isinstance(old, dict) and isinstance(new, dict):
                new = merged(old, new)
            elif isinstance(old, str) and isinstance(new, str) and old != new:
                new = SEPARATOR.join(sorted({*old.split(SEPARATOR), *new.split(SEPARATOR)}))
            result[key] = new
    return result
