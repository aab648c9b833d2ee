"""A point estimate with its 95% interval, and the bootstrap that gives the interval."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Self

import numpy as np
from scipy import special

BOOTSTRAP_DRAW_COUNT = 1000


@lru_cache(maxsize=100_000)
def _draw_group_counts(group: str) -> np.ndarray:
    seed = int.from_bytes(hashlib.sha256(group.encode()).digest()[:8])
    return np.random.default_rng(seed).poisson(1, BOOTSTRAP_DRAW_COUNT).astype(np.uint8)


def draw_bootstrap_weights(groups: Iterable[object]) -> np.ndarray:
    """Return each sample's count in each bootstrap draw, of shape (n_samples, n_draws).

    This is the Poisson bootstrap, seeded by the ids in ``groups``. A patient has the same counts
    in every model, matrix and protocol, so any difference of estimates is paired.

    References
    ----------
    Hanley and MacGibbon (2006). Creating non-parametric bootstrap samples using Poisson
    frequencies.
    """
    return np.array([_draw_group_counts(str(group)) for group in groups], dtype=np.float64)


@dataclass(frozen=True)
class Estimate:
    """A point estimate with its 95% confidence interval.

    Subtracting two bootstrap estimates gives their paired difference.

    Attributes
    ----------
    value : float
        The point estimate.
    low, high : float
        The limits of the interval, or NaN if there is none.
    draws : ndarray or None
        The bootstrap replicates.
    cancers : int
        For a mean over cancers, their number.
    patients : float
        The number of patients that the bootstrap resampled.

    Examples
    --------
    >>> print(f"{Estimate(0.8, 0.712, 0.871):.2f}")
    0.80 (0.71 to 0.87)
    """

    value: float
    low: float
    high: float
    draws: np.ndarray | None = field(default=None, repr=False, compare=False)
    cancers: int = 1
    patients: float = field(default=np.inf, repr=False, compare=False)

    @classmethod
    def from_draws(cls, value: float, draws: np.ndarray, patients: float = np.inf) -> Self:
        """Return ``value`` with the percentile interval of the ``draws`` that are not NaN."""
        defined = draws[~np.isnan(draws)]
        low, high = np.percentile(defined, [2.5, 97.5]) if len(defined) else (np.nan, np.nan)
        return cls(float(value), float(low), float(high), draws, patients=patients)

    @classmethod
    def from_average(cls, estimates: Iterable[Estimate]) -> Self:
        """Average ``estimates``. The interval covers the sampling of patients, not of cohorts."""
        estimates = list(estimates)
        if len(estimates) == 1:
            return cls(**vars(estimates[0]))
        value = float(np.mean([estimate.value for estimate in estimates]))
        draws = np.mean([estimate._get_draws() for estimate in estimates], axis=0)
        return cls.from_draws(value, draws, sum(estimate.patients for estimate in estimates))

    @classmethod
    def from_seeds(cls, estimates: Iterable[Estimate]) -> Self:
        """Average one estimate for each seed. The interval resamples both seeds and patients.

        Lists of equal length are resampled alike, so a difference of two averages is paired.
        """
        estimates = list(estimates)
        draws = np.array([estimate._get_draws() for estimate in estimates])
        seeds = np.random.default_rng(0).integers(len(estimates), size=draws.shape)
        value = float(np.mean([estimate.value for estimate in estimates]))
        return cls.from_draws(value, np.take_along_axis(draws, seeds, axis=0).mean(axis=0))

    @classmethod
    def from_cancers(cls, values: Iterable[Estimate | float], level: float = 0.95) -> Self:
        """Average one value for each cancer, with Student's t interval at confidence ``level``."""
        numbers = np.array([float(value) for value in values])
        numbers = numbers[~np.isnan(numbers)]
        count = len(numbers)
        mean = float(numbers.mean()) if count else np.nan
        if count < 2:
            return cls(mean, np.nan, np.nan, cancers=count)
        quantile = special.stdtrit(count - 1, (1 + level) / 2)
        margin = float(quantile * numbers.std(ddof=1) / np.sqrt(count))
        return cls(mean, mean - margin, mean + margin, cancers=count)

    @property
    def p_value(self) -> float:
        """The two-sided bootstrap p-value against zero.

        Counting 1,000 draws cannot give less than 0.002, which would fail any correction for a
        large family of tests. If no draw crosses zero, Student's tail probability at the bootstrap
        standard error is therefore used where it is smaller. Below 30 patients the bootstrap is
        anticonservative, so that tail probability and the sign test's minimum are lower bounds.
        """
        draws = self._get_draws()
        draws = draws[~np.isnan(draws)]
        if len(draws) < 2 or self.patients < 2:
            return 1.0
        crossing_count = min((draws <= 0).sum(), (draws >= 0).sum())
        empirical_p = float(min(1, 2 * (crossing_count + 1) / (len(draws) + 1)))
        standard_error = max(draws.std() / np.sqrt(1 - 1 / self.patients), 1e-12)
        student_p = float(2 * special.stdtr(self.patients - 1, -abs(self.value) / standard_error))
        sign_test_p = 2 ** (1 - self.patients)
        if self.patients < 30:
            return max(empirical_p if crossing_count else 0, student_p, sign_test_p)
        if crossing_count:
            return empirical_p
        return max(min(empirical_p, student_p), sign_test_p)

    def _get_draws(self) -> np.ndarray:
        if self.draws is None:
            raise ValueError("This estimate has no bootstrap draws to combine.")
        return self.draws

    def __sub__(self, other: Estimate) -> Self:
        draws = self._get_draws() - other._get_draws()
        return self.from_draws(self.value - other.value, draws, min(self.patients, other.patients))

    def __float__(self) -> float:
        return float(self.value)

    def __format__(self, spec: str) -> str:
        spec = spec or ".3f"
        if np.isnan(self.low):
            return f"{self.value:{spec}}"
        return f"{self.value:{spec}} ({self.low:{spec}} to {self.high:{spec}})"

    def __str__(self) -> str:
        return format(self)
