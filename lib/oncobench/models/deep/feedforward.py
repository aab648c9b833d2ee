"""Fully connected networks: the benchmark's NN and MLP, and the plain Keras-style stack."""

from collections.abc import Sequence

from torch import nn

from oncobench.models.deep.sequence import scale_width


def build_perceptron(
    hidden: Sequence[int], n_features: int, n_classes: int, width: float
) -> nn.Sequential:
    """Build hidden layers of batch normalisation, ReLU and dropout."""
    layers: list[nn.Module] = []
    in_features = n_features
    for units in (scale_width(size, width) for size in hidden):
        linear = nn.Linear(in_features, units, bias=False)
        nn.init.kaiming_normal_(linear.weight)
        layers += [linear, nn.BatchNorm1d(units), nn.ReLU(), nn.Dropout(0.2)]
        in_features = units
    return nn.Sequential(*layers, nn.Linear(in_features, n_classes))


def build_dense_network(
    hidden: Sequence[int], dropout: Sequence[float], n_features: int, n_classes: int
) -> nn.Sequential:
    """Build the equivalent of a sequence of Keras ``Dense`` and ``Dropout`` layers.

    A binary problem has one sigmoid output. Weights are initialised as in Glorot and Bengio (2010),
    *Understanding the difficulty of training deep feedforward neural networks*.
    """
    layers: list[nn.Module] = []
    in_features = n_features
    for units, rate in zip(hidden, dropout, strict=True):
        layers += [_build_glorot_linear(in_features, units), nn.ReLU(), nn.Dropout(rate)]
        in_features = units
    return nn.Sequential(
        *layers, _build_glorot_linear(in_features, 1 if n_classes == 2 else n_classes)
    )


def _build_glorot_linear(in_features: int, out_features: int) -> nn.Linear:
    layer = nn.Linear(in_features, out_features)
    nn.init.xavier_uniform_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer
