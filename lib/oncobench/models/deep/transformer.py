"""The DeepGene transformer: 1-D convolutions, then multi-head self-attention.

Khan and Lee's network, as Abbasi et al. (2025) describe it, doi:10.1101/2025.03.10.642355.
"""

import torch
from torch import Tensor, nn

from oncobench.models.deep.convolutional import POOLED_LENGTH, build_convolutional_layers
from oncobench.models.deep.sequence import build_head, scale_width

ATTENTION_HEAD_COUNT = 4


class Encoder(nn.Module):
    """A learned positional encoding and two encoder layers over (samples, channels, 16)."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.positions = nn.Parameter(0.02 * torch.randn(POOLED_LENGTH, channels))
        layers = [
            nn.TransformerEncoderLayer(
                channels,
                ATTENTION_HEAD_COUNT,
                2 * channels,
                dropout=0.0,
                batch_first=True,
                norm_first=True,
            )
            for _ in range(2)
        ]
        self.layers = nn.Sequential(*layers, nn.LayerNorm(channels))

    def forward(self, x: Tensor) -> Tensor:
        return self.layers(x.transpose(1, 2) + self.positions).transpose(1, 2)


def build_deepgene(n_features: int, n_classes: int, width: float) -> nn.Sequential:
    """Build the convolutions, the encoder and the classifier."""
    channels = ATTENTION_HEAD_COUNT * scale_width(128 // ATTENTION_HEAD_COUNT, width)
    return nn.Sequential(
        *build_convolutional_layers(n_features, channels, width),
        Encoder(channels),
        *build_head(channels, POOLED_LENGTH, n_classes),
    )
