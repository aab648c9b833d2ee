"""1-D residual networks.

He et al. (2016), *Deep residual learning for image recognition*, doi:10.1109/CVPR.2016.90.
"""

from collections.abc import Sequence

from torch import Tensor, nn

from oncobench.models.deep.sequence import (
    SEQUENCE_LENGTH,
    build_convolution,
    build_head,
    build_norm_relu,
    build_stem,
    scale_width,
)


class ResidualBlock(nn.Module):
    """Two convolutions, or a bottleneck of three, added to the block's input."""

    def __init__(self, in_channels: int, channels: int, stride: int, bottleneck: bool) -> None:
        super().__init__()
        self.out_channels = 4 * channels if bottleneck else channels
        if bottleneck:
            first_layer = build_convolution(in_channels, channels, 1)
            later_layers = [
                build_convolution(channels, channels, 3, stride),
                *build_norm_relu(channels),
            ]
            later_layers.append(build_convolution(channels, self.out_channels, 1))
        else:
            first_layer = build_convolution(in_channels, channels, 3, stride)
            later_layers = [build_convolution(channels, channels, 3)]
        # Each block is initialised to the identity, so that depth does not slow convergence.
        final_norm = nn.BatchNorm1d(self.out_channels)
        nn.init.zeros_(final_norm.weight)
        self.branch = nn.Sequential(
            first_layer, *build_norm_relu(channels), *later_layers, final_norm
        )
        self.shortcut = nn.Sequential()
        if stride > 1 or in_channels != self.out_channels:
            # The kernel size equals the stride: a size of 1 would skip every other window.
            norm, _ = build_norm_relu(self.out_channels)
            self.shortcut = nn.Sequential(
                build_convolution(in_channels, self.out_channels, stride, stride), norm
            )

    def forward(self, x: Tensor) -> Tensor:
        return (self.branch(x) + self.shortcut(x)).relu_()


def build_resnet(
    blocks: Sequence[int], bottleneck: bool, n_features: int, n_classes: int, width: float
) -> nn.Sequential:
    """Build four stages of residual blocks; each later stage halves the length."""
    in_channels = scale_width(64, width)
    layers = build_stem(n_features, in_channels)
    for stage, block_count in enumerate(blocks):
        channels = scale_width(64 * 2**stage, width)
        residuals = nn.Sequential()
        for index in range(block_count):
            stride = 2 if stage > 0 and index == 0 else 1
            block = ResidualBlock(in_channels, channels, stride, bottleneck)
            residuals.append(block)
            in_channels = block.out_channels
        layers.append(residuals)
    return nn.Sequential(*layers, *build_head(in_channels, SEQUENCE_LENGTH // 8, n_classes))
