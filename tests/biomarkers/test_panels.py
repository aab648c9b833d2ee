import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.utils.class_weight import compute_sample_weight

from oncobench.biomarkers.panels import ForwardPanel, Panel


@pytest.mark.parametrize("seed", range(3))
def test_forward_panel_matches_exhaustive_refitting(seed):
    rng = np.random.default_rng(seed)
    y = rng.choice(3, 60, p=[0.6, 0.3, 0.1])
    X = (rng.normal(size=(60, 10)) + rng.normal(size=(3, 10))[y]) @ rng.normal(size=(10, 10))
    targets = np.eye(3)[y]
    weight = compute_sample_weight("balanced", y)
    selected = []

    def compute_error(columns):
        model = LinearRegression().fit(X[:, columns], targets, weight)
        return weight @ ((targets - model.predict(X[:, columns])) ** 2).sum(axis=1)

    for _ in range(4):
        selected.append(
            min(set(range(10)) - set(selected), key=lambda j: compute_error([*selected, j]))
        )
    X_original = X.copy()
    panel = ForwardPanel(4).fit(X, y)
    assert panel.order_.tolist() == selected
    np.testing.assert_array_equal(panel.transform(X), X_original[:, sorted(selected)])


def test_forward_panel_skips_duplicate_and_constant_features():
    rng = np.random.default_rng(0)
    y = np.arange(40) % 2
    marker, noise = y + rng.normal(0, 0.2, 40), rng.normal(size=40)
    X = np.column_stack([np.full(40, 0.1), marker, marker, 3 * marker + 1, noise])
    assert ForwardPanel(5).fit(X, y).order_.tolist() == [1, 4]


def test_panel_rescales_counts_to_training_total_of_measured_genes():
    cpm = np.array([[10.0, 30, 100, 5], [30, 10, 300, 7]])
    panel = Panel(4, counted=[1, 1, 1, 0]).fit(np.log2(cpm + 1), [0, 1])
    X_new = np.log2(np.array([[1, 2, 3, 9], [1, 3, np.nan, 9]]) + 1)
    expected = [[40, 80, 120, 9], [10, 30, np.nan, 9]]
    np.testing.assert_allclose(np.exp2(panel.rescale_counts(X_new)) - 1, expected)
