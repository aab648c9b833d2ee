"""The architectures match their papers, and their explicit passes match autograd."""

import copy

import pytest
import torch
from torch import nn

from oncobench.models.deep import ARCHITECTURES
from oncobench.models.deep.backpropagation import compile_network, wrap_autograd
from oncobench.models.deep.densenet import DenseBlock
from oncobench.models.deep.feedforward import build_dense_network
from oncobench.models.deep.optimizers import flatten_parameters
from oncobench.models.deep.resnet import ResidualBlock
from oncobench.models.deep.sequence import LocallyConnected1d

# Table 1 of He et al. (2016) and of Huang et al. (2017); DenseNet-161 is from the latter's code.
BLOCKS = {
    "resnet18": [2, 2, 2, 2],
    "resnet34": [3, 4, 6, 3],
    "resnet50": [3, 4, 6, 3],
    "resnet101": [3, 4, 23, 3],
    "resnet152": [3, 8, 36, 3],
    "densenet121": [6, 12, 24, 16],
    "densenet161": [6, 12, 36, 24],
    "densenet169": [6, 12, 32, 32],
    "densenet201": [6, 12, 48, 32],
    "densenet264": [6, 12, 64, 48],
}
# Deeper ResNets and DenseNets repeat the layers of these.
REPRESENTATIVE_ARCHITECTURES = [name for name in ARCHITECTURES if name not in BLOCKS]
REPRESENTATIVE_ARCHITECTURES += ["resnet18", "resnet50", "densenet121"]


@pytest.fixture(autouse=True)
def torch_seed():
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        yield


def find_layers(network, layer_type):
    return [layer for layer in network.modules() if isinstance(layer, layer_type)]


@pytest.mark.parametrize("name", BLOCKS)
def test_architecture_has_published_blocks_and_depth(name):
    network = ARCHITECTURES[name].build(50, 3, 0.01)
    if name.startswith("resnet"):
        counts = [len(stage) for stage in network if find_layers(stage, ResidualBlock)]
    else:
        counts = [len(block.layers) for block in find_layers(network, DenseBlock)]
    assert counts == BLOCKS[name]

    shortcuts = sum(
        len(find_layers(block.shortcut, nn.Conv1d)) for block in find_layers(network, ResidualBlock)
    )
    depth = len(find_layers(network, (LocallyConnected1d, nn.Conv1d, nn.Linear))) - shortcuts
    # The blocks that Huang et al. list for DenseNet-264 add up to 265 layers.
    assert depth == int(ARCHITECTURES[name].title.split("-")[1].replace("264", "265"))


@pytest.mark.parametrize(
    ("name", "channels"),
    [("resnet18", 512), ("resnet50", 2048), ("densenet121", 1024), ("densenet161", 2208)],
)
def test_architecture_has_published_channels_at_full_width(name, channels):
    network = ARCHITECTURES[name].build(50, 3, 1.0)
    assert find_layers(network, nn.BatchNorm1d)[-1].num_features == channels


@pytest.mark.parametrize("prefix", ["", "cnn_"])
@pytest.mark.parametrize("cell", [nn.RNN, nn.LSTM, nn.GRU])
def test_recurrent_network_receives_full_sequence(prefix, cell):
    network = ARCHITECTURES[prefix + cell.__name__.lower()].build(500, 3, 0.125)
    shapes = []
    (recurrent,) = find_layers(network, cell)
    recurrent.register_forward_pre_hook(lambda _, inputs: shapes.append(inputs[0].shape[:2]))
    network(torch.randn(5, 500))
    assert shapes == [(5, 16 if prefix else 32)]


def test_locally_connected_layer_covers_every_feature():
    for n_features in [*range(1, 131), 503, 20_531]:
        x = torch.ones(1, n_features, requires_grad=True)
        windows = LocallyConnected1d(n_features, 1)
        nn.init.ones_(windows.weight)
        windows(x).sum().backward()
        assert x.grad.min() >= 1, n_features


def build_perturbed_network(name):
    """Return a network with no zero parameter, which would mask an incorrect gradient."""
    if name == "dense":
        network = build_dense_network((9, 7), (0.5, 0.0), 70, 2)
    else:
        network = ARCHITECTURES[name].build(70, 3, 0.06)
    for parameter in network.parameters():
        parameter.data += 0.05 * torch.randn(parameter.shape)
    return network


def run_forward_backward(forward, X, output_gradient):
    torch.manual_seed(1)
    with torch.no_grad():
        outputs, backward = forward(X)
        backward(output_gradient.to(outputs.dtype))
    return outputs


@pytest.mark.parametrize("name", [*REPRESENTATIVE_ARCHITECTURES, "dense"])
@pytest.mark.parametrize(
    "compile_passes", [compile_network, lambda network: wrap_autograd(network, is_input_layer=True)]
)
def test_explicit_passes_match_autograd(name, compile_passes):
    """A GPU uses ``wrap_autograd``. Float64 keeps rounding from flipping a ReLU."""
    reference = build_perturbed_network(name).double()
    network = copy.deepcopy(reference)
    X = torch.randn(6, 70, dtype=torch.float64)
    torch.manual_seed(1)
    expected = reference(X)
    output_gradient = torch.randn_like(expected)
    expected.backward(output_gradient)

    _, gradient = flatten_parameters(network)
    gradient.fill_(torch.nan)
    forward = compile_passes(network)
    torch.testing.assert_close(run_forward_backward(forward, X, output_gradient), expected)
    for parameter, reference_parameter in zip(
        network.parameters(), reference.parameters(), strict=True
    ):
        torch.testing.assert_close(parameter.grad, reference_parameter.grad)

    reference.eval()
    network.eval()
    with torch.no_grad():
        torch.testing.assert_close(forward(X[:1])[0], reference(X[:1]))


@pytest.mark.parametrize("name", ["resnet18", "densenet121"])
def test_bfloat16_gradient_approximates_float32_gradient(name):
    network = build_perturbed_network(name)
    for dropout in find_layers(network, nn.Dropout):
        dropout.p = 0
    _, gradient = flatten_parameters(network)
    X, output_gradient = torch.randn(32, 70), torch.randn(32, 3)
    run_forward_backward(compile_network(network), X, output_gradient)
    float32_gradient = gradient.clone()
    run_forward_backward(compile_network(network, torch.bfloat16), X, output_gradient)
    assert 0.9 < torch.cosine_similarity(gradient, float32_gradient, dim=0) < 1
