"""Consecutive PyTorch layers as one call to the kernels in ``fast.layer_sequence``."""

from collections.abc import Callable, Sequence
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn

from oncobench.fast import layer_sequence as kernels

# A layer's output, and the function that maps the output's gradient to the input's.
type LayerOutput = tuple[np.ndarray, Callable[[np.ndarray], np.ndarray]]


def is_fusable(layer: nn.Module, precision: torch.dtype) -> bool:
    """Return whether the kernels can run ``layer``. They multiply in the weights' precision."""
    if isinstance(layer, nn.Conv1d):
        return precision == torch.float32
    return isinstance(layer, nn.Linear | nn.BatchNorm1d | nn.ReLU)


def _get_whole_vector(view: Tensor) -> np.ndarray:
    size = view.untyped_storage().nbytes() // view.element_size()
    return view.detach().as_strided([size], [1], 0).numpy()


class FusedLayers:
    """Layers for which ``is_fusable`` holds, after ``flatten_parameters`` of their network.

    The running statistics of their batch normalisations become views of one array.
    """

    def __init__(self, layers: Sequence[nn.Module], parameter: Tensor) -> None:
        """``parameter`` is any parameter of the network, which locates all the others."""
        self.layers = layers
        self.weights = _get_whole_vector(parameter)
        self.gradient = _get_whole_vector(cast(Tensor, parameter.grad))
        self.norms = [layer for layer in layers if isinstance(layer, nn.BatchNorm1d)]
        channel_counts = [norm.num_features for norm in self.norms]
        running = parameter.new_empty(sum(channel_counts), 2)
        for norm, rows in zip(self.norms, running.split(channel_counts), strict=False):
            norm.running_mean = rows[:, 0].copy_(norm.get_buffer("running_mean"))
            norm.running_var = rows[:, 1].copy_(norm.get_buffer("running_var"))
        self.running = running.numpy()
        self._plan: tuple[np.ndarray, int, int, int] | None = None

    def _plan_layers(self, channels: int, length: int) -> tuple[np.ndarray, int, int, int]:
        """Return the kernels' table of layers, and the last output's offset and shape."""
        rows: list[tuple[int, ...]] = []
        start = end = statistics_offset = 0
        for layer in self.layers:
            if isinstance(layer, nn.ReLU) and rows and rows[-1][0] == kernels.NORMALISATION:
                rows[-1] = (kernels.NORMALISATION_RELU, *rows[-1][1:])
                continue
            kind = kernels.RELU
            kernel_size = stride = 1
            if isinstance(layer, nn.BatchNorm1d):
                kind = kernels.NORMALISATION
            elif isinstance(layer, nn.Conv1d | nn.Linear):
                kind = kernels.CONVOLUTION
                channels = len(layer.weight)
            if isinstance(layer, nn.Conv1d):
                kernel_size, stride = layer.kernel_size[0], layer.stride[0]
                length //= stride
            offsets = dict.fromkeys(["weight", "bias"], -1)
            for name, parameter in layer.named_parameters():
                offsets[name] = int(parameter.storage_offset())
            start, end = end, end + channels * length
            shape = kernel_size, stride, channels, length
            rows.append((kind, *shape, start, *offsets.values(), statistics_offset))
            if kind == kernels.NORMALISATION:
                statistics_offset += channels
        return np.array(rows, kernels.LAYER), start, channels, length

    def __call__(self, x: np.ndarray, residual: np.ndarray | None = None) -> LayerOutput:
        """Run the layers on ``x``. The last batch normalisation adds ``residual`` before its ReLU.

        The backward pass then overwrites the output's gradient with that of ``residual``.
        """
        n_samples = x.shape[-1]
        rows = x.reshape(len(x), -1)
        self._plan = self._plan or self._plan_layers(len(x), rows.shape[1] // n_samples)
        layers, start, channels, length = self._plan
        outputs = np.empty((start + channels * length) * n_samples, x.dtype)
        moments = np.empty_like(self.running)
        momentum = self.norms[0].momentum if self.norms and self.norms[0].training else -1.0
        residual_rows = rows[:0] if residual is None else residual.reshape(channels, -1)
        kernels.run_layers(
            layers, rows, residual_rows, n_samples, self.weights,
            momentum, self.running, moments, outputs,  # type: ignore[arg-type]
        )  # fmt: skip

        def backward(grad: np.ndarray) -> np.ndarray:
            return kernels.backpropagate_layers(
                layers, grad.reshape(channels, -1), rows, n_samples, self.weights, self.gradient,
                moments, outputs,
            ).reshape(x.shape)  # fmt: skip

        shape = (channels, length, n_samples) if x.ndim == 3 else (channels, n_samples)
        return outputs[start * n_samples :].reshape(shape), backward
