"""The network classifiers: accuracy, determinism, pickling and parameter validation."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from sklearn.base import clone
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

from oncobench.data import load_cohort
from oncobench.errors import NotApplicableError, UserError
from oncobench.models.deep import ARCHITECTURES, DenseClassifier, NetworkClassifier

X = np.random.default_rng(0).normal(size=(40, 4))
Y = np.array(["low", "high"])[(X[:, 0] > 0).astype(int)]


@pytest.fixture(scope="module")
def khan():
    """Four well-separated tumour types, on the 300 genes that vary most in training."""
    cohort = load_cohort("starter/SRBCT/array")
    train, test, y_train, y_test = train_test_split(
        cohort.X, cohort.y, test_size=0.4, stratify=cohort.y, random_state=0
    )
    genes = train.var().nlargest(300).index
    scaler = StandardScaler().fit(train[genes])
    return scaler.transform(train[genes]), y_train, scaler.transform(test[genes]), y_test


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_network_classifier_learns_real_tumour_types(name, khan):
    train, y_train, test, y_test = khan
    model = NetworkClassifier(name, epochs=3).fit(train, y_train)
    assert balanced_accuracy_score(y_test, model.predict(test)) >= 0.85


@pytest.mark.parametrize("name", ["mlp", "resnet18", "densenet121", "cnn_gru", "lstm", "deepgene"])
def test_network_classifier_depends_only_on_random_state(name):
    state, threads = torch.get_rng_state(), torch.get_num_threads()
    first, same_seed, other_seed = (
        NetworkClassifier(name, epochs=1, random_state=seed).fit(X, Y).predict_proba(X)
        for seed in (1, 1, 2)
    )
    np.testing.assert_array_equal(first, same_seed)
    assert not np.allclose(first, other_seed)
    assert torch.equal(torch.get_rng_state(), state)
    assert torch.get_num_threads() == threads


def test_dense_classifier_is_deterministic_across_threads():
    def fit_and_predict(_):
        return DenseClassifier(dropout=0.5, epochs=20).fit(X, Y).predict_proba(X)

    with ThreadPoolExecutor(2) as pool:
        np.testing.assert_array_equal(*pool.map(fit_and_predict, range(2)))


def test_network_classifier_pickles_without_pytorch():
    model = NetworkClassifier("cnn_lstm", epochs=1).fit(X, Y)
    saved = pickle.dumps(model)
    assert b"torch" not in saved
    np.testing.assert_array_equal(pickle.loads(saved).predict_proba(X), model.predict_proba(X))


def test_dense_classifier_defaults_match_hybrid_omniseq():
    assert DenseClassifier(epochs=1).fit(np.resize(X, (40, 11)), Y).n_parameters_ == 4111


@pytest.mark.parametrize("sizes", [(1, 1), (2, 2), (30, 3, 2, 1)])
def test_network_classifier_learns_tiny_classes(sizes):
    y = np.repeat(np.arange(len(sizes)), sizes)
    features = np.eye(4)[y]
    assert NetworkClassifier("cnn").fit(features, y).score(features, y) == 1


def test_network_classifier_learns_at_half_width():
    """From this width the arithmetic is bfloat16, where the processor has it."""
    assert NetworkClassifier("resnet18", width=0.5, epochs=3).fit(X, Y).score(X, Y) > 0.9


def test_sample_weight_shifts_probabilities():
    y = np.arange(40) % 2
    model = DenseClassifier((4,), learning_rate=0.05, batch_size=40)
    model.fit(np.zeros((40, 1)), y, sample_weight=np.where(y, 3, 1))
    assert model.predict_proba([[0]])[0, 1] == pytest.approx(0.75, abs=0.01)


def test_zero_sample_weight_excludes_samples():
    model = NetworkClassifier(epochs=2)
    weighted = clone(model).fit(X, Y, sample_weight=np.arange(40) < 30)
    np.testing.assert_array_equal(
        weighted.predict_proba(X), model.fit(X[:30], Y[:30]).predict_proba(X)
    )


def test_fit_ignores_validation_samples_of_unseen_class():
    model = NetworkClassifier(epochs=2)
    expected = model.fit(X, Y, X_val=X[:9], y_val=Y[:9]).history_
    assert model.fit(X, Y, X_val=X[:10], y_val=[*Y[:9], "new"]).history_ == expected


@pytest.mark.parametrize(
    ("model", "fit_params", "message"),
    [
        (NetworkClassifier("resnet19"), {}, "no architecture 'resnet19'.*resnet18"),
        (NetworkClassifier(width=0), {}, "width is 0"),
        (NetworkClassifier(batch_size=1), {}, "batch_size is 1"),
        (NetworkClassifier(device="gpu"), {}, "device 'gpu'"),
        (NetworkClassifier(), {"X_val": X}, "Give both"),
        (NetworkClassifier(), {"X_val": X[:1], "y_val": ["new"]}, "none of the training classes"),
        (NetworkClassifier(), {"sample_weight": -np.ones(40)}, "negative"),
        (DenseClassifier(optimizer="Adam"), {}, "no optimizer 'Adam'"),
        (DenseClassifier(dropout=(0.6, 0.7, 0.8)), {}, "each of the 5 hidden layers"),
        (DenseClassifier(dropout=1), {}, "dropout is 1"),
        (DenseClassifier(decay=-1), {}, "decay is -1"),
    ],
)
def test_fit_rejects_invalid_parameters(model, fit_params, message):
    with pytest.raises(UserError, match=message):
        model.fit(X, Y, **fit_params)


def test_fit_raises_not_applicable_for_one_class():
    with pytest.raises(NotApplicableError):
        NetworkClassifier().fit(X, np.zeros(40))


def test_max_weights_narrows_only_dense_first_layer():
    features, labels = np.random.default_rng(0).normal(size=(12, 200)), np.arange(12) % 2
    model = NetworkClassifier("nn", 1.0, epochs=1, max_weights=2000).fit(features, labels)
    assert model.weights_["0.weight"].shape == (10, 200)
    assert NetworkClassifier("cnn", 1.0, max_weights=2000).compute_effective_width(200) == 1
