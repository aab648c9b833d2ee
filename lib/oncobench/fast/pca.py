"""Principal components of a matrix with far more features than samples."""

from collections.abc import Iterator
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, gen_batches
from sklearn.utils.validation import check_is_fitted, validate_data

from oncobench.errors import NotApplicableError, UserError

_FLOAT_DTYPES = (np.float64, np.float32)


class PrincipalComponents(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Keep the fewest principal components that explain more than a fraction of the variance.

    The scores, signs included, are those of ``PCA(variance, svd_solver="full")``. They come from
    the smaller of the Gram matrix (samples × samples) and the covariance matrix. Either squares
    the condition number, so it is summed in float64, over a block of features at a time.

    Parameters
    ----------
    variance : float, default=0.95
        The fraction of the variance to explain, in (0, 1].

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        The principal axes, in order of decreasing variance.
    mean_ : ndarray of shape (n_features,)
        The feature means.

    References
    ----------
    Sirovich (1987). Turbulence and the dynamics of coherent structures, part I: the method of
    snapshots.

    Examples
    --------
    >>> from oncobench.fast.pca import PrincipalComponents
    >>> X = [[0, 0, 0, 0], [1, 1, 1, 1], [5, 5, 5, 5]]
    >>> PrincipalComponents(0.95).fit_transform(X).round(3).tolist()
    [[-4.0], [-2.0], [6.0]]
    """

    def __init__(self, variance: float = 0.95) -> None:
        self.variance = variance

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _iter_centred_blocks(self, X: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        for block in gen_batches(X.shape[1], 2048):
            yield block, X[:, block] - self.mean_[block]

    def _compute_leading_components(self, products: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the singular values and the eigenvectors to keep, largest first."""
        values, vectors = np.linalg.eigh(products)
        values, vectors = values[::-1], vectors[:, ::-1]
        # Eigenvalues at the level of rounding error have no meaningful eigenvector.
        values = values[values > values[0] * len(values) * np.finfo(float).eps]
        n_components = (
            np.searchsorted(values.cumsum() / values.sum(), self.variance, side="right") + 1
        )
        return np.sqrt(values[:n_components]), vectors[:, : min(n_components, len(values))]

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Fit the components to ``X``, of shape (n_samples, n_features). ``y`` is ignored."""
        self.fit_transform(X)
        return self

    def fit_transform(self, X: ArrayLike, y: ArrayLike | None = None) -> np.ndarray:
        """Fit the components to ``X``, and return its scores. ``y`` is ignored."""
        if not 0 < self.variance <= 1:
            raise UserError(f"variance must be a fraction in (0, 1], not {self.variance}.")
        data = validate_data(self, X, dtype=_FLOAT_DTYPES, ensure_min_samples=2)
        if not np.ptp(data, axis=0).any():
            raise NotApplicableError("no feature varies in the training rows")
        self.mean_ = data.mean(axis=0, dtype=np.float64)
        if data.shape[0] < data.shape[1]:
            gram = np.zeros((len(data), len(data)))
            for _, centred_block in self._iter_centred_blocks(data):
                gram += centred_block @ centred_block.T
            singular_values, left_vectors = self._compute_leading_components(gram)
            # Nothing is squared from here on, so the input's own precision is enough.
            scores = left_vectors * singular_values
            projection = (left_vectors / singular_values).T.astype(data.dtype)
            components = np.empty((len(singular_values), data.shape[1]), data.dtype)
            for block, centred_block in self._iter_centred_blocks(data):
                components[:, block] = projection @ centred_block.astype(data.dtype, copy=False)
        else:
            centred = data - self.mean_
            components = self._compute_leading_components(centred.T @ centred)[1].T.copy()
            scores = centred @ components.T
        # scikit-learn's convention: a component's largest loading is positive.
        signs = np.where(components.max(axis=1) >= -components.min(axis=1), 1, -1)
        components *= signs[:, None].astype(components.dtype)
        self.components_ = components.astype(data.dtype, copy=False)
        self._n_features_out = len(components)
        return (scores * signs).astype(data.dtype)

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Return the scores of ``X``, of shape (n_samples, n_components)."""
        check_is_fitted(self)
        data = validate_data(self, X, dtype=_FLOAT_DTYPES, reset=False)
        scores = np.zeros((len(data), len(self.components_)))
        for block, centred_block in self._iter_centred_blocks(data):
            scores += centred_block @ self.components_[:, block].T
        return scores.astype(data.dtype)
