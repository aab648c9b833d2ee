import numpy as np
import pytest
import torch

from oncobench.models.deep import DenseClassifier
from oncobench.papers.gupta.dead_units import ProbedDenseClassifier

RNG = np.random.default_rng(0)
Y = np.arange(90) % 3
X = (8 + RNG.normal(size=(90, 60)) + np.eye(3)[Y].repeat(20, axis=1)).astype(np.float32)


def test_probed_classifier_has_same_weights_as_dense_classifier():
    reference = DenseClassifier((20,), epochs=3).fit(X[:60], Y[:60])
    probed = ProbedDenseClassifier((20,), epochs=3).fit(X[:60], Y[:60], X_val=X[60:], y_val=Y[60:])
    for name, weights in reference.weights_.items():
        np.testing.assert_array_equal(probed.weights_[name], weights)
    assert probed.history_["val_accuracy"][-1] == pytest.approx(reference.score(X[60:], Y[60:]))
    assert probed.report_["train_accuracy"] == reference.score(X[:60], Y[:60])


def test_dead_units_equal_units_with_zero_gradient():
    model = ProbedDenseClassifier((20,), epochs=2).fit(X, Y)
    weight, bias = (torch.tensor(model.weights_[name]) for name in ("0.weight", "0.bias"))
    torch.nn.functional.linear(
        torch.tensor(X), weight, bias.requires_grad_()
    ).relu().sum().backward()
    assert 0 < model.report_["dead_units"] < 1
    assert model.report_["dead_units"] == pytest.approx((bias.grad == 0).float().mean().item())
