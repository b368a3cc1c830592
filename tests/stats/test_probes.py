import numpy as np
import pytest
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from truthpaths.stats.gate import pathway_labels
from truthpaths.stats.logistic import logits_of
from truthpaths.stats.probes import Splits, fit_plain, fit_probes, fit_tuned

CHOICES = [0.001, 0.03, 1.0]


def activations(samples=150, width=40, scale=1.0, seed=0):
    """Correlated and off centre, with one huge dimension and one dead one, as real ones are."""
    chance = np.random.default_rng(seed)
    hidden = chance.normal(size=(samples, width)) / np.arange(1, width + 1) ** 0.7
    features = scale * (hidden @ chance.normal(size=(width, width)) + 3)
    features[:, 0] *= 100
    features[:, 1] = 7
    wrong = 3 * hidden[:, 1] + chance.normal(size=samples) > -1
    return features.astype(np.float32), wrong, np.arange(samples) % 5


def exact(c):
    return LogisticRegression(C=c, solver="newton-cg", tol=1e-12, max_iter=500)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("width", "scale"), [(40, 0.01), (40, 1), (260, 1), (260, 30)])
def test_plain_equals_scikit_learn(width, scale):
    x, wrong, folds = activations(width=width, scale=scale)
    features = torch.tensor(x)
    found = fit_plain(features, Splits(folds), torch.tensor(wrong), 1.0).held_out(features)
    for fold in range(5):
        held = folds == fold
        fit = exact(1.0).fit(x[~held].astype(float), wrong[~held])
        expected = fit.predict_proba(x[held].astype(float))[:, 1]
        np.testing.assert_allclose(found[held].sigmoid(), expected, atol=1e-3)


def test_tuned_equals_nested_cross_validation_in_scikit_learn():
    x, wrong, folds = activations()
    features = torch.tensor(x)
    found = fit_tuned(features, Splits(folds), torch.tensor(wrong), CHOICES).held_out(features)

    def predicted(c, training, held):
        fit = make_pipeline(StandardScaler(), exact(c)).fit(
            x[training].astype(float), wrong[training]
        )
        return fit.predict_proba(x[held])[:, 1]

    def inner_loss(c, fold):
        return sum(
            log_loss(wrong[folds == k], predicted(c, (folds != k) & (folds != fold), folds == k))
            for k in set(range(5)) - {fold}
        )

    for fold in range(5):
        best = min(CHOICES, key=lambda c, fold=fold: inner_loss(c, fold))
        expected = predicted(best, folds != fold, folds == fold)
        np.testing.assert_allclose(found[folds == fold].sigmoid(), expected, atol=1e-3)


def test_no_probe_or_pathway_label_knows_the_grades_of_its_held_out_fold():
    x, wrong, folds = activations()
    features, splits = torch.tensor(x), Splits(folds)
    knocked_out = features.roll(1, dims=0)
    grades = [torch.tensor(wrong), torch.tensor(wrong ^ (folds == 0))]
    first, second = (fit_probes(features, splits, g, 1.0, CHOICES, seed=0) for g in grades)
    moved = logits_of(first - second, features).abs().amax(dim=-1)[:2]  # [plain or tuned, model]
    assert moved[:, 0].max() < 0.01 < 0.1 < moved[:, 1:].min()
    fits = (fit_plain(features, splits, g, 1.0) for g in grades)
    first, second = (pathway_labels(fit, features, knocked_out) for fit in fits)
    assert first[0].equal(second[0])
    assert not first[1].equal(second[1])


def test_a_subset_with_one_class_or_none_still_has_a_solution():
    x, wrong, folds = activations()
    features, labels = torch.tensor(x), torch.tensor(wrong)
    only_wrong = fit_tuned(features, Splits(folds), labels, CHOICES, subset=labels)
    nothing = fit_tuned(features, Splits(folds), labels, CHOICES, subset=labels & False)
    assert only_wrong.held_out(features).min() > 5
    assert nothing.held_out(features).abs().max() == 0
