"""Salted digests of rounded values, which identify samples that have too few features for a code.

A row has one digest for each precision and each subset of the columns. A digest is stored only if
an independent sample is unlikely to have the same rounded values. One more digest for each subset
covers the ranks of the whole cohort, which no increasing function of a feature changes.
"""

import base64
import hashlib
from collections.abc import Callable, Iterator
from itertools import compress

import numpy as np
import pandas as pd

from oncobench.stats.subsampling import select_evenly_spaced

_DIGEST_SIZE = 5
_MAX_COLUMNS = 24
_MAX_COLUMNS_FOR_TWO_SUBSETS = 100
_NEIGHBOUR_COUNT = 5
_MIN_DISTINCT_ROWS = 12
# An independent sample has one training sample's digest with probability 2 ** -14 / row count.
_MIN_EXCESS_BITS = 14
# Each is tried on the new values. The ratios of _iterate_roundings cancel a factor, and hence a
# logarithm's base.
_TRANSFORMS: tuple[Callable[[np.ndarray], np.ndarray], ...] = (
    np.positive,
    np.log2,
    np.exp2,
    np.exp,
    np.expm1,
    lambda values: np.log2(values + 1),
    lambda values: np.exp2(values) - 1,
    lambda values: 10**values,
    lambda values: 10**values - 1,
)


def select_column_subsets(columns: np.ndarray) -> list[list[int]]:
    """Return the subsets of ``columns`` to digest. Two halves survive the loss of one column."""
    selected = columns[select_evenly_spaced(len(columns), _MAX_COLUMNS)].tolist()
    subsets = [selected[0::2]]
    if len(columns) <= _MAX_COLUMNS_FOR_TWO_SUBSETS:
        subsets.append(selected[1::2])
    if len(columns) <= _MAX_COLUMNS:
        subsets.append(selected)
    return [subset for subset in subsets if len(subset) > 1]


def build_digests(values: np.ndarray, subsets: list[list[int]], rows: np.ndarray, salt: str) -> str:
    """Return the digests of the rows in the mask ``rows``, sorted and concatenated, in Base64."""
    digests: set[bytes] = set()
    if not rows.any():
        return ""
    for subset in subsets:
        if cohort_digest := _hash_cohort(values[:, subset], f"{salt}{subset}"):
            digests.add(cohort_digest)
        for name, exact, units in _iterate_roundings(values[:, subset].astype(float)):
            is_complete = np.isfinite(exact).all(axis=1)
            if is_complete.sum() < 2:
                continue
            exact, units = exact[is_complete], units[is_complete]
            row_digests = _hash_rows(exact, units, f"{salt}{subset}{name}")
            is_stored = rows[is_complete] & _find_identifiable(exact, units, row_digests)
            digests.update(compress(row_digests, is_stored))
    return base64.b64encode(b"".join(sorted(digests))).decode()


def match_digests(
    values: np.ndarray, subsets: list[list[int]], packed_digests: str, salt: str
) -> np.ndarray:
    """Return a mask of the rows that have one of the digests from ``build_digests``."""
    packed = base64.b64decode(packed_digests)
    digests = {packed[i : i + _DIGEST_SIZE] for i in range(0, len(packed), _DIGEST_SIZE)}
    is_match = np.zeros(len(values), bool)
    if not digests:
        return is_match
    for subset in subsets:
        if _hash_cohort(values[:, subset], f"{salt}{subset}") in digests:
            return np.ones(len(values), bool)
        for transform in _TRANSFORMS:
            with np.errstate(all="ignore"):
                transformed = transform(values[:, subset].astype(float)).astype(np.float32)
            for name, exact, units in _iterate_roundings(transformed.astype(float)):
                rows = np.flatnonzero(np.isfinite(exact).all(axis=1) & ~is_match)
                row_digests = _hash_rows(exact[rows], units[rows], f"{salt}{subset}{name}")
                is_match[rows] = [digest in digests for digest in row_digests]
    return is_match


def _iterate_roundings(values: np.ndarray) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Yield each precision's name, the values to round, and the unit to round each value to."""
    with np.errstate(all="ignore"):
        # Six digits remove float32's error, so that 2.45 rounds as the decimal 2.45 does.
        scales = 1e5 / _compute_magnitudes(values)
        values = np.round(values * scales) / scales
        ratios = values[:, 1:] / values[:, :1]
    for decimals in (1, 2, 3):
        yield f"decimals={decimals}", values, np.full(values.shape, 10.0**-decimals)
    magnitudes = _compute_magnitudes(values)
    for digits in (2, 3, 5):
        yield f"digits={digits}", values, magnitudes * 10.0 ** (1 - digits)
    yield "ratios", ratios, _compute_magnitudes(ratios) / 100


