import tracemalloc

import numpy as np
import pytest
from sklearn.decomposition import PCA

from oncobench.errors import NotApplicableError, UserError
from oncobench.fast.pca import PrincipalComponents


def simulate_matrix(n_samples, n_features):
    rng = np.random.default_rng(0)
    signal = rng.normal(size=(n_samples, 6)) @ rng.normal(size=(6, n_features))
    return signal + rng.normal(1000, 1, size=(n_samples, n_features))


@pytest.mark.parametrize("shape", [(50, 4500), (40, 30), (120, 15), (13, 20)])
@pytest.mark.parametrize("variance", [0.5, 0.95])
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-8), (np.float32, 1e-4)])
def test_pca_matches_sklearn_scores_and_signs(shape, variance, dtype, tolerance):
    X = simulate_matrix(*shape).astype(dtype)
    train, test = X[10:], X[:10]
    model, reference = PrincipalComponents(variance), PCA(variance, svd_solver="full")
    scores = model.fit_transform(train)
    assert scores.dtype == dtype
    np.testing.assert_allclose(scores, reference.fit_transform(train.astype(float)), atol=tolerance)
    np.testing.assert_allclose(model.transform(test), reference.transform(test), atol=tolerance)


def test_pca_limits_components_to_matrix_rank():
    X = np.tile(simulate_matrix(6, 50), (3, 1))
    scores = PrincipalComponents(1.0).fit(X).transform(X)
    assert scores.shape == (18, 5)
    assert scores.var(axis=0).sum() == pytest.approx(X.var(axis=0).sum())


def test_pca_does_not_copy_wide_matrix():
    X = simulate_matrix(40, 40_000).astype(np.float32)
    tracemalloc.start()
    PrincipalComponents(0.5).fit_transform(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes


def test_pca_rejects_constant_data_and_variance_above_one():
    with pytest.raises(NotApplicableError, match="no feature varies"):
        PrincipalComponents().fit(np.full((5, 9), 0.1))
    with pytest.raises(UserError, match="variance must be a fraction"):
        PrincipalComponents(10).fit(simulate_matrix(20, 30))
