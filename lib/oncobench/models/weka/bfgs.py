"""BFGS with the line search and the stopping rules of WEKA's Logistic.

Dennis and Schnabel (1983), Numerical Methods for Unconstrained Optimization and Nonlinear
Equations; the line search is their algorithm A6.3.1mod.
"""

import math
from collections.abc import Callable

import numpy as np

# Returns the value and the gradient at a point.
type Objective = Callable[[np.ndarray], tuple[float, np.ndarray]]

_RESTART_INTERVAL = 200
_MAX_RESTARTS = 500
_ARMIJO_FACTOR = 1e-4
_CURVATURE_FACTOR = 0.9
_TOLERANCE = math.sqrt(np.finfo(float).eps)


def find_minimum(objective: Objective, x: np.ndarray) -> np.ndarray:
    """Minimise ``objective`` from the initial point ``x``, and return the final point."""
    # The inverse Hessian is I + U'S + S'U, which is never formed, so wide data stays cheap.
    U, S = np.empty((2, _RESTART_INTERVAL, len(x)))
    value, gradient = objective(x)
    for _ in range(_MAX_RESTARTS):
        max_norm = 100 * max(math.sqrt(gradient @ gradient), len(x))
        direction = -gradient
        for i in range(_RESTART_INTERVAL):
            norm = math.sqrt(direction @ direction)
            search_direction = direction * (max_norm / max(norm, max_norm))
            if gradient @ search_direction >= -_TOLERANCE:
                return x
            step, value, next_gradient = _search_line(
                objective, x, value, gradient, search_direction, max(max_norm / norm, 1)
            )
            x = x + step
            gradient_change = next_gradient - gradient
            gradient = next_gradient
            curvature = step @ gradient_change
            if (
                curvature < _TOLERANCE
                or _compute_relative_step(step, x) < _TOLERANCE
                or np.abs(gradient * np.maximum(np.abs(search_direction), 1)).max()
                < _TOLERANCE * max(value, 1)
            ):
                return x
            scaled_gradient = gradient + (S[:i] @ gradient) @ U[:i] + (U[:i] @ gradient) @ S[:i]
            scaled_change = scaled_gradient + direction
            S[i] = step
            U[i] = (
                (gradient_change @ scaled_change / curvature + 1) / 2 * step - scaled_change
            ) / curvature
            direction = -(scaled_gradient + (step @ gradient) * U[i] + (U[i] @ gradient) * step)
    return x


def _compute_relative_step(step: np.ndarray, x: np.ndarray) -> float:
    return (np.abs(step) / np.maximum(np.abs(x), 1)).max()


def _search_line(
    objective: Objective,
    x: np.ndarray,
    initial_value: float,
    gradient: np.ndarray,
    search_direction: np.ndarray,
    max_length: float,
) -> tuple[np.ndarray, float, np.ndarray]:
    """Return a step that meets the Wolfe conditions, and the value and gradient after it."""
    slope = gradient @ search_direction
    min_length = 1e-6 / _compute_relative_step(search_direction, x)
    # ``low`` is the longest step that meets the Armijo condition, and ``high`` the shortest that
    # violates it.
    low, low_value, low_slope = 0.0, initial_value, slope
    high = high_value = math.inf
    length = 1.0
    while True:
        value, trial_gradient = objective(x + length * search_direction)
        if value <= initial_value + _ARMIJO_FACTOR * length * slope:
            low, low_value, low_slope = length, value, trial_gradient @ search_direction
            gradient = trial_gradient
            if low_slope >= _CURVATURE_FACTOR * slope or low >= max_length:
                break
        elif low == 0:
            if length < min_length:
                break
            interpolated = _interpolate_step(initial_value, slope, length, value, high, high_value)
            high, high_value = length, value
            length = max(interpolated, length / 10)
            continue
        else:
            high, high_value = length, value
        if high == math.inf:
            length = min(2 * length, max_length)
        elif (bracket_width := high - low) >= min_length:
            vertex = (
                -low_slope
                * bracket_width**2
                / (2 * (high_value - low_value - low_slope * bracket_width))
            )
            length = low + max(vertex, bracket_width / 5)
        else:
            break
    return low * search_direction, low_value, gradient


def _interpolate_step(
    initial_value: float,
    slope: float,
    length: float,
    value: float,
    previous_length: float,
    previous_value: float,
) -> float:
    """Return the minimum of the parabola through one failed step, or of the cubic through two."""
    excess = (value - initial_value - length * slope) / length**2
    if previous_length == math.inf:
        return -slope / (2 * excess)
    previous_excess = (
        previous_value - initial_value - previous_length * slope
    ) / previous_length**2
    a = (excess - previous_excess) / (length - previous_length)
    b = excess - a * length
    root = b + math.sqrt(max(b * b - 3 * a * slope, 0))
    return min(-slope / root, length / 2) if root > 0 else length / 2