def _compute_magnitudes(values: np.ndarray) -> np.ndarray:
    """Return the power of ten of each value's first digit, and 1 for zero or a missing value."""
    is_regular = np.isfinite(values) & (values != 0)
    return 10 ** np.floor(np.log10(np.where(is_regular, abs(values), 1)))


def _hash_rows(values: np.ndarray, units: np.ndarray, key: str) -> list[bytes]:
    # Adding zero turns -0.0 into 0.0.
    rounded = (np.round(values * (1 / units)) * units).astype("<f4", order="C") + np.float32(0)
    prefix = key.encode()
    return [hashlib.sha256(prefix + row.tobytes()).digest()[:_DIGEST_SIZE] for row in rounded]


def _hash_cohort(values: np.ndarray, key: str) -> bytes | None:
    """Digest the ranks of all rows, in any order; None if another cohort could have the same."""
    ranks = pd.DataFrame(values).rank(method="dense")
    distinct_rows, counts = np.unique(ranks.fillna(0).to_numpy("<i4"), axis=0, return_counts=True)
    if len(distinct_rows) < _MIN_DISTINCT_ROWS:
        return None
    # Perfectly correlated columns have the same ranks in every cohort of this size.
    if not (ranks.corr().abs() < 0.9).any(axis=None):
        return None
    table = np.column_stack([distinct_rows, counts]).astype("<i4")
    return hashlib.sha256(key.encode() + table.tobytes()).digest()[:_DIGEST_SIZE]


def _find_identifiable(values: np.ndarray, units: np.ndarray, digests: list[bytes]) -> np.ndarray:
    """Return a mask of the rows whose digest an independent sample is unlikely to have."""
    bits = _estimate_information(values, units)
    required_bits = np.log2(len(values)) + _MIN_EXCESS_BITS
    # A collision in training shows that the estimate is too high for this matrix, unless the rows
    # are so informative that they must be copies of one sample.
    is_collision = pd.Series(digests).duplicated(keep=False).to_numpy() & (bits < 2 * required_bits)
    return bits >= max(required_bits, bits[is_collision].max(initial=0) + _MIN_EXCESS_BITS / 2)


def _estimate_information(values: np.ndarray, units: np.ndarray) -> np.ndarray:
    """Estimate -log2 of the probability that an independent sample rounds to each row."""
    row_count, column_count = values.shape
    bits = np.zeros(values.shape)
    for index, column in enumerate(values.T):
        ordered = np.sort(column)
        spacings = np.diff(np.unique(ordered))
        if len(spacings) == 0:
            continue
        # Discrete values are no more informative at a finer precision than their own.
        widths = np.maximum(units[:, index], spacings.min())
        lower = np.searchsorted(ordered, column - widths / 2)
        upper = np.searchsorted(ordered, column + widths / 2, side="right")
        cell_counts = upper - lower - 1
        # The nearest-neighbour density estimate, for cells that hold no other training value.
        lower = np.maximum(lower - _NEIGHBOUR_COUNT, 0)
        upper = np.minimum(upper + _NEIGHBOUR_COUNT, row_count)
        spans = ordered[upper - 1] - ordered[lower] + widths
        smoothed = (upper - lower) * widths / spans
        bits[:, index] = -np.log2(np.maximum(smoothed, cell_counts) / row_count)
    # A value that repeats in a row adds nothing: genes of one copy-number segment are all equal.
    rounded = np.round(values / units) * units
    for index in range(1, column_count):
        bits[(rounded[:, :index] == rounded[:, [index]]).any(axis=1), index] = 0
    # Subtract what the preceding columns predict of each column, under a Gaussian copula.
    ranks = pd.DataFrame(values).rank().to_numpy() - (row_count + 1) / 2
    ranks /= np.maximum(np.linalg.norm(ranks, axis=0), 1e-12)
    correlations = ranks.T @ ranks + 1e-12 * np.eye(column_count)
    residual_deviations = np.diag(np.linalg.cholesky(correlations))
    return np.maximum(bits + np.log2(residual_deviations), 0).sum(axis=1)
