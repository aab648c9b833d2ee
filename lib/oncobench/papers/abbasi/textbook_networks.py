"""Standard forms of the networks, without this library's architecture and training changes."""

from dataclasses import replace

from torch import Tensor, nn

from oncobench.models.deep import NetworkClassifier
from oncobench.models.deep.recurrent import RecurrentLayer
from oncobench.models.deep.sequence import LocallyConnected1d
from oncobench.models.deep.training import TrainingConfig


class SharedWindows(nn.Module):
    """A replacement for ``Windows`` that shares one set of filters across all 32 windows."""

    starts: Tensor

    def __init__(self, windows: LocallyConnected1d) -> None:
        super().__init__()
        self.register_buffer("starts", windows.starts, persistent=False)
        self.filters = nn.Linear(*windows.weight.shape[1:])

    def forward(self, x: Tensor) -> Tensor:
        windows = x.unfold(1, self.filters.in_features, 1)[:, self.starts]
        return self.filters(windows).transpose(1, 2)


class SequencePooling(nn.Module):
    """Pool a sequence to its mean, or to its ``last`` state after a recurrent layer."""

    def __init__(self, last: bool) -> None:
        super().__init__()
        self.last = last

    def forward(self, x: Tensor) -> Tensor:
        return x[:, :, -1] if self.last else x.mean(dim=2)


class TextbookNetwork(NetworkClassifier):
    """A network with the same layers, but shared filters, global pooling and standard training.

    Weights use PyTorch's default initialisation. Training keeps Adam, its learning rate and early
    stopping, and has no warm-up, weight averaging, feature dropout or label smoothing.
    """

    def _build_network(self) -> nn.Sequential:
        network = super()._build_network()
        first_layer = network[0]
        if isinstance(first_layer, LocallyConnected1d):
            body = network[1:-3]
            channels = (
                network[:-3].eval()(first_layer.weight.new_zeros(1, self.n_features_in_)).shape[1]
            )
            pooling = SequencePooling(last=isinstance(body[-1], RecurrentLayer))
            output = nn.Linear(channels, len(self.classes_))
            network = nn.Sequential(SharedWindows(first_layer), *body, pooling, output).train()
        for layer in network.modules():
            if hasattr(layer, "reset_parameters"):
                layer.reset_parameters()  # type: ignore[operator]
        return network

    def _make_training_config(self) -> TrainingConfig:
        return replace(
            super()._make_training_config(),
            warm_up=0,
            grace=0,
            averaging=0,
            feature_dropout=0,
            smoothing=0,
        )
