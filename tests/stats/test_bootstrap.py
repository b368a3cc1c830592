import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from truthpaths.stats.bootstrap import Bootstrap, weighted_auroc
from truthpaths.stats.delta_p import delta_p, flips
from truthpaths.stats.folds import assign_folds, fold_groups, why_no_probe


def test_weighted_auroc_equals_scikit_learn_with_ties():
    chance = np.random.default_rng(0)
    scores, positive = chance.integers(9, size=80), chance.random(80) < 0.3
    counts = chance.integers(4, size=(80, 5)).astype(float)
    expected = [roc_auc_score(positive, scores, sample_weight=column) for column in counts.T]
    np.testing.assert_allclose(weighted_auroc(scores, positive)(counts), expected)


def test_auroc_within_strata_counts_only_their_own_pairs():
    chance = np.random.default_rng(0)
    strata = chance.integers(4, size=90)
    scores, positive = strata + chance.integers(3, size=90), chance.random(90) < strata / 3
    pairs = positive[:, None] & ~positive & (strata[:, None] == strata)
    expected = (np.sign(scores[:, None] - scores)[pairs].mean() + 1) / 2
    found = Bootstrap(np.arange(90), 0).auroc(scores, positive, strata)
    assert found.value == pytest.approx(expected)


@pytest.mark.parametrize("groups", [60, 200])
def test_intervals_cover_the_populations_mean_about_95_times_in_100(groups):
    chance = np.random.default_rng(0)

    def sample(count):
        """A fixed probe's ΔP, where questions of one subject behave alike."""
        group = np.repeat(np.arange(count), chance.integers(1, 5, size=count))
        before = 3 * chance.normal(size=count)[group] + chance.normal(size=len(group))
        after = before + 3 * chance.normal(size=count)[group] + chance.normal(size=len(group))
        return group, delta_p(before, after), flips(before, after)

    _, change, flipped = sample(300_000)
    truth = {side: change[flipped == side].mean() for side in (True, False)}
    covered = []
    for seed in range(300):
        group, change, flipped = sample(groups)
        bootstrap = Bootstrap(group, seed)
        for side, mean in truth.items():
            found = bootstrap.mean(change, flipped == side).summary()
            covered.append(found["ci_low"] <= mean <= found["ci_high"])
    assert 0.925 <= np.mean(covered) <= 0.975


def test_a_group_of_fewer_than_five_has_no_estimate():
    found = Bootstrap(np.arange(9), 0).mean(np.arange(9.0), np.arange(9) < 4).summary()
    assert found == {"n": 4, "value": None, "ci_low": None, "ci_high": None}


def test_shared_texts_and_subjects_link_questions_into_one_group():
    groups = fold_groups(["A?", "a", "B?", "C?", "D?"], ["x", "y", "Y", None, None])
    assert len(set(groups[:3])) == 1
    assert len(set(groups)) == 3


def test_folds_keep_groups_whole_and_spread_a_rare_grade():
    chance = np.random.default_rng(0)
    groups, wrong = chance.integers(400, size=500), chance.random(500) < 0.95
    folds = assign_folds(groups, wrong, seed=0)
    assert len(set(zip(groups, folds, strict=True))) == len(set(groups))
    assert np.ptp(np.bincount(folds[~wrong])) <= 1
    assert np.ptp(np.bincount(folds)) <= 3


def test_too_few_of_a_grade_are_reported_with_the_counts():
    folds = np.arange(50) % 5
    assert "9 right and 41 wrong" in why_no_probe(np.arange(50) >= 9, folds)
    assert why_no_probe(np.arange(50) >= 10, folds) is None
    assert "too few distinct" in why_no_probe(folds > 0, folds)
