"""Short binary codes of samples, which rounding, rescaling and lost columns barely change.

A feature is *active* in a sample whose value is on the rarer side of the feature's threshold, a
training quantile. A bit is 1 if any of its features is active. Frequently active features have a
bit each; rare ones, such as mutations, share bits as in a Bloom filter.
"""

import base64
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from oncobench.stats.subsampling import select_evenly_spaced

_MAX_FIT_ROWS = 1000
_MAX_SCANNED_FEATURES = 20_000
_MAX_FEATURES = 4000
_MAX_CORRELATION = 0.85
_MAX_BIT_FREQUENCY = 0.15
_CHUNK_SIZE = 500
# The fractions of samples above the thresholds of a wide matrix's columns, in rotation. Adjacent
# copy-number columns are nearly equal, and add information only at different thresholds.
_TARGETS = (0.5, 0.25, 0.75, 0.5, 0.1, 0.9)


@dataclass(frozen=True)
class Query:
    """New samples' bits, as a linear function that gives their distance to any stored code."""

    offsets: np.ndarray
    coefficients: np.ndarray

    def compute_distances(self, rows: np.ndarray | slice, codes: np.ndarray) -> np.ndarray:
        """Return the weighted Hamming distance from each of ``rows`` to each of ``codes``."""
        return np.maximum(self.offsets[rows, None] + self.coefficients[rows] @ codes.T, 0)

    def compute_paired_distances(self, rows: np.ndarray, codes: np.ndarray) -> np.ndarray:
        """Return the distance from each of ``rows`` to the code at the same index."""
        return np.maximum(self.offsets[rows] + (self.coefficients[rows] * codes).sum(axis=1), 0)


