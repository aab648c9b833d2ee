"""Standardisation of the modality blocks, shared by the ``auto`` estimators of all tasks."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from oncobench.errors import UserError
from oncobench.tasks import CLINICAL

VALIDATION_OPTIONS: dict[str, Any] = {
    "dtype": (np.float32, np.float64),
    "ensure_all_finite": "allow-nan",
}
Z_LIMIT = 5.0
# A block is heavy-tailed if clipping removes more than this fraction of its sum of squares.
HEAVY_TAIL_FRACTION = 0.1


def _is_heavy_tailed(values: np.ndarray, z_scores: np.ndarray) -> bool:
    """Return whether clipping ``z_scores`` removes over ``HEAVY_TAIL_FRACTION`` of their squares.

    Two-valued columns of ``values`` are ignored, because clipping them is an affine map.
    """
    above_minimum = values > np.fmin.reduce(values, axis=0)
    below_maximum = values < np.fmax.reduce(values, axis=0)
    is_multivalued = (above_minimum & below_maximum).any(axis=0)
    total_squares = np.einsum("ij,ij->j", z_scores, z_scores)[is_multivalued].sum()
    outliers = z_scores[((z_scores > Z_LIMIT) | (z_scores < -Z_LIMIT)) & is_multivalued]
    removed_squares = (outliers**2 - Z_LIMIT**2).sum()
    return bool(removed_squares > HEAVY_TAIL_FRACTION * total_squares)


class MultimodalEstimator(BaseEstimator, ABC):
    """Base class that standardises blocks of columns, any of which a sample may lack.

    Attributes
    ----------
    centre_, scale_
        A feature's z-score is (value - centre) / scale, and 0 if the value is missing.
    z_limits_
        For each feature, the absolute z-score at which predictions clip it: ``Z_LIMIT`` in a
        heavy-tailed block, and infinity in any other.
    """

    z_limits_: np.ndarray

    def __init__(self, random_state: int | None = 0) -> None:
        self.random_state = random_state

    @abstractmethod
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self: ...

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _fit_scales(self, data: np.ndarray, blocks: Mapping[str, int] | None) -> None:
        blocks = blocks or {"all": data.shape[1]}
        if sum(blocks.values()) != data.shape[1]:
            raise UserError(f"The blocks {blocks} do not add up to {data.shape[1]} columns.")
        self.modalities_ = np.array(list(blocks))
        self.edges_ = np.cumsum([0, *blocks.values()])
        missing = np.isnan(data)
        observed_counts = np.maximum(len(data) - missing.sum(axis=0), 1)
        values = np.where(missing, 0, data)
        self.centre_ = values.sum(axis=0) / observed_counts
        values -= self.centre_.astype(values.dtype)
        values[missing] = 0
        self.scale_ = np.sqrt(np.einsum("ij,ij->j", values, values) / observed_counts)
        # Average each scale with its block's median, so that a nearly constant feature is not
        # amplified. Clinical variables have different units, so they are not shrunk.
        for name, block in zip(blocks, self._get_block_slices(), strict=True):
            block_scales = self.scale_[block]
            if name == CLINICAL:
                block_scales += np.where(block_scales > 0, block_scales, 1)
            elif block_scales.any():
                block_scales += np.median(block_scales[block_scales > 0])
            else:
                block_scales += 1
        self.scale_ /= 2

    def _fit_standardise(self, data: np.ndarray, blocks: Mapping[str, int] | None) -> np.ndarray:
        """Fit the standardisation of new samples, and return the clipped z-scores of ``data``."""
        self._fit_scales(data, blocks)
        z_scores = self._compute_z_scores(data)
        self.z_limits_ = np.full(data.shape[1], Z_LIMIT)
        for block in self._get_block_slices():
            if not _is_heavy_tailed(data[:, block], z_scores[:, block]):
                self._linearise_clipping(data, z_scores, block)
                self.z_limits_[block] = np.inf
        z_scores.clip(-Z_LIMIT, Z_LIMIT, out=z_scores)
        return z_scores.astype(np.float32, copy=False)

    def _linearise_clipping(self, data: np.ndarray, z_scores: np.ndarray, block: slice) -> None:
        """Fold the least-squares line through the clipped z-scores into ``centre_`` and ``scale_``.

        The line is exact for a two-valued feature, such as a mutation.
        """
        maxima = np.maximum(z_scores[:, block].max(axis=0), -z_scores[:, block].min(axis=0))
        columns = block.start + np.flatnonzero(maxima > Z_LIMIT)
        unclipped = z_scores[:, columns]
        clipped = unclipped.clip(-Z_LIMIT, Z_LIMIT)
        # The observed z-scores have mean 0 and the missing ones are 0, so no centring is needed.
        slopes = (clipped * unclipped).sum(axis=0, dtype=float)
        slopes /= (unclipped**2).sum(axis=0, dtype=float)
        observed_counts = np.count_nonzero(~np.isnan(data[:, columns]), axis=0)
        intercepts = clipped.sum(axis=0, dtype=float) / observed_counts
        self.scale_[columns] /= slopes
        self.centre_[columns] -= intercepts * self.scale_[columns]

    def _get_block_slices(self) -> list[slice]:
        return [slice(*edges) for edges in pairwise(self.edges_)]

    def _compute_presence_mask(self, data: np.ndarray) -> np.ndarray:
        """Return a (n_samples, n_modalities) mask of the blocks that are not all NaN."""
        return np.column_stack(
            [~np.isnan(data[:, block]).all(axis=1) for block in self._get_block_slices()]
        )

    def _compute_z_scores(self, data: np.ndarray) -> np.ndarray:
        Z = data - self.centre_.astype(data.dtype)
        Z /= self.scale_.astype(data.dtype)
        Z[np.isnan(Z)] = 0
        return Z

    def _standardise_features(self, data: np.ndarray) -> np.ndarray:
        Z = self._compute_z_scores(data)
        limits = np.asarray(self.z_limits_, Z.dtype)
        return Z.clip(-limits, limits, out=Z).astype(np.float32, copy=False)

    def _validate_prediction_input(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, X, reset=False, **VALIDATION_OPTIONS)
