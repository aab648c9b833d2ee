"""Explicit forward and backward passes of the networks, for the CPU.

At these sizes autograd's overhead exceeds the arithmetic. Here the layers exchange NumPy arrays
with the sample axis last, so that a channel is contiguous and a convolution is one matrix product.
Each gradient is written directly into ``.grad``. The networks remain ordinary modules, and the
tests compare these passes with autograd.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import singledispatch
from itertools import groupby
from typing import NamedTuple, cast

import numpy as np
import torch
from torch import Tensor, nn

from oncobench.fast.layer_sequence import fold_windows, unfold_windows
from oncobench.models.deep.densenet import DenseBlock
from oncobench.models.deep.fused_layers import FusedLayers, LayerOutput, is_fusable
from oncobench.models.deep.resnet import ResidualBlock

type LayerFunction = Callable[[np.ndarray], LayerOutput]
# The equivalent of LayerFunction for tensors, with the sample axis first.
type Forward = Callable[[Tensor], tuple[Tensor, Callable]]


class _Context(NamedTuple):
    """The precision of convolutions, and any one of the network's flattened parameters."""

    precision: torch.dtype
    parameter: Tensor


def compile_network(network: nn.Sequential, precision: torch.dtype = torch.float32) -> Forward:
    """Return a function that gives the output and the backward pass, under ``torch.no_grad``.

    ``flatten_parameters`` must have been applied to ``network``. On a CPU, convolutions multiply
    in ``precision``. On a GPU, it uses cuDNN and autograd.
    """
    context = _Context(precision, next(network.parameters()))
    if not context.parameter.is_cpu:
        return wrap_autograd(network, is_input_layer=True)
    input_layer, *later_layers = network
    if isinstance(input_layer, nn.Linear):
        input_function = _compile_input_linear(input_layer)
    else:
        input_function = _compile_with_autograd(input_layer, is_input_layer=True)
    functions = [input_function, *_compile_layers(later_layers, context)]
    # Divergence is reported by the convergence check, so floating-point warnings are redundant.
    suppress_warnings = np.errstate(all="ignore")
    network_function = suppress_warnings(_compose_layers(functions, network))

    def forward(x: Tensor) -> tuple[Tensor, Callable]:
        y, inner_backward = network_function(x.numpy().T)
        backward = suppress_warnings(lambda grad: inner_backward(_move_samples_last(grad)))
        return torch.from_numpy(y.T.copy()), backward

    return forward


def wrap_autograd(layer: nn.Module, is_input_layer: bool = False) -> Forward:
    """Return the forward and backward passes of any module, computed by autograd.

    If ``is_input_layer``, the gradient with respect to the input is not computed.
    """
    parameters = list(layer.parameters())
    gradient_buffers = [_ensure_gradient(parameter) for parameter in parameters]

    def forward(x: Tensor) -> tuple[Tensor, Callable]:
        x = x.detach().requires_grad_(not is_input_layer)
        with torch.set_grad_enabled(layer.training):
            y = layer(x)

        def backward(grad: Tensor) -> Tensor:
            gradients = torch.autograd.grad(
                y, parameters if is_input_layer else [*parameters, x], grad
            )
            for buffer, value in zip(gradient_buffers, gradients, strict=False):
                buffer.copy_(value)
            return grad if is_input_layer else gradients[-1]

        return y.detach(), backward

    return forward


def _ensure_gradient(parameter: Tensor) -> Tensor:
    if parameter.grad is None:
        parameter.grad = torch.empty_like(parameter)
    return parameter.grad


def _get_value_and_gradient(parameter: Tensor) -> tuple[np.ndarray, np.ndarray]:
    return parameter.detach().numpy(), _ensure_gradient(parameter).numpy()


def _move_samples_last(x: Tensor) -> np.ndarray:
    return x.movedim(0, -1).numpy().copy()


def _compile_with_autograd(layer: nn.Module, is_input_layer: bool = False) -> LayerFunction:
    autograd_forward = wrap_autograd(layer, is_input_layer)

    def forward(x: np.ndarray) -> LayerOutput:
        y, inner_backward = autograd_forward(torch.from_numpy(x).movedim(-1, 0).contiguous())
        return _move_samples_last(y), lambda grad: _move_samples_last(
            inner_backward(torch.from_numpy(grad).movedim(-1, 0))
        )

    return forward


@singledispatch
def _compile_layer(layer: nn.Module, context: _Context) -> LayerFunction:
    return _compile_with_autograd(layer)


def _compile_layers(layers: Iterable[nn.Module], context: _Context) -> list[LayerFunction]:
    """Compile each run of fusable layers as one function, and each other layer as its own."""
    functions: list[LayerFunction] = []
    layers = [layer for layer in layers if not (isinstance(layer, nn.Dropout) and layer.p == 0)]
    for can_fuse, group in groupby(layers, lambda layer: is_fusable(layer, context.precision)):
        if can_fuse:
            functions.append(FusedLayers(list(group), context.parameter))
        else:
            functions += [_compile_layer(layer, context) for layer in group]
    return functions