@dataclass(frozen=True)
class Encoder:
    """The definition of each bit. It holds JSON values only.

    Attributes
    ----------
    columns, thresholds, signs, frequencies
        For each feature: its column index, and that it is active where
        ``sign * (value - threshold) > 0``, which held for this fraction of the training samples.
    starts
        For each bit, the index of its first feature. It covers those up to the next bit's first.
    """

    columns: list[int]
    thresholds: list[float]
    signs: list[int]
    frequencies: list[float]
    starts: list[int]

    @classmethod
    def fit(cls, values: np.ndarray, columns: np.ndarray, bit_count: int) -> Self | None:
        """Define up to ``bit_count`` bits on ``columns`` of ``values``; None if none varies."""
        columns = columns[select_evenly_spaced(len(columns), _MAX_SCANNED_FEATURES)]
        sample = values[np.ix_(select_evenly_spaced(len(values), _MAX_FIT_ROWS), columns)]
        is_extreme = (sample == np.fmin.reduce(sample)) | (sample == np.fmax.reduce(sample))
        is_two_valued = (is_extreme | np.isnan(sample)).all(axis=0)
        is_binary = is_two_valued.mean() >= 0.9
        if not is_binary:
            subset = select_evenly_spaced(len(columns), _MAX_FEATURES)
            columns, sample = columns[subset], sample[:, subset]
            is_two_valued = is_two_valued[subset]
        targets = np.resize(_TARGETS if len(columns) > bit_count else [0.5], len(columns))
        thresholds, upper_fractions = _find_thresholds(sample, targets)
        signs = np.where(upper_fractions <= 0.5, 1, -1)
        frequencies = np.minimum(upper_fractions, 1 - upper_fractions)
        active = np.where(signs > 0, sample > thresholds, sample < thresholds)
        selected = _select_features(active, is_two_valued)
        if len(selected) == 0:
            return None
        if is_binary:
            # One bit for each binary feature would be a copy of the matrix.
            bit_count = min(bit_count, max(len(columns) // 4, 1))
        bit_frequency = min(_MAX_BIT_FREQUENCY, frequencies[selected].sum() / bit_count)
        loads = np.minimum(frequencies[selected] / bit_frequency, 1)
        bit_indices = np.floor(np.cumsum(loads) - loads + 1e-6)
        selected = selected[bit_indices < bit_count]
        _, starts = np.unique(bit_indices[: len(selected)], return_index=True)
        return cls(
            columns[selected].tolist(),
            [float(f"{threshold:.7g}") for threshold in thresholds[selected]],
            signs[selected].tolist(),
            frequencies[selected].round(4).tolist(),
            starts.tolist(),
        )

    def encode_rows(self, values: np.ndarray) -> str:
        """Return the codes of the rows of ``values``, packed, in Base64."""
        differences = values[:, self.columns] - np.array(self.thresholds, np.float32)
        margins = differences * np.array(self.signs, np.int8)
        bits = np.logical_or.reduceat(margins > 0, self.starts, axis=1)
        return base64.b64encode(np.packbits(bits, axis=1).tobytes()).decode()

    def decode_codes(self, packed_codes: str) -> np.ndarray:
        """Return the result of ``encode_rows`` as a 0/1 matrix of samples by bits."""
        bit_count = len(self.starts)
        packed = np.frombuffer(base64.b64decode(packed_codes), np.uint8)
        rows = packed.reshape(-1, (bit_count + 7) // 8)
        return np.unpackbits(rows, axis=1, count=bit_count).astype(np.float32)

    def build_queries(self, values: np.ndarray) -> Iterator[Query]:
        """Yield the bits of new samples under each assumption about their scale."""
        selected = values[:, self.columns]
        thresholds = np.array(self.thresholds, np.float32)
        # The training scale. A value within its rounding error of the threshold is unknown.
        is_unknown = abs(selected - thresholds) < 0.999 * _estimate_rounding_error(selected)
        yield self._build_query(np.where(is_unknown, np.nan, selected), thresholds)

        # Any increasing function of each feature, in a cohort with the same quantiles.
        frequencies = np.array(self.frequencies)
        upper_fractions = np.where(np.array(self.signs) > 0, frequencies, 1 - frequencies)
        sample = selected[select_evenly_spaced(len(selected), _MAX_FIT_ROWS)]
        cohort_thresholds, cohort_fractions = _find_thresholds(sample, upper_fractions)
        # A cohort without gains has no threshold for them; its only boundary is that of losses.
        cohort_thresholds[abs(cohort_fractions - upper_fractions) > 0.3] = np.nan
        yield self._build_query(selected, cohort_thresholds)

        # One increasing function for all features, which a few samples suffice to estimate.
        is_defined = ~np.isnan(cohort_thresholds)
        ranks = thresholds[is_defined].argsort().argsort()
        cohort_thresholds[is_defined] = np.sort(cohort_thresholds[is_defined])[ranks]
        yield self._build_query(selected, cohort_thresholds)

    def _build_query(self, selected: np.ndarray, thresholds: np.ndarray) -> Query:
        active = (selected - thresholds) * np.array(self.signs, np.int8) > 0
        bits = np.logical_or.reduceat(active, self.starts, axis=1)
        frequencies = np.array(self.frequencies, np.float32)
        bit_frequencies = np.add.reduceat(frequencies, self.starts)
        observed = np.add.reduceat(~np.isnan(selected) * frequencies, self.starts, axis=1)
        weights = -np.log2(np.minimum(bit_frequencies, 0.5))
        # A 1 is certain. A 0 is only as certain as the bit's features were observed.
        offsets = bits.astype(np.float32) @ weights
        return Query(offsets, weights * np.where(bits, -1, (observed / bit_frequencies) ** 2))


def _find_thresholds(
    values: np.ndarray, target_fractions: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Split each column between two distinct values, with about ``target_fractions`` of them above.

    Returns the thresholds, which are NaN for constant columns, and the fractions above them.
    """
    thresholds = np.full(values.shape[1], np.nan, np.float32)
    fractions = np.zeros(values.shape[1])
    if len(values) < 2:
        return thresholds, fractions
    lower_counts = np.arange(1, len(values), dtype=np.float32)
    for start in range(0, values.shape[1], _CHUNK_SIZE):
        chunk = slice(start, start + _CHUNK_SIZE)
        ordered = values[:, chunk].T.copy()
        ordered.sort(axis=1)
        counts = np.maximum((~np.isnan(ordered)).sum(axis=1), 1)
        target_counts = (counts * (1 - target_fractions[chunk])).astype(np.float32)
        errors = abs(lower_counts - target_counts[:, None])
        is_boundary = ordered[:, 1:] > ordered[:, :-1]
        indices = np.where(is_boundary, errors, np.inf).argmin(axis=1)
        rows = np.arange(len(ordered))
        midpoints = ordered[rows, indices] / 2 + ordered[rows, indices + 1] / 2
        thresholds[chunk] = np.where(is_boundary[rows, indices], midpoints, np.nan)
        fractions[chunk] = np.where(is_boundary[rows, indices], 1 - (indices + 1) / counts, 0)
    return thresholds, fractions


def _select_features(active: np.ndarray, is_two_valued: np.ndarray) -> np.ndarray:
    """Return the indices of the most frequently active features, without near-duplicates."""
    counts = active.sum(axis=0)
    # Ties are broken at random, since adjacent columns are often adjacent on the genome.
    order = np.random.default_rng(0).permutation(len(counts))
    order = order[np.argsort(-counts[order], kind="stable")]
    order = order[counts[order] > 0][:_MAX_FEATURES]
    # Two mutations that only one sample has are perfectly correlated, yet separate evidence.
    is_rare = is_two_valued[order] & (counts[order] < 3)
    common = order[~is_rare]
    standardized = active[:, common].T.astype(np.float32)
    standardized -= standardized.mean(axis=1, keepdims=True)
    standardized /= np.linalg.norm(standardized, axis=1, keepdims=True)
    is_redundant = abs(standardized @ standardized.T) > _MAX_CORRELATION
    is_kept = np.ones(len(common), bool)
    for index in range(len(common)):
        if is_kept[index]:
            is_kept[index + 1 :] &= ~is_redundant[index, index + 1 :]
    return np.concatenate([common[is_kept], order[is_rare]])


def _estimate_rounding_error(values: np.ndarray) -> np.ndarray:
    """Return half the unit of each value's last digit, if all have few decimals or digits."""
    magnitudes = 10 ** np.floor(np.log10(np.where(abs(values) > 0, abs(values), 1e-9)))
    sample = select_evenly_spaced(len(values), 50)
    errors = np.zeros_like(values)
    for units in (np.ones_like(values), magnitudes):
        for scale in (1, 0.1, 0.01, 0.001):
            steps = values[sample] / (units[sample] * scale)
            if not (abs(steps - steps.round()) > 0.01).any():
                errors = np.maximum(errors, units * scale / 2)
                break
    return errors
