"""Small panels of non-redundant features."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from oncobench.tasks import CLINICAL
from oncobench.tasks.registry import get_task

_LEGACY_CPM_PER_GENE = 1000


class ForwardPanel(SelectorMixin, BaseEstimator):
    """Forward selection of ``k`` features by orthogonal least squares.

    For classes, the responses are the class indicators, and every class has equal weight. Unlike
    a ranking by F statistic, it does not select ten neighbours from one amplicon, or ten markers
    of the easiest class. It stops early if the remaining features are linearly dependent.

    Parameters
    ----------
    k : int, default=20
        The number of features.
    task : str, default="classes"
        The name of the task of ``y``.

    Attributes
    ----------
    order_ : ndarray
        The indices of the selected columns, in order of selection.

    References
    ----------
    Chen, Billings and Luo (1989). Orthogonal least squares methods and their application to
    non-linear system identification.
    """

    def __init__(self, k: int = 20, task: str = "classes") -> None:
        self.k = k
        self.task = task

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        if self.k < 1:
            raise ValueError(f"k must be at least 1, not {self.k}.")
        data, targets = validate_data(self, X, y, dtype=np.float64, copy=True)
        responses, weight = get_task(self.task).compute_null_residuals(targets)
        is_variable = np.ptp(data, axis=0) > 0
        for matrix in (data, responses):
            matrix -= weight @ matrix
            matrix *= np.sqrt(weight)[:, None]
        # Only these two statistics of each column are updated, and not the columns themselves.
        squared_norms = np.einsum("ij,ij->j", data, data)
        covariances = responses.T @ data
        tolerance = 1e-8 * squared_norms
        basis = np.empty((len(data), 0))
        order: list[int] = []
        while len(order) < self.k:
            is_candidate = is_variable & (squared_norms > tolerance)
            if not is_candidate.any():
                break
            gain = (covariances**2).sum(axis=0) / np.where(is_candidate, squared_norms, 1)
            # Rounding makes duplicate columns tie, so that the first is selected.
            order.append(int(np.where(is_candidate, gain, -1).astype(np.float32).argmax()))
            direction = data[:, order[-1]] - basis @ (basis.T @ data[:, order[-1]])
            direction /= np.linalg.norm(direction)
            basis = np.column_stack([basis, direction])
            projections = direction @ data
            squared_norms = squared_norms - projections**2
            covariances = covariances - np.outer(direction @ responses, projections)
        self.order_ = np.array(order or [0])
        return self

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.order_)


def rescale_within_panel(log_cpm: np.ndarray, total: float | np.ndarray) -> np.ndarray:
    """Rescale log2(CPM + 1) so that each row's CPM sum to ``total``, a scalar or a column."""
    reads = np.exp2(log_cpm.astype(float)) - 1
    return np.log2(reads * total / np.maximum(np.nansum(reads, axis=1, keepdims=True), 1e-9) + 1)


class Panel(ForwardPanel):
    """``k`` features that a laboratory can measure without any others, and the clinical block.

    Parameters
    ----------
    counted
        For each feature, the number of its matrix of counts, or 0. Counts were scaled by all the
        reads, which a panel does not have, so they are scaled again by the panel's own. Each
        sample's log counts are then centred on their mean within the matrix.
    rescale
        False if the input has been through ``rescale_counts`` or its equivalent, as in a saved
        model. ``transform`` then only selects and centres, so it is linear.

    Attributes
    ----------
    reference_cpm_
        Each selected feature's mean CPM in the training rows, or 0 if it is not a count. A model
        of format 2 has None, and rescales to a fixed total.
    """

    reference_cpm_: np.ndarray | None

    def __init__(
        self, k: int = 20, task: str = "classes", counted: Sequence[int] = (), rescale: bool = True
    ) -> None:
        self.k = k
        self.task = task
        self.counted = counted
        self.rescale = rescale

    def fit(self, X: ArrayLike, y: ArrayLike, blocks: Mapping[str, int] | None = None) -> Self:
        data, targets = validate_data(self, X, y)
        widths = blocks or {"all": data.shape[1]}
        block = np.repeat(list(widths), list(widths.values()))
        omics_columns = np.flatnonzero(block != CLINICAL)
        is_selected = block == CLINICAL
        if len(omics_columns) > self.k:
            omics_columns = omics_columns[
                ForwardPanel(self.k, self.task).fit(data[:, omics_columns], targets).order_
            ]
        is_selected[omics_columns] = True
        self.order_ = np.flatnonzero(is_selected)
        self.report_ = {"panel": omics_columns.tolist()}
        self.blocks_ = dict(Counter(block[is_selected].tolist())) if blocks else {}
        self.kinds_ = np.array(self.counted or [0] * len(block))[is_selected]
        self.reference_cpm_ = np.zeros(len(self.order_))
        for columns in self.get_count_groups():
            log_cpm = data[:, self.order_[columns]].astype(float)
            self.reference_cpm_[columns] = (np.exp2(log_cpm) - 1).mean(axis=0)
        return self

    def get_count_groups(self) -> list[np.ndarray]:
        """Return, for each matrix of counts, the indices of its features among those selected."""
        return [np.flatnonzero(self.kinds_ == kind) for kind in np.unique(self.kinds_) if kind]

    def rescale_counts(self, selected: np.ndarray) -> np.ndarray:
        """Return a copy of ``selected`` whose log2(CPM + 1) depend on the panel's counts alone.

        In each sample and matrix, the CPM of the measured features then have the same sum as
        their ``reference_cpm_``.
        """
        rescaled = np.array(selected)
        for columns in self.get_count_groups():
            log_cpm = rescaled[:, columns]
            if self.reference_cpm_ is None:
                rescaled[:, columns] = rescale_within_panel(
                    log_cpm, _LEGACY_CPM_PER_GENE * len(columns)
                )
            else:
                totals = ~np.isnan(log_cpm) @ self.reference_cpm_[columns]
                rescaled[:, columns] = rescale_within_panel(log_cpm, totals[:, None])
        return rescaled

    def transform(self, X: ArrayLike) -> np.ndarray:
        panel = np.array(super().transform(X))
        if self.rescale:
            panel = self.rescale_counts(panel)
        for columns in self.get_count_groups():
            panel[:, columns] -= panel[:, columns].mean(axis=1, keepdims=True, dtype=float)
        return panel
