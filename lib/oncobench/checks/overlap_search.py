"""Decide from distances between binary codes which new samples are training samples."""

import numpy as np
from scipy.special import bdtrc, pdtrc

from oncobench.checks.overlap_codes import Query

#: A row with this score is a training sample. It is set by benchmarks/overlap.py.
MIN_SCORE = 5.0
_MIN_SCORE_IN_SUPERSET = 2.5
_MAX_DISTANCE_RATIO = 0.4
_MIN_COVERAGE = 0.8
_MIN_COVERED_COUNT = 16
_MAX_P_VALUE = 5e-4
_MIN_WIN_FRACTION = 0.85
_TOLERANCE = 1e-2  # Of float32 in a distance.
_CHUNK_SIZE = 500


def find_nearest(
    query: Query, codes: np.ndarray, patients: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each row's nearest code, the distance to it, and a score of how distinctly nearest.

    The score compares the distance with the distance to the next patient, as Lowe's ratio test
    does. It is thus low among related tumours, and 0 for a code that several patients have.
    ``patients`` has an integer for each of ``codes``.
    """
    row_count = len(query.offsets)
    indices = np.zeros(row_count, int)
    nearest, second = np.zeros(row_count), np.zeros(row_count)
    for start in range(0, row_count, _CHUNK_SIZE):
        rows = slice(start, start + _CHUNK_SIZE)
        distances = query.compute_distances(rows, codes)
        indices[rows] = distances.argmin(axis=1)
        nearest[rows] = distances.min(axis=1)
        distances[patients[indices[rows], None] == patients] = np.inf
        second[rows] = distances.min(axis=1)
    # The code of zeros always competes, since many samples have few mutations or none.
    second = np.minimum(second, query.offsets)
    is_distinct = nearest + _TOLERANCE < _MAX_DISTANCE_RATIO * second
    scores = (second - nearest) / np.sqrt(second + nearest + _TOLERANCE)
    return indices, nearest, np.where(is_distinct, scores, 0)


def match_by_value(
    query: Query, codes: np.ndarray, patients: np.ndarray, distinct_count: int
) -> np.ndarray:
    """Return a mask of the rows whose bits identify a training sample.

    ``distinct_count`` is the number of training samples that have a positive score against the
    training codes.
    """
    indices, distances, scores = find_nearest(query, codes, patients)
    is_match = scores >= MIN_SCORE
    claim_counts = np.bincount(indices[scores > 0], minlength=len(codes))
    covered_count = (claim_counts == 1).sum()
    # By chance, at most 1/e of the codes are nearest to exactly one row, at any cohort size.
    if covered_count < max(_MIN_COVERAGE * distinct_count, _MIN_COVERED_COUNT):
        return is_match
    # The cohort contains the training cohort, so weaker evidence suffices.
    if len(indices) <= len(codes) and (distances < _TOLERANCE).all():
        return np.ones(len(indices), bool)
    return is_match | ((scores >= _MIN_SCORE_IN_SUPERSET) & (claim_counts[indices] == 1))


def match_exact_excess(query: Query, codes: np.ndarray, patients: np.ndarray) -> np.ndarray:
    """Return a mask of the rows that equal a training code, if far more do than chance allows.

    This settles short codes, of which no single one proves anything. The chance that a code which
    occurs once among the new rows also occurs in training is Good and Turing's estimate.
    """
    distances = find_nearest(query, codes, patients)[1]
    observed_counts = np.count_nonzero(query.coefficients, axis=1)
    is_exact = (distances < _TOLERANCE) & (observed_counts > 0.9 * observed_counts.max())
    patterns = np.packbits(query.coefficients < 0, axis=1)
    _, inverse, counts = np.unique(patterns, axis=0, return_inverse=True, return_counts=True)
    expected_count = 2 * ((counts == 2).sum() + 1) * len(codes) / len(distances)
    is_exact &= counts[inverse] == 1
    exact_count = is_exact.sum()
    is_excess = exact_count > 0 and pdtrc(exact_count - 1, 2 * expected_count) < 1e-6
    return is_exact & is_excess


def verify_pairs(query: Query, rows: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, bool]:
    """Test whether ``rows`` are the samples of ``codes``, which have the same generic ids.

    Both are in the order of the ids. Each row must tend to be nearer to its own code than to the
    codes of the following ids (a sign test). Random pairs would be too weak a control, since two
    unrelated cohorts agree if both number their samples by class.

    Returns
    -------
    tuple
        A mask of the pairs that agree, and whether nearly all do.
    """
    distances = query.compute_paired_distances(rows, codes)
    controls = np.array(
        [query.compute_paired_distances(rows, np.roll(codes, lag, axis=0)) for lag in (1, 2, 3, 4)]
    )
    win_counts = (distances < controls - _TOLERANCE).sum(axis=1)
    trial_counts = win_counts + (distances > controls + _TOLERANCE).sum(axis=1)
    if win_counts.min() == 0 or bdtrc(win_counts - 1, trial_counts, 0.5).max() > _MAX_P_VALUE:
        return np.zeros(len(rows), bool), False
    typical_distances = query.offsets[rows] + query.coefficients[rows] @ codes.mean(axis=0)
    if win_counts.sum() < _MIN_WIN_FRACTION * trial_counts.sum():
        # Some of the ids denote other patients.
        return distances < typical_distances / 4, False
    return distances <= 2 * np.median(distances) + typical_distances / 2 + 2, True
