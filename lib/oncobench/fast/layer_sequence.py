"""The forward and backward pass of consecutive layers of a network, each in one compiled call.

An activation has a row for each channel, and a column for each position and sample, with the
sample varying fastest. A convolution is then one matrix product, and a linear layer is a
convolution of a single position.
"""

import numpy as np

from oncobench.fast.batch_norm import backpropagate_normalisation, compile_kernel, normalise_batch

CONVOLUTION, NORMALISATION, NORMALISATION_RELU, RELU = range(4)

#: One layer. ``channels`` and ``length`` are its output's. The last four fields are offsets: into
#: the outputs of one sample, into the network's weights (-1 for no bias), and into the statistics.
LAYER = np.dtype(
    [
        (name, np.int64)
        for name in (
            *("kind", "kernel_size", "stride", "channels", "length"),
            *("output", "weight", "bias", "statistics"),
        )
    ]
)


@compile_kernel
def unfold_windows(x: np.ndarray, kernel_size: int, stride: int, n_samples: int) -> np.ndarray:
    """Return a row for each channel and kernel tap, with zeros where a tap is padding."""
    if kernel_size == 1:
        return x
    length = x.shape[1] // n_samples
    windows = np.zeros((len(x) * kernel_size, length // stride * n_samples), x.dtype)
    for row in range(len(windows)):
        channel, tap = divmod(row, kernel_size)
        for position in range(length // stride):
            source = position * stride + tap - (kernel_size - 1) // 2
            if 0 <= source < length:
                values = x[channel, source * n_samples :]
                target = windows[row, position * n_samples :]
                for sample in range(n_samples):
                    target[sample] = values[sample]
    return windows


@compile_kernel
def fold_windows(windows: np.ndarray, kernel_size: int, stride: int, n_samples: int) -> np.ndarray:
    """Apply the transpose of ``unfold_windows``, which sums the taps of each position."""
    if kernel_size == 1:
        return windows
    length = windows.shape[1] // n_samples * stride
    x = np.zeros((len(windows) // kernel_size, length * n_samples), windows.dtype)
    for row in range(len(windows)):
        channel, tap = divmod(row, kernel_size)
        for position in range(length // stride):
            source = position * stride + tap - (kernel_size - 1) // 2
            if 0 <= source < length:
                values = windows[row, position * n_samples :]
                target = x[channel, source * n_samples :]
                for sample in range(n_samples):
                    target[sample] += values[sample]
    return x


@compile_kernel
def _get_matrix(vector: np.ndarray, start: int, row_count: int, column_count: int) -> np.ndarray:
    return vector[start : start + row_count * column_count].reshape(row_count, column_count)


@compile_kernel
def run_layers(
    layers: np.ndarray,
    x: np.ndarray,
    residual: np.ndarray,
    n_samples: int,
    weights: np.ndarray,
    momentum: float,
    running: np.ndarray,
    moments: np.ndarray,
    outputs: np.ndarray,
) -> None:
    """Write every layer's output to ``outputs``. The last layer adds ``residual``, if not empty."""
    for index in range(len(layers)):
        layer = layers[index]
        y = _get_matrix(outputs, layer.output * n_samples, layer.channels, layer.length * n_samples)
        if layer.kind == CONVOLUTION:
            windows = unfold_windows(x, layer.kernel_size, layer.stride, n_samples)
            np.dot(_get_matrix(weights, layer.weight, len(y), len(windows)), windows, y)
            if layer.bias >= 0:
                for channel in range(len(y)):
                    for column in range(y.shape[1]):
                        y[channel, column] += weights[layer.bias + channel]
        elif layer.kind == RELU:
            for channel in range(len(y)):
                for column in range(y.shape[1]):
                    y[channel, column] = 0 if x[channel, column] < 0 else x[channel, column]
        else:
            normalise_batch(
                x,
                residual if index == len(layers) - 1 else residual[:0],
                weights[layer.weight :],
                weights[layer.bias :],
                0.0 if layer.kind == NORMALISATION_RELU else -np.inf,
                momentum,
                running[layer.statistics :],
                moments[layer.statistics :],
                y,
            )
        x = y


@compile_kernel
def backpropagate_layers(
    layers: np.ndarray,
    grad: np.ndarray,
    first_input: np.ndarray,
    n_samples: int,
    weights: np.ndarray,
    gradient: np.ndarray,
    moments: np.ndarray,
    outputs: np.ndarray,
) -> np.ndarray:
    """Write the weights' ``gradient``, and return the input's. ``grad`` becomes the residual's."""
    for index in range(len(layers) - 1, -1, -1):
        layer = layers[index]
        x = first_input
        if index:
            previous = layers[index - 1]
            x = _get_matrix(
                outputs, previous.output * n_samples, previous.channels, previous.length * n_samples
            )
        if layer.kind == CONVOLUTION:
            windows = unfold_windows(x, layer.kernel_size, layer.stride, n_samples)
            np.dot(grad, windows.T, _get_matrix(gradient, layer.weight, len(grad), len(windows)))
            if layer.bias >= 0:
                for channel in range(len(grad)):
                    gradient[layer.bias + channel] = grad[channel].sum()
            grad_windows = np.empty(windows.shape, x.dtype)
            weight = _get_matrix(weights, layer.weight, len(grad), len(windows))
            np.dot(weight.T, grad, grad_windows)
            grad = fold_windows(grad_windows, layer.kernel_size, layer.stride, n_samples)
        elif layer.kind == RELU:
            for channel in range(len(x)):
                for column in range(x.shape[1]):
                    grad[channel, column] *= x[channel, column] > 0
        else:
            grad_input = np.empty(x.shape, x.dtype)
            backpropagate_normalisation(
                grad,
                x,
                _get_matrix(outputs, layer.output * n_samples, len(x), x.shape[1]),
                moments[layer.statistics :],
                weights[layer.weight :],
                0.0 if layer.kind == NORMALISATION_RELU else -np.inf,
                gradient[layer.weight :],
                gradient[layer.bias :],
                grad_input,
            )
            grad = grad_input
    return grad
