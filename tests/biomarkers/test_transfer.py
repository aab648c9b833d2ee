from dataclasses import replace

import numpy as np
import pytest
from sklearn.preprocessing import StandardScaler

from oncobench import Grid, evaluate
from oncobench.biomarkers.transfer import train_and_test, z_scores
from oncobench.errors import UserError


@pytest.fixture
def cohort_pair(simulate):
    """One population on two platforms. The second has other units, columns and an extra class."""
    population = simulate(n=180, signal=2)
    training = population.select_subset(population.X.index[:90], population.X.columns[:10])
    external = population.select_subset(population.X.index[90:], population.X.columns[::-1])
    X = (external.X * 0.1 + np.arange(12) * 5).astype(np.float32)
    y = external.y.mask(np.arange(90) < 6, "a class of its own")
    return training, replace(external, name="external", X=X, y=y)


def predict_external(training, external):
    stacked, folds = train_and_test(training, external, "both")
    return evaluate(stacked, Grid(["auto"], baselines=False), folds).one()


def test_z_scores_match_standard_scaler(simulate):
    cohort = simulate(missing=0.1)
    cohort.X["f3"] = np.float32(0.1)
    expected = StandardScaler().fit_transform(cohort.X.astype(float))
    np.testing.assert_allclose(z_scores(cohort).X, expected, atol=1e-6)


def test_z_scores_allow_transfer_across_platforms(cohort_pair):
    naive, normalised = (
        predict_external(*cohort_pair),
        predict_external(*map(z_scores, cohort_pair)),
    )
    assert normalised.sample.tolist() == cohort_pair[1].X.index.tolist()
    is_training_class = normalised.label > 0
    assert normalised.select_samples(is_training_class).score() > 0.9
    assert naive.select_samples(is_training_class).score() < 0.5
    assert not normalised.proba[:, 0].any()


def test_train_and_test_predictions_ignore_external_labels(cohort_pair):
    training, external = cohort_pair
    original, permuted = (
        predict_external(z_scores(training), z_scores(cohort))
        for cohort in (external, external.shuffle_labels())
    )
    np.testing.assert_array_equal(original.proba, permuted.proba)


def test_train_and_test_rejects_incompatible_cohorts(cohort_pair):
    training, external = cohort_pair
    for incompatible, message in [
        (replace(external, X=external.X.rename(columns=str.upper)), "share no feature"),
        (replace(external, y=external.y.str.upper()), "fewer than two classes"),
        (replace(external, groups=external.groups.replace("P0100", "P0001")), "both hold P0001"),
    ]:
        with pytest.raises(UserError, match=message):
            train_and_test(training, incompatible, "both")
