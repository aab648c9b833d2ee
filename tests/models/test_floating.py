import numpy as np
import pytest
from mlxtend.feature_selection import SequentialFeatureSelector
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB

from oncobench.errors import NotApplicableError, UserError
from oncobench.fast import discriminant
from oncobench.models import floating
from oncobench.models.floating import FloatingSelection
from oncobench.models.inner_folds import make_inner_folds

FOLDS = StratifiedKFold(2, shuffle=True, random_state=0)
LDA = LinearDiscriminantAnalysis()


def simulate_correlated_features(seed, n=120, p=7, classes=2):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.minimum(np.arange(n) % (classes + 1), classes - 1))
    X = rng.normal(size=(n, p)) @ rng.normal(size=(p, p)) + 0.6 * rng.normal(size=(classes, p))[y]
    return X * rng.uniform(0.1, 50, p) + 100, y


def simulate_redundant_feature():
    """Feature 0 is the best alone, and redundant beside 1 and 2, whose noise cancels."""
    rng = np.random.default_rng(0)
    y = np.arange(200) % 2
    shared, noise = 3 * rng.normal(size=200), rng.normal(size=(200, 4))
    pair = np.column_stack([y + shared, y - shared]) + 0.45 * noise[:, :2]
    return np.column_stack([pair.mean(axis=1) + 0.6 * noise[:, 2], pair, noise[:, 3]]), y


def assert_matches_mlxtend(X, y, estimator, scoring, size):
    reference = SequentialFeatureSelector(
        estimator, (1, size), floating=True, scoring=scoring, cv=FOLDS
    ).fit(X, y)
    selector = FloatingSelection(estimator, max_features=size, scoring=scoring, cv=FOLDS).fit(X, y)
    assert selector.subsets_ == {
        n: (entry["feature_idx"], pytest.approx(entry["avg_score"], abs=1e-9))
        for n, entry in reference.subsets_.items()
    }
    np.testing.assert_array_equal(selector.transform(X), reference.transform(X))
    return selector


def test_backward_step_removes_redundant_feature_as_mlxtend_does():
    X, y = simulate_redundant_feature()
    selector = assert_matches_mlxtend(X, y, LDA, "neg_brier_score", 3)
    forward = SequentialFeatureSelector(LDA, 2, scoring="neg_brier_score", cv=FOLDS).fit(X, y)
    assert 0 in forward.k_feature_idx_
    assert selector.subsets_[2][0] == (1, 2)
    assert selector.subsets_[2][1] > forward.k_score_
    assert selector.report_["backward_steps"] >= 1


@pytest.mark.parametrize(
    ("estimator", "scoring", "classes"),
    [
        (LDA, "neg_brier_score", 2),
        (LinearDiscriminantAnalysis(solver="lsqr"), "neg_brier_score", 3),
        (LDA, "accuracy", 2),
        (LDA, "balanced_accuracy", 3),
        (GaussianNB(), "roc_auc", 2),
    ],
)
@pytest.mark.parametrize("seed", range(2))
def test_floating_selection_matches_mlxtend_at_every_size(estimator, scoring, classes, seed):
    assert_matches_mlxtend(
        *simulate_correlated_features(seed, classes=classes), estimator, scoring, 5
    )


@pytest.mark.parametrize("scoring", discriminant.SCORERS)
def test_discriminant_fold_scores_match_cross_validation(scoring):
    X, y = simulate_correlated_features(5, classes=3)
    split = next(FOLDS.split(X, y))
    fold = discriminant.DiscriminantFold(X - X.mean(axis=0), y, *split, scoring)
    for changes in ([0, 2, 6], [5, 1, 3]):
        subsets = [sorted({1, 3, 5} ^ {change}) for change in changes]
        expected = [
            cross_val_score(LDA, X[:, subset], y, cv=[split], scoring=scoring)[0]
            for subset in subsets
        ]
        np.testing.assert_allclose(
            fold.score_changes((1, 3, 5), np.array(changes)), expected, atol=1e-10
        )


def test_floating_selection_default_fits_no_estimator_on_wide_data(monkeypatch):
    monkeypatch.delattr(floating, "cross_val_score")
    X, y = simulate_redundant_feature()
    wide = np.hstack([np.random.default_rng(1).normal(size=(200, 600)), X])
    selector = FloatingSelection(max_features=4, cv=FOLDS).fit(wide, y)
    expected_scores = cross_val_score(
        LDA, selector.transform(wide), y, cv=FOLDS, scoring="neg_brier_score"
    )
    assert selector.subsets_[1][0] == (600,)
    assert selector.score_ == pytest.approx(expected_scores.mean())


def test_fast_path_matches_slow_path_on_degenerate_features():
    X, y = simulate_correlated_features(0, p=2)
    rare = np.arange(len(y)) == 0
    X = np.column_stack([X, X[:, 0], rare, np.ones(len(y))])
    fast, slow = (FloatingSelection(cv=FOLDS, fast=fast).fit(X, y) for fast in (True, False))
    assert fast.subsets_ == {
        n: (subset, pytest.approx(score)) for n, (subset, score) in slow.subsets_.items()
    }
    assert fast.subsets_[4][0] == (0, 1, 2, 3)


def test_fast_path_excludes_unsupported_parameters():
    assert discriminant.supports_estimator(LDA, "accuracy")
    assert not discriminant.supports_estimator(LDA, "roc_auc")
    for params in ({"priors": np.array([0.5, 0.5])}, {"solver": "lsqr", "shrinkage": 0.1}):
        assert not discriminant.supports_estimator(LinearDiscriminantAnalysis(**params), "accuracy")


def test_floating_selection_returns_fixed_size():
    X, y = simulate_redundant_feature()
    assert FloatingSelection(min_features=4, max_features=4).fit(X, y).selected_ == (0, 1, 2, 3)


def test_inner_folds_keep_groups_and_cap_count_at_smallest_class():
    groups = np.arange(60) // 3
    folds = make_inner_folds(5, (groups < 3).astype(int), groups, 0)
    assert len(folds) == 3
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(60))
    assert not any(set(groups[train]) & set(groups[test]) for train, test in folds)


def test_floating_selection_rejects_invalid_parameters_and_data():
    X, y = simulate_redundant_feature()
    with pytest.raises(UserError, match="min_features is 5"):
        FloatingSelection(min_features=5, max_features=2).fit(X, y)
    with pytest.raises(UserError, match="3 values for 200 rows"):
        FloatingSelection().fit(X, y, groups=[1, 2, 3])
    with pytest.raises(UserError, match="at least 2 folds"):
        FloatingSelection(cv=1).fit(X, y)
    with pytest.raises(NotApplicableError, match="constant"):
        FloatingSelection().fit(0 * X, y)
    with pytest.raises(NotApplicableError, match="two patients"):
        FloatingSelection().fit(X, y, groups=y)