def _compose_layers(functions: Sequence[LayerFunction], module: nn.Module) -> LayerFunction:
    if len(functions) == 1:
        return functions[0]

    def forward(x: np.ndarray) -> LayerOutput:
        backward_stack = []
        for function in functions:
            x, inner_backward = function(x)
            # Each closure retains its layer's input, which inference does not need.
            if module.training:
                backward_stack.append(inner_backward)

        def backward(grad: np.ndarray) -> np.ndarray:
            while backward_stack:
                grad = backward_stack.pop()(grad)
            return grad

        return x, backward

    return forward


@_compile_layer.register
def _compile_sequential(layer: nn.Sequential, context: _Context) -> LayerFunction:
    return _compose_layers(_compile_layers(layer, context), layer)


def _compile_input_linear(layer: nn.Linear) -> LayerFunction:
    """Compile a first layer, whose input is transposed and needs no gradient."""
    weight, weight_gradient = _get_value_and_gradient(layer.weight)
    bias = None if layer.bias is None else _get_value_and_gradient(layer.bias)

    def forward(x: np.ndarray) -> LayerOutput:
        def backward(grad: np.ndarray) -> np.ndarray:
            np.matmul(grad, x.T, out=weight_gradient)
            if bias:
                grad.sum(axis=1, out=bias[1])
            return grad

        y = weight @ x
        if bias:
            y += bias[0][:, None]
        return y, backward

    return forward


@_compile_layer.register
def _compile_low_precision_convolution(layer: nn.Conv1d, context: _Context) -> LayerFunction:
    weight = layer.weight.detach().flatten(1)
    weight_gradient = _ensure_gradient(layer.weight).flatten(1)

    def forward(x: np.ndarray) -> LayerOutput:
        geometry = layer.kernel_size[0], layer.stride[0], x.shape[-1]
        windows = torch.from_numpy(unfold_windows(x.reshape(len(x), -1), *geometry))
        cast_weight, cast_windows = weight.to(context.precision), windows.to(context.precision)

        def backward(grad: np.ndarray) -> np.ndarray:
            cast_grad = torch.from_numpy(grad).flatten(1).to(context.precision)
            weight_gradient.copy_(cast_grad @ cast_windows.T)
            grad_windows = (cast_weight.T @ cast_grad).float().numpy()
            return fold_windows(grad_windows, *geometry).reshape(x.shape)

        y = (cast_weight @ cast_windows).float().numpy()
        return y.reshape(len(y), -1, x.shape[-1]), backward

    return forward


@_compile_layer.register
def _compile_average_pooling(layer: nn.AvgPool1d, context: _Context) -> LayerFunction:
    """Average pairs of positions, as every pooling layer of the DenseNets does."""
    return lambda x: ((x[:, ::2] + x[:, 1::2]) / 2, lambda grad: np.repeat(grad / 2, 2, axis=1))


@_compile_layer.register
def _compile_flatten(layer: nn.Flatten, context: _Context) -> LayerFunction:
    return lambda x: (x.reshape(-1, x.shape[-1]), lambda grad: grad.reshape(x.shape))


@_compile_layer.register
def _compile_dropout(layer: nn.Dropout, context: _Context) -> LayerFunction:
    keep_probability = 1 - layer.p

    def forward(x: np.ndarray) -> LayerOutput:
        if not layer.training:
            return x, lambda grad: grad
        mask = _move_samples_last(
            torch.from_numpy(x.T.copy()).bernoulli_(keep_probability).div_(keep_probability)
        )
        return x * mask, mask.__mul__

    return forward


@_compile_layer.register
def _compile_residual_block(layer: ResidualBlock, context: _Context) -> LayerFunction:
    *earlier_functions, last_function = _compile_layers([*layer.branch, nn.ReLU()], context)
    branch = _compose_layers(earlier_functions, layer)
    add_and_rectify = cast(FusedLayers, last_function)
    shortcut = _compile_layer(layer.shortcut, context)

    def forward(x: np.ndarray) -> LayerOutput:
        residual, shortcut_backward = shortcut(x)
        hidden, branch_backward = branch(x)
        y, last_backward = add_and_rectify(hidden, residual)

        def backward(grad: np.ndarray) -> np.ndarray:
            input_gradient = branch_backward(last_backward(grad))
            return np.add(input_gradient, shortcut_backward(grad), out=input_gradient)

        return y, backward

    return forward


@_compile_layer.register
def _compile_dense_block(layer: DenseBlock, context: _Context) -> LayerFunction:
    """Preallocate one array for all channels, of which each layer reads a prefix."""
    growth = layer.growth
    functions = [_compile_layer(sublayer, context) for sublayer in layer.layers]

    def forward(x: np.ndarray) -> LayerOutput:
        y = np.empty((len(x) + growth * len(functions), *x.shape[1:]), x.dtype)
        backward_stack = []
        y[: len(x)] = x
        for end, function in zip(range(len(x), len(y), growth), functions, strict=True):
            y[end : end + growth], inner_backward = function(y[:end])
            if layer.training:
                backward_stack.append((end, inner_backward))

        def backward(grad: np.ndarray) -> np.ndarray:
            for end, inner_backward in reversed(backward_stack):
                grad[:end] += inner_backward(grad[end : end + growth])
            return grad[: len(x)]

        return y, backward

    return forward
