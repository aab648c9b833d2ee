"""The registry of the 20 network architectures."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from torch import nn

from oncobench.models.deep.convolutional import build_cnn
from oncobench.models.deep.densenet import build_densenet
from oncobench.models.deep.feedforward import build_perceptron
from oncobench.models.deep.recurrent import build_cnn_recurrent_network, build_recurrent_network
from oncobench.models.deep.resnet import build_resnet
from oncobench.models.deep.transformer import build_deepgene


@dataclass(frozen=True)
class Architecture:
    """An entry of ``ARCHITECTURES``.

    Attributes
    ----------
    title
        The display name.
    build
        Takes ``n_features``, ``n_classes`` and ``width``, and returns the network.
    is_compute_bound
        Whether large matrix products dominate the training time, so that bfloat16 is faster.
    first_layer_units
        The size of a fully connected first layer, or 0 if the network has none.
    """

    title: str
    build: Callable[[int, int, float], nn.Sequential]
    is_compute_bound: bool = False
    first_layer_units: int = 0


def _describe_perceptron(title: str, hidden: tuple[int, ...]) -> Architecture:
    return Architecture(title, partial(build_perceptron, hidden), first_layer_units=hidden[0])


def _describe_resnet(depth: int, blocks: tuple[int, ...], bottleneck: bool = True) -> Architecture:
    return Architecture(
        f"ResNet-{depth}", partial(build_resnet, blocks, bottleneck), is_compute_bound=True
    )


def _describe_densenet(depth: int, blocks: tuple[int, ...], growth: int = 32) -> Architecture:
    return Architecture(
        f"DenseNet-{depth}", partial(build_densenet, blocks, growth), is_compute_bound=True
    )


ARCHITECTURES = {
    "nn": _describe_perceptron("NN", (1024,)),
    "mlp": _describe_perceptron("MLP", (1024, 512, 256)),
    "cnn": Architecture("CNN", build_cnn),
    "resnet18": _describe_resnet(18, (2, 2, 2, 2), bottleneck=False),
    "resnet34": _describe_resnet(34, (3, 4, 6, 3), bottleneck=False),
    "resnet50": _describe_resnet(50, (3, 4, 6, 3)),
    "resnet101": _describe_resnet(101, (3, 4, 23, 3)),
    "resnet152": _describe_resnet(152, (3, 8, 36, 3)),
    "densenet121": _describe_densenet(121, (6, 12, 24, 16)),
    "densenet161": _describe_densenet(161, (6, 12, 36, 24), growth=48),
    "densenet169": _describe_densenet(169, (6, 12, 32, 32)),
    "densenet201": _describe_densenet(201, (6, 12, 48, 32)),
    "densenet264": _describe_densenet(264, (6, 12, 64, 48)),
    "rnn": Architecture("RNN", partial(build_recurrent_network, nn.RNN)),
    "lstm": Architecture("LSTM", partial(build_recurrent_network, nn.LSTM)),
    "gru": Architecture("GRU", partial(build_recurrent_network, nn.GRU)),
    "cnn_rnn": Architecture("CNN-RNN", partial(build_cnn_recurrent_network, nn.RNN)),
    "cnn_lstm": Architecture("CNN-LSTM", partial(build_cnn_recurrent_network, nn.LSTM)),
    "cnn_gru": Architecture("CNN-GRU", partial(build_cnn_recurrent_network, nn.GRU)),
    "deepgene": Architecture("DeepGene", build_deepgene),
}
