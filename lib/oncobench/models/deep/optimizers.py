"""Four optimisers with Keras's constants, each updating all weights as one vector.

``torch.optim`` spends tens of microseconds on every tensor and step, and DenseNet-264 has
800 tensors. One vector takes a handful of calls, whatever the depth.
"""

import itertools
import math
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.optim.adam import adam as adam_step

EPSILON = 1e-7

# Takes the learning rate and applies one optimiser step to the weights.
type Update = Callable[[float], object]


def flatten_parameters(network: nn.Module) -> tuple[Tensor, Tensor]:
    """Make the network's parameters and gradients views of two vectors, and return those."""
    parameters = list(network.parameters())
    sizes = [parameter.numel() for parameter in parameters]
    weights = parameters[0].new_zeros(sum(sizes))
    gradient = torch.zeros_like(weights)
    for parameter, values, gradient_values in zip(
        parameters, weights.split(sizes), gradient.split(sizes), strict=True
    ):
        parameter.data = values.view_as(parameter).copy_(parameter.data)
        parameter.grad = gradient_values.view_as(parameter)
    return weights, gradient


def make_sgd_update(weights: Tensor, gradient: Tensor) -> Update:
    """Plain gradient descent, without momentum."""
    return lambda learning_rate: weights.add_(gradient, alpha=-learning_rate)


def make_rmsprop_update(weights: Tensor, gradient: Tensor) -> Update:
    """Tieleman and Hinton (2012), with rho = 0.9."""
    squared_gradients = torch.zeros_like(weights)
    buffer = torch.empty_like(weights)

    def update_weights(learning_rate: float) -> None:
        # A dead unit's average would decay to subnormal numbers, where sqrt is 15 times slower.
        squared_gradients.lerp_(torch.mul(gradient, gradient, out=buffer), 0.1).clamp_min_(1e-30)
        weights.addcdiv_(
            gradient, torch.sqrt(squared_gradients, out=buffer).add_(EPSILON), value=-learning_rate
        )

    return update_weights


def make_adagrad_update(weights: Tensor, gradient: Tensor) -> Update:
    """Duchi, Hazan and Singer (2011), with the accumulator starting at 0.1."""
    squared_gradients = torch.full_like(weights, 0.1)
    buffer = torch.empty_like(weights)

    def update_weights(learning_rate: float) -> None:
        squared_gradients.addcmul_(gradient, gradient)
        weights.addcdiv_(
            gradient, torch.sqrt(squared_gradients, out=buffer).add_(EPSILON), value=-learning_rate
        )

    return update_weights


def make_adam_update(weights: Tensor, gradient: Tensor) -> Update:
    """Kingma and Ba (2015), with betas of 0.9 and 0.999, in PyTorch's fused kernel."""
    mean_gradients, squared_gradients = torch.zeros_like(weights), torch.zeros_like(weights)
    step_count = weights.new_zeros((), dtype=torch.float32)
    step_numbers = itertools.count(1)

    def update_weights(learning_rate: float) -> None:
        # The class Adam would load PyTorch's compiler, which takes seconds in each worker.
        adam_step(
            [weights], [gradient], [mean_gradients], [squared_gradients], [], [step_count],
            fused=True, amsgrad=False, maximize=False, weight_decay=0,
            beta1=0.9, beta2=0.999, lr=learning_rate,
            # Keras adds epsilon before the bias correction, PyTorch after it.
            eps=EPSILON / math.sqrt(1 - 0.999 ** next(step_numbers)),
        )  # fmt: skip

    return update_weights


OPTIMIZERS = {
    "sgd": make_sgd_update,
    "rmsprop": make_rmsprop_update,
    "adagrad": make_adagrad_update,
    "adam": make_adam_update,
}
