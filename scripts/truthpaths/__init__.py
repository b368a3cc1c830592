"""Two pathways to truthfulness: probe a language model, and test what the probe rests on."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from truthpaths.detect.detector import Detector
    from truthpaths.errors import InputError
    from truthpaths.results import Results

__all__ = ["Detector", "InputError", "Results"]
_MODULES = {"Detector": "detect.detector", "InputError": "errors", "Results": "results"}


def __getattr__(name: str) -> Any:
    # On first use, so that a chart never imports torch and a dry run imports next to nothing.
    if name not in _MODULES:
        raise AttributeError(f"module 'truthpaths' has no attribute {name!r}")
    return getattr(import_module(f"truthpaths.{_MODULES[name]}"), name)
