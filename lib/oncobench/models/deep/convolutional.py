"""The plain CNN, whose layers are also the input stage of the hybrids and the transformer."""

from torch import nn

from oncobench.models.deep.sequence import (
    SEQUENCE_LENGTH,
    build_convolution,
    build_head,
    build_norm_relu,
    build_stem,
    scale_width,
)

POOLED_LENGTH = SEQUENCE_LENGTH // 2


def build_convolutional_layers(n_features: int, channels: int, width: float) -> list[nn.Module]:
    """Return the stem, two convolutions and a pooling, which give (samples, channels, 16)."""
    stem_channels = scale_width(64, width)
    layers = build_stem(n_features, stem_channels)
    for in_channels in (stem_channels, channels):
        layers += [build_convolution(in_channels, channels, 3), *build_norm_relu(channels)]
    return [*layers, nn.MaxPool1d(2)]


def build_cnn(n_features: int, n_classes: int, width: float) -> nn.Sequential:
    """Build a 1-D convolutional network (LeCun et al., 1998, doi:10.1109/5.726791)."""
    channels = scale_width(128, width)
    return nn.Sequential(
        *build_convolutional_layers(n_features, channels, width),
        *build_head(channels, POOLED_LENGTH, n_classes),
    )
