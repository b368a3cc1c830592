"""The layers that are fixed before any result is seen."""

from collections.abc import Mapping
from typing import Any


def reference_layer(settings: Mapping[str, Any], depth: int) -> int:
    return round(settings["reference_depth"] * (depth - 1))


def reference_place(settings: Mapping[str, Any], depth: int) -> tuple[str, str, int]:
    """The site, position and layer that the study and the pathway gate rest on."""
    return settings["sites"][0], settings["positions"][0], reference_layer(settings, depth)


def stated_layers(settings: Mapping[str, Any], depth: int) -> tuple[int, int]:
    """The reference layer and the grouping layer, which differ even in a shallow model."""
    reference = reference_layer(settings, depth)
    grouping = round(settings["grouping_depth"] * (depth - 1))
    return reference, grouping if grouping != reference else (reference - 1) % depth
