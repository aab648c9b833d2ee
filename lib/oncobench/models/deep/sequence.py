"""Layers that map a feature vector to a sequence, and a sequence to class logits.

Omics features are not translation invariant, as pixels are, so the first and the last layer have
separate weights for each position.
"""

import math

import torch
from torch import Tensor, nn

SEQUENCE_LENGTH = 32


def scale_width(channels: int, width: float) -> int:
    """Return ``channels`` multiplied by ``width``, with a minimum of 4."""
    return max(4, round(channels * width))


class LocallyConnected1d(nn.Module):
    """A locally connected layer: 32 windows of neighbouring features, each with its own filters.

    The windows cover every feature. They overlap where 32 does not divide the features, so
    that no position is padding. Maps (samples, features) to (samples, channels, 32).
    """

    starts: Tensor

    def __init__(self, n_features: int, channels: int) -> None:
        super().__init__()
        window_size = math.ceil(n_features / SEQUENCE_LENGTH)
        starts = (
            torch.linspace(0, n_features - window_size, SEQUENCE_LENGTH, dtype=torch.float64)
            .round()
            .long()
        )
        self.register_buffer("starts", starts, persistent=False)
        # A small initial scale, so that a few updates dominate the random initialisation.
        self.weight = nn.Parameter(
            0.1 / math.sqrt(window_size) * torch.randn(SEQUENCE_LENGTH, window_size, channels)
        )

    def forward(self, x: Tensor) -> Tensor:
        windows = x.unfold(1, self.weight.shape[1], 1).transpose(0, 1)[self.starts]
        return torch.bmm(windows, self.weight).permute(1, 2, 0)


def build_norm_relu(channels: int) -> list[nn.Module]:
    """Return batch normalisation and a ReLU.

    The bias is initialised to 1, so that most units are active. With a bias of 0, each layer would
    zero half of its input, and a few hundred samples are too few to learn to compensate.
    """
    norm = nn.BatchNorm1d(channels)
    nn.init.ones_(norm.bias)
    return [norm, nn.ReLU(inplace=True)]


def build_stem(n_features: int, channels: int) -> list[nn.Module]:
    """Return the first layer of the convolutional networks."""
    return [LocallyConnected1d(n_features, channels), *build_norm_relu(channels)]


def build_convolution(
    in_channels: int, out_channels: int, kernel_size: int, stride: int = 1
) -> nn.Conv1d:
    """Return a convolution that divides the length by its stride, with no bias."""
    return nn.Conv1d(
        in_channels, out_channels, kernel_size, stride, padding=(kernel_size - 1) // 2, bias=False
    )


def build_head(channels: int, length: int, n_classes: int) -> list[nn.Module]:
    """Return a linear output layer over all positions, instead of global average pooling."""
    output = nn.Linear(channels * length, n_classes)
    nn.init.zeros_(output.weight)
    return [nn.Flatten(), nn.Dropout(0.2), output]
