"""Probes and ΔP on synthetic activations of Llama-3-8B's shape, against a scikit-learn loop.

PYTHONPATH=scripts python benchmarks/probes.py FOLDER

Both sides fit the plain, tuned and shuffled probes in five folds, one layer at a time from disk.
Ours is one process, as in the workflow. The loop gets one for each core, which suits it best.
"""

import argparse
import os
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import combinations
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.preprocessing import StandardScaler

from truthpaths.stats.folds import FOLDS
from truthpaths.stats.logistic import logits_of
from truthpaths.stats.probes import Splits, fit_probes
from truthpaths.store.tensors import read_tensor, write_tensors

SAMPLES, WIDTH = 4000, 4096
CORES = len(os.sched_getaffinity(0))
CHOICES = (0.0001, 0.001, 0.003, 0.01, 0.1)
Method = Callable[[torch.Tensor, torch.Tensor, np.ndarray, np.ndarray], np.ndarray]


def write_layer(path: Path, wrong: np.ndarray, width: int, layer: int) -> None:
    """A falling spectrum, a few large dimensions, a size that grows with depth, a weak signal."""
    torch.manual_seed(layer)
    spectrum = torch.arange(1, width + 1) ** -0.5
    hidden = torch.randn(2, len(wrong), width) * spectrum
    hidden[0, :, 5:50] += 0.3 * spectrum[5:50] * torch.from_numpy(wrong)[:, None]
    hidden[1] = 0.8 * hidden[0] + 0.6 * hidden[1]
    # The Fourier transform mixes the dimensions, as a random rotation would at far greater cost.
    mixed = torch.fft.fft(hidden[..., torch.randperm(width)])
    found = (mixed.real - mixed.imag + torch.randn(width)) * 0.005 * 1.12**layer
    found[..., :4] *= 20
    write_tensors(path, dict(zip(("clean", "knockout"), found.bfloat16(), strict=True)), {})


def ours(
    clean: torch.Tensor, after: torch.Tensor, wrong: np.ndarray, folds: np.ndarray
) -> np.ndarray:
    """Probabilities [before or after, probe, sample]."""
    splits = Splits(folds)
    weights = fit_probes(clean, splits, torch.from_numpy(wrong), 1.0, CHOICES, seed=0)
    return np.stack([splits.held_out(logits_of(weights, x)).sigmoid() for x in (clean, after)])


def loop(
    clean: torch.Tensor, after: torch.Tensor, wrong: np.ndarray, folds: np.ndarray
) -> np.ndarray:
    both = torch.stack([clean, after]).double().numpy()
    found = np.zeros((2, 3, len(wrong)))

    # Each inner fit serves two outer folds, and is no more exact than a choice needs.
    losses = np.zeros((FOLDS, len(CHOICES)))
    for pair in combinations(range(FOLDS), 2):
        training = ~np.isin(folds, pair)
        scaled = StandardScaler().fit(both[0][training]).transform(both[0])
        fit, own = LogisticRegression(tol=1e-3, max_iter=2000, warm_start=True), scaled[training]
        for index, fit.C in enumerate(CHOICES):
            p = fit.fit(own, wrong[training]).predict_proba(scaled)[:, 1]
            for outer, inner in (pair, pair[::-1]):
                losses[outer, index] += log_loss(wrong[folds == inner], p[folds == inner])

    permuted = wrong[np.random.default_rng(0).permutation(len(wrong))]
    for fold in range(FOLDS):
        held = folds == fold
        scaler = StandardScaler().fit(both[0][~held])
        for probe, labels in enumerate((wrong, wrong, permuted)):
            c, prepared = (
                (CHOICES[losses[fold].argmin()], scaler.transform)
                if probe == 1
                else (1, np.asarray)
            )
            fit = LogisticRegression(C=c, tol=1e-6, max_iter=2000).fit(
                prepared(both[0][~held]), labels[~held]
            )
            found[:, probe, held] = [fit.predict_proba(prepared(x[held]))[:, 1] for x in both]
    return found


def on_layer(method: Method, wrong: np.ndarray, path: Path) -> tuple[np.ndarray, float]:
    """Its probabilities, and the most gigabytes that this process has held."""
    clean, after = (read_tensor(path, name).float() for name in ("clean", "knockout"))
    found = method(clean, after, wrong, np.arange(len(wrong)) % FOLDS)
    return found, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def measure(
    method: Method, paths: list[Path], wrong: np.ndarray, processes: int
) -> tuple[np.ndarray, float]:
    """Its probabilities and seconds, with the cores shared out among new processes."""
    os.environ["OMP_NUM_THREADS"] = str(CORES // processes)
    start = time.perf_counter()
    with ProcessPoolExecutor(processes, get_context("spawn")) as pool:
        found, peaks = zip(*pool.map(partial(on_layer, method, wrong), paths), strict=True)
    seconds = time.perf_counter() - start
    print(f"{method.__name__}: {seconds:.0f} s, {processes} × {max(peaks):.1f} GB", flush=True)
    return np.stack(found), seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for 2 GB of activations")
    parser.add_argument("--layers", type=int, nargs="+", default=range(32))
    options = parser.parse_args()
    wrong = np.random.default_rng(0).random(SAMPLES) < 0.6
    paths = [options.folder / f"{layer}.safetensors" for layer in options.layers]
    for layer, path in zip(options.layers, paths, strict=True):
        write_layer(path, wrong, WIDTH, layer)
    found, seconds = measure(ours, paths, wrong, processes=1)
    expected, loop_seconds = measure(loop, paths, wrong, processes=CORES)
    print(f"{loop_seconds / seconds:.1f} times as fast")
    gap = np.abs(found - expected)
    print(f"Gap in probability: {np.quantile(gap, 0.99):.1e} (99%), {gap.max():.1e} (most)")


if __name__ == "__main__":
    main()
