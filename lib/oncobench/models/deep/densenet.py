"""1-D densely connected networks, with bottlenecks and compression (DenseNet-BC).

Huang et al. (2017), *Densely connected convolutional networks*, doi:10.1109/CVPR.2017.243.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from oncobench.models.deep.sequence import (
    SEQUENCE_LENGTH,
    build_convolution,
    build_head,
    build_norm_relu,
    build_stem,
    scale_width,
)


class DenseBlock(nn.Module):
    """Layers that each read the block's input and the output of every earlier layer."""

    def __init__(self, in_channels: int, layer_count: int, growth: int) -> None:
        super().__init__()
        self.growth = growth
        self.layers = nn.ModuleList(
            nn.Sequential(
                *build_norm_relu(in_channels + index * growth),
                build_convolution(in_channels + index * growth, 4 * growth, 1),
                *build_norm_relu(4 * growth),
                build_convolution(4 * growth, growth, 3),
            )
            for index in range(layer_count)
        )

    def forward(self, x: Tensor) -> Tensor:
        for layer in self.layers:
            x = torch.cat([x, layer(x)], dim=1)
        return x


def build_densenet(
    blocks: Sequence[int], growth: int, n_features: int, n_classes: int, width: float
) -> nn.Sequential:
    """Build four dense blocks; a transition between two halves the channels and the length."""
    in_channels = scale_width(2 * growth, width)
    growth = scale_width(growth, width)
    layers = build_stem(n_features, in_channels)
    for stage, layer_count in enumerate(blocks, start=1):
        channels = in_channels + layer_count * growth
        layers += [DenseBlock(in_channels, layer_count, growth), *build_norm_relu(channels)]
        if stage < len(blocks):
            transition = build_convolution(channels, channels // 2, 1)
            # The block's new channels are noise at initialisation, and outnumber its inputs.
            transition.weight.data[:, in_channels:] = 0
            layers += [transition, nn.AvgPool1d(2)]
            in_channels = channels // 2
    return nn.Sequential(*layers, *build_head(channels, SEQUENCE_LENGTH // 8, n_classes))
