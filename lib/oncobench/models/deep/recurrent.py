"""Recurrent networks, alone and after convolutions.

Elman (1990), doi:10.1207/s15516709cog1402_1; Hochreiter and Schmidhuber (1997),
doi:10.1162/neco.1997.9.8.1735; Cho et al. (2014), doi:10.3115/v1/D14-1179.
"""

from torch import Tensor, nn

from oncobench.models.deep.convolutional import POOLED_LENGTH, build_convolutional_layers
from oncobench.models.deep.sequence import (
    SEQUENCE_LENGTH,
    LocallyConnected1d,
    build_head,
    scale_width,
)

type CellType = type[nn.RNN] | type[nn.LSTM] | type[nn.GRU]


class RecurrentLayer(nn.Module):
    """Map (samples, channels, length) to the hidden state at every position."""

    def __init__(self, cell: CellType, in_channels: int, units: int) -> None:
        super().__init__()
        self.cell = cell(in_channels, units, batch_first=True)

    def forward(self, x: Tensor) -> Tensor:
        states, _ = self.cell(x.transpose(1, 2))
        return states.transpose(1, 2)


def build_recurrent_network(
    cell: CellType, n_features: int, n_classes: int, width: float
) -> nn.Sequential:
    """Build a network that reads the 32 windows of features in order."""
    channels = scale_width(64, width)
    units = scale_width(128, width)
    return nn.Sequential(
        LocallyConnected1d(n_features, channels),
        RecurrentLayer(cell, channels, units),
        *build_head(units, SEQUENCE_LENGTH, n_classes),
    )


def build_cnn_recurrent_network(
    cell: CellType, n_features: int, n_classes: int, width: float
) -> nn.Sequential:
    """Build a network that reads the CNN's 16 positions in order."""
    channels = scale_width(128, width)
    return nn.Sequential(
        *build_convolutional_layers(n_features, channels, width),
        RecurrentLayer(cell, channels, channels),
        *build_head(channels, POOLED_LENGTH, n_classes),
    )
