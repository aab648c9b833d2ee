"""Shuffles, folds and bootstraps that reproduce ``java.util.Random``, and so WEKA's seeds."""

import numpy as np
from numba import njit

# The linear congruential generator that the Java class library's specification prescribes.
_MULTIPLIER = 0x5DEECE66D
_INCREMENT = 0xB
_MASK = (1 << 48) - 1


def create_random_state(seed: int | None) -> np.ndarray:
    """Return a generator's state, which the functions below advance in place."""
    if seed is None:
        seed = int(np.random.default_rng().integers(_MASK))
    return np.array([(int(seed) ^ _MULTIPLIER) & _MASK], dtype=np.int64)


@njit(cache=True, inline="always")
def _draw_bits(state: np.ndarray, n_bits: int) -> int:
    state[0] = (state[0] * _MULTIPLIER + _INCREMENT) & _MASK
    return state[0] >> (48 - n_bits)


def spawn_random_state(state: np.ndarray) -> np.ndarray:
    """Return a new generator state, seeded by the next signed integer from ``state``."""
    draw = _draw_bits(state, 32)
    return create_random_state(draw - (draw >> 31 << 32))


@njit(cache=True)
def draw_integer(state: np.ndarray, bound: int) -> int:
    """Draw an integer from ``range(bound)``."""
    draw = _draw_bits(state, 31)
    if bound & (bound - 1) == 0:
        return (bound * draw) >> 31
    while draw - draw % bound + bound > 1 << 31:
        draw = _draw_bits(state, 31)
    return draw % bound


@njit(cache=True)
def _fill_uniform(state: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(out)):
        out[i] = ((_draw_bits(state, 26) << 27) + _draw_bits(state, 27)) / (1 << 53)


@njit(cache=True)
def shuffle_rows(state: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Shuffle ``rows`` in place (Fisher-Yates), and return them."""
    for i in range(len(rows) - 1, 0, -1):
        j = draw_integer(state, i + 1)
        rows[i], rows[j] = rows[j], rows[i]
    return rows


def draw_bootstraps(state: np.ndarray, weights: np.ndarray, n_bootstraps: int) -> np.ndarray:
    """Draw ``n_bootstraps`` samples of row indices in proportion to ``weights``.

    Uses Walker's alias method (Ripley, Stochastic Simulation, 1987).
    """
    n = len(weights)
    scaled_weights = weights / np.cumsum(weights)[-1] * n
    alias = np.arange(n)
    queue = np.concatenate([alias[scaled_weights < 1], alias[scaled_weights >= 1][::-1]])
    donor = np.count_nonzero(scaled_weights < 1)
    for position, row in enumerate(queue):
        if not position < donor < n:
            break
        alias[row] = queue[donor]
        scaled_weights[queue[donor]] += scaled_weights[row] - 1
        if scaled_weights[queue[donor]] < 1:
            donor += 1
    draws = np.empty(n_bootstraps * n)
    _fill_uniform(state, draws)
    remainder, integer_part = np.modf(draws.reshape(n_bootstraps, n) * n)
    rows = integer_part.astype(np.int64)
    return np.where(remainder < scaled_weights[rows], rows, alias[rows])


def interleave_rows(rows: np.ndarray, n_folds: int) -> np.ndarray:
    """Assign ``rows`` to ``n_folds`` folds round-robin, and concatenate the folds."""
    return np.concatenate([rows[start::n_folds] for start in range(n_folds)])


def make_stratified_folds(
    rows: np.ndarray, y: np.ndarray, n_folds: int
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Return each fold's training and held-out rows, as in WEKA's inner cross-validation."""
    grouped, labels = rows.tolist(), y.tolist()
    n_grouped = 0
    while n_grouped < len(grouped):
        # Swapping, unlike a stable sort, reorders the later classes the way WEKA does.
        label = labels[grouped[n_grouped]]
        for i in range(n_grouped, len(grouped)):
            if labels[grouped[i]] == label:
                grouped[n_grouped], grouped[i] = grouped[i], grouped[n_grouped]
                n_grouped += 1
    folds = np.array_split(interleave_rows(np.array(grouped), n_folds), n_folds)
    return [(np.concatenate(folds[:i] + folds[i + 1 :]), folds[i]) for i in range(n_folds)]
