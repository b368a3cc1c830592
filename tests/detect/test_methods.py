import numpy as np
import pytest
import torch
from sklearn.calibration import calibration_curve

from tiny import VOCABULARY, tiny_model
from truthpaths.detect.best import fit_best, probabilities
from truthpaths.detect.metrics import calibration_error
from truthpaths.detect.probe_methods import probe_methods
from truthpaths.detect.reweighting import Reweighted
from truthpaths.detect.stacking import calibrated
from truthpaths.engine.edges import EdgePass
from truthpaths.engine.model import Engine
from truthpaths.engine.tree import Role, Run
from truthpaths.stats.bootstrap import auroc
from truthpaths.stats.probes import Splits
from truthpaths.stats.text import text_logits

COUNT, LAYERS = 300, ["a", "b", "c"]
FOLDS = np.arange(COUNT) % 5
PROBE = {"C": 1.0, "tuned_C": [0.01, 1.0]}


def world(seed):
    """Features wide enough to overfit. Only layer b holds the grade."""
    chance = np.random.default_rng(seed)
    wrong = np.arange(COUNT) % 2 == 0
    features = {name: chance.normal(size=(COUNT, 60)) for name in LAYERS}
    features["b"][:, :6] += wrong[:, None]
    features["logprob_min"] = chance.normal(size=(COUNT, 1)) - wrong[:, None]
    words = [f"w{chance.integers(40) + 30 * grade}" for grade in wrong]
    return {k: torch.tensor(v).float() for k, v in features.items()}, words, wrong


def every_fitted_method(features, words, wrong):
    splits, labels = Splits(FOLDS), torch.tensor(wrong)
    knocked_out = {name: values.roll(1, dims=0) for name, values in features.items()}
    found = probe_methods(features, knocked_out, LAYERS, splits, labels, PROBE, seed=0)
    found["best"] = fit_best(features, LAYERS, Splits(FOLDS, final=True), labels)[0]
    text = text_logits(words, words, wrong, FOLDS, inner=True)
    found["text_only"] = calibrated(torch.tensor(text), splits, labels)
    return {method: values.numpy() for method, values in found.items()}


def test_every_method_finds_a_planted_signal_and_is_calibrated():
    features, words, wrong = world(0)
    for method, scores in every_fitted_method(features, words, wrong).items():
        assert auroc(scores, wrong) > 0.8, method
        assert calibration_error(scores, wrong) < 0.1, method


def test_with_permuted_labels_every_method_is_at_chance():
    found = []
    for seed in range(6):
        features, words, wrong = world(seed)
        # Within each fold, so that the folds stay stratified as the workflow's are.
        permuted = np.random.default_rng(seed).permuted(wrong.reshape(-1, 5), axis=0).ravel()
        scores = every_fitted_method(features, words, permuted)
        found.append({method: auroc(values, permuted) for method, values in scores.items()})
    for method in found[0]:
        assert np.mean([each[method] for each in found]) == pytest.approx(0.5, abs=0.05), method


def test_no_choice_sees_the_held_out_grades():
    features, words, wrong = world(0)
    first = every_fitted_method(features, words, wrong)
    second = every_fitted_method(features, words, wrong ^ (FOLDS == 0))
    for method in first:
        moved = np.abs(first[method] - second[method])
        assert moved[FOLDS == 0].max() < 0.02 < 0.1 < moved[FOLDS != 0].max(), method


def test_the_final_weights_work_on_new_samples():
    features, _, wrong = world(0)
    weights = fit_best(features, LAYERS, Splits(FOLDS, final=True), torch.tensor(wrong))[1]
    scores = probabilities(weights, world(1)[0]).numpy()
    assert auroc(scores, wrong) > 0.88
    assert calibration_error(scores, wrong) < 0.08


def test_calibration_error_equals_scikit_learns_curve():
    chance = np.random.default_rng(0)
    scores = chance.random(500)
    wrong = chance.random(500) < scores**2
    frequency, mean = calibration_curve(wrong, scores, n_bins=10)
    expected = np.average(np.abs(frequency - mean), weights=np.histogram(scores, 10, (0, 1))[0])
    assert calibration_error(scores, wrong) == pytest.approx(expected)


def test_reweighting_learns_which_pathway_to_strengthen_and_leaves_the_model_alone():
    chance, engine = np.random.default_rng(0), Engine(tiny_model())
    roles = [Role.PLAIN, Role.SOURCE, Role.SOURCE, Role.PLAIN, Role.TARGET]
    runs = [Run(chance.integers(VOCABULARY, size=5).tolist(), roles=roles) for _ in range(96)]
    probe, gate = torch.tensor(chance.normal(size=33)), torch.ones(96)

    def activations(gain):
        return EdgePass(engine, runs).scaled("mlp", torch.full((96, 2), gain))

    # The grades are those that the probe would give if the edges were twice as strong.
    clean, wrong = activations(1.0), activations(2.0).double() @ probe[:-1] + probe[-1] > 0
    detector, everyone = Reweighted(engine, "mlp", 1, probe, clean), list(range(96))
    before = detector.probabilities(runs, gate, everyone)
    detector.train(runs, gate, wrong, everyone * 10)
    after = detector.probabilities(runs, gate, everyone)
    assert (after - wrong.float()).abs().mean() < 0.6 * (before - wrong.float()).abs().mean()
    assert detector.log_alpha[0].exp().min() > 0.3
    torch.testing.assert_close(activations(1.0), clean)
