"""Batch normalisation and the ReLU after it, on a matrix with a row for each channel.

Ioffe and Szegedy (2015), *Batch normalization*, section 3.
"""

import numpy as np
from numba import njit

EPSILON = 1e-5  # PyTorch's default.

# Reassociation lets the sums use SIMD. NaN semantics are preserved.
compile_kernel = njit(cache=True, fastmath={"reassoc", "contract"}, error_model="numpy")


@compile_kernel
def normalise_batch(
    x: np.ndarray,
    residual: np.ndarray,
    scale: np.ndarray,
    shift: np.ndarray,
    min_output: float,
    momentum: float,
    running: np.ndarray,
    moments: np.ndarray,
    y: np.ndarray,
) -> None:
    """Write the outputs to ``y``, and each channel's mean and inverse std to ``moments``.

    ``residual`` is added unless it is empty, and the sum is clipped at ``min_output``. ``running``
    has each channel's mean and variance, and is updated with ``momentum``. If ``momentum`` is
    negative (evaluation mode), it is used instead of the batch statistics.
    """
    float_type = x.dtype.type
    n = x.shape[1]
    lower_bound = float_type(min_output)
    for c in range(len(x)):
        mean, variance = running[c, 0], running[c, 1]
        if momentum >= 0:
            total = sum_of_squares = float_type(0)
            for i in range(n):
                total += x[c, i]
            mean = total / float_type(n)
            for i in range(n):
                sum_of_squares += (x[c, i] - mean) * (x[c, i] - mean)
            variance = sum_of_squares / float_type(n)
            running[c, 0] += momentum * (mean - running[c, 0])
            running[c, 1] += momentum * (sum_of_squares / (n - 1) - running[c, 1])
        moments[c, 0], moments[c, 1] = mean, float_type(1) / np.sqrt(variance + float_type(EPSILON))
        gain, offset = scale[c] * moments[c, 1], shift[c]
        if len(residual):
            for i in range(n):
                value = (x[c, i] - mean) * gain + offset + residual[c, i]
                y[c, i] = lower_bound if value < lower_bound else value
        else:
            for i in range(n):
                value = (x[c, i] - mean) * gain + offset
                y[c, i] = lower_bound if value < lower_bound else value


@compile_kernel
def backpropagate_normalisation(
    grad_output: np.ndarray,
    x: np.ndarray,
    y: np.ndarray,
    moments: np.ndarray,
    scale: np.ndarray,
    min_output: float,
    grad_scale: np.ndarray,
    grad_shift: np.ndarray,
    grad_input: np.ndarray,
) -> None:
    """Write the three gradients. ``grad_output`` becomes the gradient of the residual."""
    float_type = x.dtype.type
    n = x.shape[1]
    lower_bound = float_type(min_output)
    for c in range(len(x)):
        mean, inverse_std = moments[c, 0], moments[c, 1]
        total = centred_sum = float_type(0)
        for i in range(n):
            grad = grad_output[c, i] if y[c, i] > lower_bound else float_type(0)
            grad_output[c, i] = grad
            total += grad
            centred_sum += grad * (x[c, i] - mean)
        grad_shift[c], grad_scale[c] = total, centred_sum * inverse_std
        gain = scale[c] * inverse_std
        mean_grad = total / float_type(n)
        centred_factor = centred_sum * inverse_std * inverse_std / float_type(n)
        for i in range(n):
            grad_input[c, i] = gain * (
                grad_output[c, i] - mean_grad - centred_factor * (x[c, i] - mean)
            )
