"""Agreement with real WEKA's predictions, as benchmarks/weka_record.py recorded them."""

from pathlib import Path

import numpy as np
import pytest

from oncobench.models import weka

RECORD = dict(np.load(Path(__file__).with_name("weka_recorded.npz")))
CASES = ["two_classes", "four_classes", "tied_values", "weighted", "separable"]


def get_actual_and_recorded(name, case):
    index = RECORD[f"{case}.names"].tolist().index(name)
    model = weka.IBk(running_ranges=True) if name == "IBk" else getattr(weka, name)()
    if "random_state" in model.get_params():
        model.set_params(random_state=int(RECORD[f"{case}.seeds"][index]))
    model.fit(RECORD[f"{case}.X"], RECORD[f"{case}.y"], RECORD[f"{case}.weights"])
    return model.predict_proba(RECORD[f"{case}.X_test"]), RECORD[f"{case}.proba"][index]


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("name", sorted(set(weka.__all__) - {"RandomForest", "SMO"}))
def test_classifier_matches_weka_probabilities(name, case):
    np.testing.assert_allclose(
        *get_actual_and_recorded(name, case), atol=1e-3 if name == "Logistic" else 1e-6
    )


def pool_probabilities(name):
    return np.hstack([np.reshape(get_actual_and_recorded(name, case), (2, -1)) for case in CASES])


def test_smo_matches_weka_except_near_boundary():
    actual, expected = pool_probabilities("SMO")
    # Both solvers stop near the optimum, at different points.
    assert np.isclose(actual, expected).mean() > 0.98


def test_random_forest_matches_weka_within_sampling_error():
    actual, expected = pool_probabilities("RandomForest")
    mean = (actual + expected) / 2
    variance = 2 * mean * (1 - mean) / 100
    assert ((actual - expected) ** 2).sum() < 1.5 * variance.sum()
