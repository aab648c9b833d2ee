"""Permutation tests of the hypothesis that the outcome is independent of the data.

No model is refitted. Every statistic is a linear or quadratic function of the responses, so all
permutations cost a few matrix products.

References
----------
Westfall and Young (1993). Resampling-based multiple testing.
Pan, Kim, Zhang, Shen and Wei (2014). A powerful and adaptive association test for rare variants.
Winkler, Webster, Vidaurre, Nichols and Smith (2015). Multi-level block permutation.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import linalg, stats

SIGNIFICANCE_LEVEL = 0.025
"""The one-sided level that corresponds to a two-sided 95% interval."""
MIN_P_VALUE = 0.001

_MAX_CELLS_FOR_999_PERMUTATIONS = 20_000_000
_MAX_KERNEL_SAMPLES = 1000
_FEATURES_PER_BATCH = 1024
_RIDGE_PENALTY = 0.3


@dataclass(frozen=True, eq=False)
class PermutationDesign:
    """The rows that are exchangeable if the outcome is independent of the data.

    If each patient has one outcome, a row is a patient. Its data are the mean of as many of its
    samples as every patient has, so that their variance does not reveal the patient's sample count.
    Otherwise a row is a sample. Patients then swap outcomes only with patients who have as many
    samples at each site, and outcomes are also shuffled within a patient.

    Attributes
    ----------
    samples
        The indices of the samples that each row averages, of shape (n_rows, n_replicates).
    patients, sites
        Each row's patient and site, as integers.
    """

    samples: np.ndarray
    patients: np.ndarray
    sites: np.ndarray

    @classmethod
    def from_samples(
        cls, responses: np.ndarray, groups: ArrayLike, sites: ArrayLike | None = None
    ) -> Self:
        """Return the design for samples with these ``responses``, ``groups`` and ``sites``."""
        patients = pd.factorize(np.asarray(groups))[0]
        site_codes = (
            np.zeros_like(patients) if sites is None else pd.factorize(np.asarray(sites))[0]
        )
        first_samples = np.unique(patients, return_index=True)[1]
        outcomes = np.column_stack([responses, site_codes])
        if not np.array_equal(outcomes, outcomes[first_samples[patients]]):
            return cls(np.arange(len(patients))[:, None], patients, site_codes)
        sizes = np.bincount(patients)
        starts = np.cumsum(sizes) - sizes
        samples = np.argsort(patients, kind="stable")[starts[:, None] + np.arange(sizes.min())]
        return cls(samples, patients[first_samples], site_codes[first_samples])

    def center_rows(self, values: np.ndarray) -> np.ndarray:
        """Return the rows of the per-sample ``values``, centred within sites; 0 where missing."""
        replicates = values[self.samples].astype(float)
        is_observed = ~np.isnan(replicates).any(axis=1)
        rows = np.where(is_observed, replicates.mean(axis=1), 0)
        for site in np.unique(self.sites):
            in_site = self.sites == site
            counts = np.maximum(is_observed[in_site].sum(axis=0), 1)
            rows[in_site] -= rows[in_site].sum(axis=0) / counts
        # Rounding errors must not make a constant column vary.
        is_nonzero = is_observed & (abs(rows) > 1e-9 * abs(replicates[:, 0]))
        return np.where(is_nonzero, rows, 0)

    def draw_permutations(self, count: int, seed: int) -> np.ndarray:
        """Return the identity and ``count`` permutations, of shape (n_rows, 1 + count)."""
        rng = np.random.default_rng(seed)
        rows = np.lexsort([self.sites, self.patients])
        exchangeable: dict[bytes, list[np.ndarray]] = {}
        for members in np.split(rows, np.flatnonzero(np.diff(self.patients[rows])) + 1):
            exchangeable.setdefault(self.sites[members].tobytes(), []).append(members)
        permutations = np.empty((len(rows), 1 + count), int)
        permutations[:, 0] = np.arange(len(rows))
        for stratum in map(np.array, exchangeable.values()):
            swapped = stratum[np.argsort(rng.random((count, len(stratum))), axis=1)]
            # Each patient's rows are sorted by site, so this shuffles them only within a site.
            within = np.argsort(self.sites[swapped] + rng.random(swapped.shape), axis=2)
            shuffled = np.take_along_axis(swapped, within, axis=2)
            permutations[stratum.ravel(), 1:] = shuffled.reshape(count, -1).T
        return permutations


def compute_signal_p_value(
    matrices: Iterable[np.ndarray],
    responses: np.ndarray,
    groups: ArrayLike,
    sites: ArrayLike | None = None,
    seed: int = 0,
) -> float:
    """Test whether any feature of ``matrices`` is associated with the outcome.

    Each matrix gives four statistics, which suit signals from one feature to all of them. The
    smallest of their p-values is itself calibrated by the permutations, so the test is exact
    whichever matrix, statistic or feature turns out to be best.

    Parameters
    ----------
    matrices
        One array of shape (n_samples, n_features) for each modality. Missing values are NaN.
    responses
        The outcome, of shape (n_samples, n_outputs), as from ``Task.compute_null_residuals``.
    groups, sites
        Each sample's patient and site. Patients are permuted whole, within sites.
    """
    matrices = list(matrices)
    design = PermutationDesign.from_samples(responses, groups, sites)
    rows = _standardize_responses(design.center_rows(responses))
    feature_count = max(sum(X.shape[1] for X in matrices), _FEATURES_PER_BATCH)
    is_large = rows.size * feature_count > _MAX_CELLS_FOR_999_PERMUTATIONS
    permuted = rows[design.draw_permutations(199 if is_large else 999, seed)].astype(np.float32)
    statistics = [
        statistic for X in matrices for statistic in _compute_statistics(X, design, permuted)
    ]
    return _calibrate_minimum_p(np.array(statistics)) if statistics else 1.0


def compute_score_p_value(
    scores: np.ndarray,
    responses: np.ndarray,
    groups: ArrayLike,
    sites: ArrayLike | None = None,
    seed: int = 0,
) -> float:
    """Test, one-sidedly, whether fixed ``scores`` increase with ``responses`` of the same shape.

    The scores must come from a model that was fitted on other patients.
    """
    design = PermutationDesign.from_samples(responses, groups, sites)
    ranks = design.center_rows(stats.rankdata(scores, axis=0))
    rows = design.center_rows(responses)
    rows /= np.maximum(rows.std(axis=0), 1e-12)
    statistics = np.einsum("ik,ipk->p", ranks, rows[design.draw_permutations(999, seed)])
    return _calibrate_minimum_p(statistics[None])


def combine_p_values(permutation_p_value: float, interval_p_value: float) -> float:
    """Combine the permutation test with the test of a cross-validated score, by Bonferroni.

    The latter detects what only a flexible model can find, such as an interaction. It gets a tenth
    of the error rate. It is approximate, so the result is never below 0.001.
    """
    combined = min(permutation_p_value / 0.9, interval_p_value / 0.1)
    return float(np.clip(combined, MIN_P_VALUE, 1))


def format_p_value(p_value: float) -> str:
    """Return ``p_value`` as in "p = 0.012", or as a bound if it is the smallest possible."""
    return f"p ≤ {MIN_P_VALUE}" if p_value <= MIN_P_VALUE else f"p = {p_value:.2g}"


def _standardize_responses(rows: np.ndarray) -> np.ndarray:
    """Scale the columns of ``rows`` to unit variance, and keep one of two complementary ones."""
    if rows.shape[1] == 2 and np.allclose(rows.sum(axis=1), 0):
        rows = rows[:, :1]
    return rows / np.maximum(rows.std(axis=0), 1e-12)


def _compute_statistics(
    X: np.ndarray, design: PermutationDesign, permuted: np.ndarray
) -> Iterator[np.ndarray]:
    """Yield statistics of ``X`` for each of ``permuted``, of shape (n_rows, n_draws, n_outputs)."""
    n_rows, n_draws, _ = permuted.shape
    batches = [
        slice(start, start + _FEATURES_PER_BATCH)
        for start in range(0, X.shape[1], _FEATURES_PER_BATCH)
    ]
    deviations = np.concatenate([design.center_rows(X[:, batch]).std(axis=0) for batch in batches])
    if not deviations.any():
        return
    # As in a moderated t statistic, this damps features that barely vary, such as rare mutations.
    scales = deviations + np.median(deviations[deviations > 0])
    relative_variances = np.where(deviations > 0, (deviations / scales) ** 2, np.inf)
    flat_responses = permuted.reshape(n_rows, -1)
    uses_kernels = n_rows <= _MAX_KERNEL_SAMPLES
    kernel = np.zeros((n_rows, n_rows) if uses_kernels else 0)
    largest, sum_of_squares = np.zeros((2, n_draws))
    for batch in batches:
        Z = (design.center_rows(X[:, batch]) / scales[batch]).astype(np.float32)
        covariances = (Z.T @ flat_responses).reshape(Z.shape[1], n_draws, -1)
        chi_squares = np.einsum("fpk,fpk->fp", covariances, covariances).astype(float) / n_rows
        sum_of_squares += np.einsum("fp,fp->p", chi_squares, chi_squares)
        largest = np.maximum(largest, (chi_squares / relative_variances[batch, None]).max(axis=0))
        if uses_kernels:
            kernel += Z @ Z.T
    yield largest
    yield sum_of_squares
    if uses_kernels:
        for gram in (kernel, _to_gaussian_kernel(kernel)):
            smoother = _build_held_out_smoother(gram, design.patients).astype(np.float32)
            predictions = (smoother @ flat_responses).reshape(permuted.shape)
            yield np.einsum("ipk,ipk->p", predictions, permuted, dtype=float)


def _to_gaussian_kernel(linear_kernel: np.ndarray) -> np.ndarray:
    """Return the centred Gaussian kernel whose bandwidth is the mean squared distance."""
    norms = np.diag(linear_kernel)
    distances = norms[:, None] + norms - 2 * linear_kernel
    kernel = np.exp(-distances / distances.mean())
    means = kernel.mean(axis=0)
    return kernel - means - means[:, None] + means.mean()


def _build_held_out_smoother(kernel: np.ndarray, patients: np.ndarray) -> np.ndarray:
    """Return the map from responses to a kernel ridge's leave-one-patient-out predictions."""
    # The constant is an unpenalised intercept.
    regularized = kernel / np.diag(kernel).mean() + 100 + _RIDGE_PENALTY * np.eye(len(kernel))
    precision = linalg.inv(regularized)
    within_patient = np.where(patients[:, None] == patients, precision, 0)
    return np.eye(len(kernel)) - linalg.solve(within_patient, precision)


def _calibrate_minimum_p(statistics: np.ndarray) -> float:
    """Return the p-value of the first column of ``statistics``, of shape (n_tests, n_draws)."""
    # Permutations that give the same responses must tie, whatever the rounding errors.
    magnitudes = np.maximum(abs(statistics).max(axis=1, keepdims=True), 1e-30)
    tolerance = 1e-5
    statistics = statistics / magnitudes
    ordered = np.sort(statistics, axis=1)
    exceedance_counts = np.array(
        [
            len(row) - np.searchsorted(sorted_row, row - tolerance)
            for row, sorted_row in zip(statistics, ordered, strict=True)
        ]
    )
    min_counts = exceedance_counts.min(axis=0)
    # Many draws are the most extreme in some statistic. The largest z-score orders those.
    centered = statistics - statistics.mean(axis=1, keepdims=True)
    max_z = (centered / np.maximum(statistics.std(axis=1, keepdims=True), tolerance)).max(axis=0)
    is_tied = (min_counts == min_counts[0]) & (max_z >= max_z[0] - 0.01)
    return float(np.mean((min_counts < min_counts[0]) | is_tied))
