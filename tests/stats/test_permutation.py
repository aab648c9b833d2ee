"""The permutation tests hold their level under each null hypothesis, and find known signals."""

import numpy as np
import pytest
from scipy import stats

from oncobench.stats.permutation import (
    PermutationDesign,
    combine_p_values,
    compute_score_p_value,
    compute_signal_p_value,
    format_p_value,
)


def make_independent_patients(rng):
    return rng.normal(size=(30, 20)), rng.permutation(30) % 2, np.arange(30), None


def make_repeated_patients(rng):
    groups = np.repeat(np.arange(16), rng.integers(1, 5, 16))
    X = rng.normal(size=(16, 20))[groups] + 0.3 * rng.normal(size=(len(groups), 20))
    return X, (rng.permutation(16) % 2)[groups], groups, None


def make_patients_with_several_outcomes(rng):
    groups = np.repeat(np.arange(12), 3)
    X = rng.normal(size=(12, 20))[groups] + 0.3 * rng.normal(size=(36, 20))
    return X, rng.normal(size=12)[groups] + 0.3 * rng.normal(size=36), groups, None


def make_confounded_sites(rng):
    sites = np.arange(36) % 3
    X = rng.normal(size=(36, 20)) + 2 * rng.normal(size=(3, 20))[sites]
    return X, sites + rng.normal(size=36), np.arange(36), sites


def run_signal_test(X, y, groups=None, sites=None):
    groups = np.arange(len(y)) if groups is None else groups
    return compute_signal_p_value([X], np.asarray(y, float)[:, None], groups, sites)


@pytest.mark.parametrize(
    "make_null_cohort",
    [
        make_independent_patients,
        make_repeated_patients,
        make_patients_with_several_outcomes,
        make_confounded_sites,
    ],
)
def test_signal_p_value_is_uniform_without_a_signal(make_null_cohort):
    rng = np.random.default_rng(0)
    p_values = [run_signal_test(*make_null_cohort(rng)) for _ in range(100)]
    assert stats.kstest(p_values, "uniform").pvalue > 0.005
    assert np.mean(np.array(p_values) <= 0.05) <= 0.11


@pytest.mark.parametrize("make_null_cohort", [make_repeated_patients, make_confounded_sites])
def test_null_cohorts_mislead_a_test_that_permutes_samples_freely(make_null_cohort):
    rng = np.random.default_rng(0)
    p_values = [run_signal_test(*make_null_cohort(rng)[:2]) for _ in range(10)]
    assert np.median(p_values) < 0.01


@pytest.mark.parametrize(("shifted_count", "shift"), [(1, 2.0), (20_000, 0.12)])
def test_signal_test_finds_one_gene_and_a_diffuse_signal_among_20000(shifted_count, shift):
    rng = np.random.default_rng(0)
    y = np.arange(80) % 2
    X = rng.normal(size=(80, 20_000))
    assert run_signal_test(X, y) > 0.025
    X[:, :shifted_count] += shift * y[:, None]
    assert run_signal_test(X, y) <= 0.01


def test_signal_test_finds_an_interaction():
    X = np.random.default_rng(0).normal(size=(100, 3))
    assert run_signal_test(X, X[:, 0] * X[:, 1] > 0) <= 0.01


def test_signal_test_finds_a_small_matrix_beside_a_wide_one():
    rng = np.random.default_rng(0)
    y = rng.normal(size=(60, 1))
    matrices = [rng.normal(size=(60, 3000)), y + rng.normal(size=(60, 2))]
    assert compute_signal_p_value(matrices, y, np.arange(60)) <= 0.01


@pytest.mark.parametrize("value", [0.1, np.nan])
def test_signal_p_value_is_one_for_constant_or_missing_features(value):
    assert run_signal_test(np.full((20, 4), value), np.arange(20) % 2) == 1


def test_signal_p_value_is_bounded_by_the_number_of_distinct_assignments():
    y = np.arange(6) % 2
    X = y[:, None] + 0.01 * np.random.default_rng(0).normal(size=(6, 10))
    # Of the 20 assignments of three patients to a class, two separate the classes.
    assert run_signal_test(X, y) == pytest.approx(2 / 20, abs=0.03)


def test_permutations_keep_patients_whole_and_within_sites():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(20), rng.integers(1, 4, 20))
    sites = groups % 2
    design = PermutationDesign.from_samples(rng.normal(size=(len(groups), 1)), groups, sites)
    permutations = design.draw_permutations(50, seed=0).T
    assert len(np.unique(permutations, axis=0)) == 51
    for permutation in permutations:
        assert sorted(permutation) == list(range(len(groups)))
        assert (sites[permutation] == sites).all()
        assert len(set(zip(groups, groups[permutation], strict=True))) == 20


@pytest.mark.parametrize("shift", [-0.5, 0.0, 0.5, 1.0])
def test_score_p_value_agrees_with_the_one_sided_mann_whitney_test(shift):
    y = np.arange(40) % 2
    scores = np.random.default_rng(1).normal(size=40) + shift * y
    expected = stats.mannwhitneyu(scores[y == 1], scores[y == 0], alternative="greater").pvalue
    actual = compute_score_p_value(scores[:, None], y[:, None].astype(float), np.arange(40))
    assert actual == pytest.approx(expected, abs=0.002 + 3 * stats.bernoulli.std(expected) / 31)


def test_combined_p_value_is_valid_for_independent_uniform_p_values():
    pairs = np.random.default_rng(0).random((20_000, 2))
    combined = np.array([combine_p_values(*pair) for pair in pairs])
    assert np.mean(combined <= 0.025) == pytest.approx(0.025, abs=0.003)


def test_format_p_value_shows_the_smallest_as_a_bound():
    assert [format_p_value(p) for p in (0.001, 0.0234)] == ["p ≤ 0.001", "p = 0.023"]
