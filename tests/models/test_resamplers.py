import numpy as np
import pytest
from imblearn.combine import SMOTEENN
from imblearn.over_sampling import ADASYN, SMOTE, BorderlineSMOTE
from scipy.spatial.distance import cdist
from sklearn.base import clone

from oncobench.errors import NotApplicableError
from oncobench.models.imbalance import Oversampler
from oncobench.models.resamplers import RESAMPLERS

SAMPLERS = [
    name for name, resampler in RESAMPLERS.items() if hasattr(resampler.estimator, "fit_resample")
]


def make_blobs(*sizes, separation=1.0, seed=0):
    y = np.repeat(np.arange(len(sizes)), sizes)
    return np.random.default_rng(seed).normal(size=(len(y), 3)) + separation * y[:, None], y


def apply_resampler(name, X, y):
    return clone(RESAMPLERS[name].estimator).set_params(random_state=0).fit_resample(X, y)


def sort_rows(X):
    return sorted(map(tuple, X))


@pytest.mark.parametrize(
    ("name", "sizes"), [("smote", [78, 364]), ("under", [39, 39]), ("nearmiss", [39, 39])]
)
def test_resampler_class_counts_match_yang_liver_cohort(name, sizes):
    assert np.bincount(apply_resampler(name, *make_blobs(39, 364))[1]).tolist() == sizes


@pytest.mark.parametrize(
    ("name", "oracle"),
    [
        ("smote", SMOTE(sampling_strategy={0: 40})),
        ("adasyn", ADASYN()),
        ("borderline_smote", BorderlineSMOTE()),
        ("smote_enn", SMOTEENN()),
    ],
)
def test_oversampler_matches_imbalanced_learn(name, oracle):
    X, y = make_blobs(20, 90)
    expected = oracle.set_params(random_state=0).fit_resample(X, y)
    assert len(expected[1]) != len(y)
    for actual, expected_array in zip(apply_resampler(name, X, y), expected, strict=True):
        np.testing.assert_array_equal(actual, expected_array)


@pytest.mark.parametrize("smallest", [3, 12])
def test_nearmiss_keeps_samples_nearest_to_minority(smallest):
    X, y = make_blobs(smallest, 60)
    distance = np.sort(cdist(X[y == 1], X[y == 0]), axis=1)[:, :5].mean(axis=1)
    resampled, labels = apply_resampler("nearmiss", X, y)
    assert sort_rows(resampled[labels == 1]) == sort_rows(
        X[y == 1][np.argsort(distance)[:smallest]]
    )


def test_tomek_removes_majority_sample_of_each_link():
    X, y = make_blobs(25, 80)
    nearest = np.argsort(cdist(X, X), axis=1)[:, 1]
    linked = (nearest[nearest] == np.arange(len(y))) & (y == 1) & (y[nearest] == 0)
    assert linked.any()
    assert sort_rows(apply_resampler("tomek", X, y)[0]) == sort_rows(X[~linked])


def test_smote_doubles_each_minority_up_to_majority_count():
    labels = apply_resampler("smote", *make_blobs(1, 2, 4, 10, 30, 40))[1]
    assert np.bincount(labels).tolist() == [1, 4, 8, 20, 40, 40]


def test_smote_limits_neighbour_count_per_class():
    X, y = make_blobs(2, 15, 40)
    expected, labels = SMOTE(sampling_strategy={1: 30}, random_state=0).fit_resample(X, y)
    actual, actual_labels = apply_resampler("smote", X, y)
    assert sort_rows(actual[actual_labels == 1]) == sort_rows(expected[labels == 1])


def test_oversampler_does_not_round_integer_features():
    X, y = np.array([[0], [1], [5], [6], [7], [8]]), np.array(list("aabbbb"))
    synthetic = Oversampler(random_state=0).fit_resample(X, y)[0][6:]
    assert len(synthetic) == 2
    assert ((synthetic > 0) & (synthetic < 1)).all()


@pytest.mark.parametrize("name", ["adasyn", "borderline_smote"])
def test_oversampler_skips_class_without_borderline_samples(name):
    X, y = make_blobs(12, 40, separation=50)
    np.testing.assert_array_equal(apply_resampler(name, X, y)[0], X)


def test_adasyn_skips_deficit_that_rounds_to_zero():
    X, y = make_blobs(39, 40, separation=0)
    np.testing.assert_array_equal(apply_resampler("adasyn", X, y)[0], X)


@pytest.mark.parametrize(
    ("name", "positions", "y", "reason"),
    [
        ("smote", [0, 1, 2], [0, 1, 1], "two real ones"),
        ("under", [0, 1, 2], [1, 1, 1], "only one class"),
        ("smote_enn", range(8), [0, 1] * 4, "every sample of a class"),
        ("tomek", [0, 10, 11, 20, 21, 40], [0, 1, 2, 1, 2, 2], "every sample of a class"),
    ],
)
def test_resampler_raises_not_applicable_with_reason(name, positions, y, reason):
    with pytest.raises(NotApplicableError, match=reason):
        apply_resampler(name, np.array(positions, dtype=float)[:, None], np.array(y))


@pytest.mark.parametrize("name", SAMPLERS)
def test_resampler_keeps_every_class_or_raises_not_applicable(name):
    success_count = 0
    for seed in range(25):
        rng = np.random.default_rng(seed)
        X, y = make_blobs(*rng.integers(1, 12, rng.integers(2, 5)), separation=2, seed=seed)
        X = X.round(seed % 2).astype(np.float32)  # With duplicates.
        try:
            resampled, labels = apply_resampler(name, X, y)
        except NotApplicableError:
            continue
        success_count += 1
        assert set(labels) == set(y)
        assert resampled.dtype == X.dtype
        assert np.isfinite(resampled).all()
    assert success_count >= 10


def test_minority_cost_doubles_weights_up_to_majority_with_mean_one():
    y = make_blobs(10, 30, 40)[1]
    weight = RESAMPLERS["cost"].estimator.sample_weight(y)
    assert weight.mean() == pytest.approx(1)
    np.testing.assert_allclose(np.bincount(y, weight) / weight[-1], [20, 40, 40])
