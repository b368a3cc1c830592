"""The detectors that read one layer, which each model chooses on its own training folds."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor

from truthpaths.detect.mixture import mixtures
from truthpaths.detect.stacking import calibrated
from truthpaths.stats.bootstrap import auroc
from truthpaths.stats.probes import CHOOSING_TOLERANCE, Splits, fit_plain, fit_tuned
from truthpaths.store.tensors import Tensors


def probe_methods(
    clean: Tensors,
    knocked_out: Tensors,
    names: Sequence[str],
    splits: Splits,
    wrong: Tensor,
    probe: Mapping[str, Any],
    seed: int,
) -> dict[str, Tensor]:
    """Held-out probabilities, by method. `names` are the layers to choose from."""
    plain, tuned = [], []
    for name in names:
        features = clean[name]
        plain.append(
            fit_plain(features, splits, wrong, probe["C"], CHOOSING_TOLERANCE).inner_logits(
                features
            )
        )
        tuned.append(fit_tuned(features, splits, wrong, probe["tuned_C"]).inner_logits(features))

    def best_layers(by_layer: Sequence[Tensor]) -> list[int]:
        quality = [
            [
                auroc(z[t].numpy(), wrong[t].numpy())
                for z, t in zip(logits, splits.training, strict=True)
            ]
            for logits in by_layer
        ]
        return torch.tensor(quality).argmax(dim=0).tolist()

    def finished(by_layer: Sequence[Tensor] | Mapping[int, Tensor], layers: list[int]) -> Tensor:
        own = [by_layer[layer][model] for model, layer in enumerate(layers)]
        return calibrated(torch.stack(own), splits, wrong)

    layers = best_layers(tuned)
    found = {"plain": finished(plain, best_layers(plain)), "tuned": finished(tuned, layers)}
    # At the tuned probe's layer and with its penalties, so that only the mixture differs.
    mixed = {
        layer: mixtures(clean[names[layer]], knocked_out[names[layer]], splits, wrong, probe, seed)
        for layer in set(layers)
    }
    for method in mixed[layers[0]]:
        found[method] = finished({layer: each[method] for layer, each in mixed.items()}, layers)
    return found
