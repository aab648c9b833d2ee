"""Time the training loop against a plain eager one: same network, same steps, one core.

The plain loop is a DataLoader, autograd and ``torch.optim.Adam`` with its defaults. Ours also
averages the weights, drops features, calibrates batch normalisation and scores the fit, within
its time. The loops alternate twice, and each one's minimum CPU time is reported, on simulated data.

    python benchmarks/networks_speed.py [NETWORK ...] [--width W] [--epochs N] [--features N]

Besides the 20 networks there is ``dense``, the default ``DenseClassifier``.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import torch
from torch import nn
from torch.nn import functional
from torch.utils.data import DataLoader, TensorDataset

from oncobench.models.deep import ARCHITECTURES, DenseClassifier, NetworkClassifier
from oncobench.models.deep.feedforward import build_dense_network

BATCH_SIZE = 32
CLASS_COUNT = 5
SAMPLE_COUNT = 512


def train_reference_network(
    build: Callable[[], nn.Module], epochs: int, X: np.ndarray, y: np.ndarray
) -> None:
    """Build a network and train it as PyTorch's tutorials do."""
    network = build()
    optimizer = torch.optim.Adam(network.parameters())
    dataset = TensorDataset(torch.from_numpy(X), torch.from_numpy(y))
    loader = DataLoader(dataset, batch_size=BATCH_SIZE, shuffle=True)
    for _ in range(epochs):
        for features, labels in loader:
            optimizer.zero_grad()
            functional.cross_entropy(network(features), labels).backward()
            optimizer.step()


def measure_cpu_seconds(run: Callable[[], object]) -> float:
    start = time.process_time()
    run()
    return time.process_time() - start


def time_training_loops(
    name: str, width: float, epochs: int, X: np.ndarray, y: np.ndarray
) -> dict[str, float]:
    """Return each loop's CPU seconds, building the network included."""
    model: DenseClassifier | NetworkClassifier
    if name == "dense":
        model = DenseClassifier(epochs=epochs, device="cpu")
        build = partial(
            build_dense_network, model.hidden, [0] * len(model.hidden), X.shape[1], CLASS_COUNT
        )
    else:
        model = NetworkClassifier(name, width, epochs=epochs, patience=None, device="cpu")
        build = partial(ARCHITECTURES[name].build, X.shape[1], CLASS_COUNT, width)
    loops = {
        "plain": partial(train_reference_network, build, epochs, X, y),
        "ours": partial(model.fit, X, y),
    }
    repeats = [{loop: measure_cpu_seconds(run) for loop, run in loops.items()} for _ in range(2)]
    return {loop: min(repeat[loop] for repeat in repeats) for loop in loops}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("networks", nargs="*", default=list(ARCHITECTURES))
    parser.add_argument("--width", type=float, default=NetworkClassifier().width)
    parser.add_argument(
        "--epochs", type=int, default=3, help=f"of {SAMPLE_COUNT // BATCH_SIZE} steps each"
    )
    parser.add_argument("--features", type=int, default=500)
    options = parser.parse_args()
    torch.set_num_threads(1)

    X = np.random.default_rng(0).standard_normal((SAMPLE_COUNT, options.features), dtype=np.float32)
    y = np.arange(SAMPLE_COUNT) % CLASS_COUNT
    times = {
        name: time_training_loops(name, options.width, options.epochs, X, y)
        for name in options.networks
    }
    table = pd.DataFrame.from_dict(times, orient="index")
    table.loc["together"] = table.sum()
    print(table.assign(ratio=table["plain"] / table["ours"]).round(3).to_string())


if __name__ == "__main__":
    main()
