"""The training loop against plain PyTorch and Keras's formulas, and the convergence criterion."""

import copy
import json

import numpy as np
import pytest
import torch
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.metrics import log_loss
from sklearn.preprocessing import scale
from torch.nn import functional

from oncobench.models.deep import DenseClassifier, NetworkClassifier
from oncobench.models.deep.feedforward import build_dense_network
from oncobench.models.deep.fitting import draw_validation_mask
from oncobench.models.deep.optimizers import OPTIMIZERS
from oncobench.models.deep.training import (
    TensorData,
    TrainingConfig,
    draw_epoch_indices,
    train_network,
)

RAW, Y = load_breast_cancer(return_X_y=True)
X = scale(RAW)
TORCH_OPTIMIZERS = {
    "sgd": torch.optim.SGD,
    "rmsprop": lambda weights, lr: torch.optim.RMSprop(weights, lr, alpha=0.9, eps=1e-7),
    "adagrad": lambda weights, lr: torch.optim.Adagrad(
        weights, lr, initial_accumulator_value=0.1, eps=1e-7
    ),
    "adam": lambda weights, lr: torch.optim.Adam(weights, lr, eps=1e-7),
}


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
@pytest.mark.parametrize(("n_classes", "smoothing"), [(2, 0.0), (3, 0.05)])
def test_train_network_matches_plain_pytorch(optimizer, n_classes, smoothing):
    features, labels = load_wine(return_X_y=True)
    y = torch.tensor(labels % n_classes)
    data = TensorData(torch.tensor(scale(features)).float(), y, torch.linspace(0.5, 1.5, len(y)))
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        network = build_dense_network((8, 8), (0, 0), 13, n_classes)
        reference = copy.deepcopy(network)
        config = TrainingConfig(optimizer, 0.02, 10, len(y), None, decay=0.1, smoothing=smoothing)
        train_network(network, data, None, config)

    torch_optimizer = TORCH_OPTIMIZERS[optimizer](reference.parameters(), 0.02)
    schedule = torch.optim.lr_scheduler.LambdaLR(torch_optimizer, lambda step: 1 / (1 + 0.1 * step))
    for _ in range(10):
        torch_optimizer.zero_grad()
        outputs = reference(data.X)
        if n_classes == 2:
            loss = functional.binary_cross_entropy(outputs[:, 0].sigmoid(), y.float(), data.weight)
        else:
            sample_losses = functional.cross_entropy(
                outputs, y, reduction="none", label_smoothing=smoothing
            )
            loss = (sample_losses * data.weight).mean()
        loss.backward()
        torch_optimizer.step()
        schedule.step()
    # The two Adams add epsilon at different points, which matters for gradients near zero.
    tolerance = 2e-3 if optimizer == "adam" else 1e-5
    for parameter, reference_parameter in zip(
        network.parameters(), reference.parameters(), strict=True
    ):
        torch.testing.assert_close(parameter, reference_parameter, atol=tolerance, rtol=0)


def test_adam_adds_epsilon_as_keras_does():
    gradients = np.random.default_rng(0).normal(size=(20, 5)) * np.logspace(-8, 0, 5)
    weights, gradient = torch.zeros(5), torch.zeros(5)
    update = OPTIMIZERS["adam"](weights, gradient)
    expected = mean = square = np.zeros(5)
    for step, step_gradient in enumerate(gradients, start=1):
        gradient.copy_(torch.tensor(step_gradient))
        update(0.01)
        mean, square = 0.9 * mean + 0.1 * step_gradient, 0.999 * square + 0.001 * step_gradient**2
        rate = 0.01 * np.sqrt(1 - 0.999**step) / (1 - 0.9**step)
        expected = expected - rate * mean / (np.sqrt(square) + 1e-7)
    np.testing.assert_allclose(weights, expected, rtol=1e-4)


@pytest.mark.parametrize(("n_rows", "expected"), [(5, 8 * 5), (33, 8 * 32), (289, 10 * 32)])
def test_epoch_indices_fill_batches_and_cover_samples_evenly(n_rows, expected):
    counts = draw_epoch_indices(
        n_rows, TrainingConfig("adam", 0.1, 1, 32, None, min_steps=8)
    ).bincount()
    assert (len(counts), counts.sum()) == (n_rows, expected)
    assert counts.min() >= max(1, counts.max() - 1)


def test_validation_mask_is_stratified_and_excludes_smallest_classes():
    y = np.repeat([0, 1, 2, 3, 4], [100, 20, 3, 2, 1])
    is_validation = draw_validation_mask(y, np.arange(len(y)), np.random.RandomState(0))
    counts = np.bincount(y[is_validation], minlength=5)
    assert abs(counts - np.bincount(y) / 7).max() < 1
    assert not counts[3:].any()


@pytest.mark.parametrize(
    "model",
    [
        NetworkClassifier("mlp", epochs=60, patience=3),
        NetworkClassifier("resnet18", epochs=60, patience=3),
        DenseClassifier(epochs=60, patience=3, learning_rate=0.01),
    ],
)
def test_early_stopping_restores_best_weights(model):
    model.fit(X[:300], Y[:300], X_val=X[300:], y_val=Y[300:])
    curve, best = model.history_["val_loss"], model.report_["best_epoch"]
    assert len(curve) == best + 3 < 60
    assert curve[best - 1] == min(curve[best - 1 :])
    assert log_loss(Y[300:], model.predict_proba(X[300:])) == pytest.approx(curve[best - 1], 1e-4)
    assert model.converged_


def test_validation_data_only_adds_curves_without_patience():
    model = DenseClassifier(dropout=0.2, epochs=4)
    expected = model.fit(X[:300], Y[:300]).predict_proba(X)
    assert model.history_["val_loss"] == []
    model.fit(X[:300], Y[:300], X_val=X[300:], y_val=1 - Y[300:])
    np.testing.assert_array_equal(model.predict_proba(X), expected)
    assert [len(curve) for curve in model.history_.values()] == [4] * 4
    assert model.history_["val_accuracy"][-1] == pytest.approx(model.score(X[300:], 1 - Y[300:]))


@pytest.mark.parametrize(
    ("why_not", "features", "params"),
    [
        ("diverged", RAW * 1e30, {"optimizer": "sgd", "learning_rate": 1.0}),
        ("predicts one class", np.zeros_like(X), {}),
        ("no better than the class frequencies", X, {"hidden": (), "learning_rate": 1e-6}),
        ("still improving", X, {}),
        ("", X, {"epochs": 40}),
    ],
)
def test_convergence_report_gives_failure_reason(why_not, features, params):
    model = DenseClassifier(**{"epochs": 2, **params}).fit(features, Y)
    assert (model.report_["why_not"], model.converged_) == (why_not, not why_not)
    assert json.loads(json.dumps(model.report_, allow_nan=False)) == model.report_
    np.testing.assert_allclose(model.predict_proba(features).sum(axis=1), 1)
