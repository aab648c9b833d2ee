"""The networks as scikit-learn classifiers. Constructing one does not import PyTorch."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

import numpy as np

from oncobench.errors import UserError
from oncobench.models.deep.fitting import TorchClassifier

if TYPE_CHECKING:
    from torch import nn

    from oncobench.models.deep.training import TrainingConfig


class NetworkClassifier(TorchClassifier):
    """One of the 20 networks of Abbasi et al. (2025). It expects standardised features.

    Parameters
    ----------
    architecture : str, default="mlp"
        A key of ``ARCHITECTURES``.
    width : float, default=0.125
        Multiplies the size of every layer, but not the number of layers. 1.0 is full size.
    epochs : int, default=30
        The maximum number of epochs. Each has at least 8 steps.
    batch_size : int, default=32
        The number of samples per step; at least 2.
    learning_rate : float, default=None
        Adam's learning rate. By default ``0.005 * min(1, 0.125 / width)``.
    patience : int or None, default=3
        The number of epochs without a lower validation loss after which training stops and the
        best weights are restored. ``None`` trains on every sample for every epoch.
    random_state : int or None, default=0
        Seeds the initialisation, the batches, dropout and the validation split.
    device : str, default="auto"
        ``"cpu"``, ``"cuda"``, ``"cuda:1"`` and so on. ``"auto"`` selects a GPU if there is one.
    max_weights : int, default=None
        The maximum number of weights in the first layer of ``nn`` and ``mlp``, whose width is
        reduced to satisfy it.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    history_ : dict
        ``train_loss``, ``train_accuracy``, ``val_loss`` and ``val_accuracy`` for each epoch.
    converged_ : bool
        Whether training converged.
    report_ : dict
        ``converged``, ``why_not``, ``epochs``, ``best_epoch``, ``parameters`` and ``history``.
    weights_ : dict of str to ndarray
        The network's state.

    References
    ----------
    Abbasi et al. (2025), doi:10.1101/2025.03.10.642355.
    """

    max_weights: int | None = None  # The default for saved models that lack the attribute.

    def __init__(
        self,
        architecture: str = "mlp",
        width: float = 0.125,
        epochs: int = 30,
        batch_size: int = 32,
        learning_rate: float | None = None,
        patience: int | None = 3,
        random_state: int | None = 0,
        device: str = "auto",
        max_weights: int | None = None,
    ) -> None:
        self.architecture = architecture
        self.max_weights = max_weights
        self.width = width
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.patience = patience
        self.random_state = random_state
        self.device = device

    def compute_effective_width(self, n_features: int) -> float:
        """Return ``width``, reduced if ``n_features`` would exceed ``max_weights``."""
        from oncobench.models.deep.architectures import ARCHITECTURES

        if self.max_weights:
            units = ARCHITECTURES[self.architecture].first_layer_units
            if units:
                return min(self.width, self.max_weights / (units * n_features))
        return self.width

    def _build_network(self) -> nn.Sequential:
        from oncobench.models.deep.architectures import ARCHITECTURES

        width = self.compute_effective_width(self.n_features_in_)
        return ARCHITECTURES[self.architecture].build(
            self.n_features_in_, len(self.classes_), width
        )

    def _make_training_config(self) -> TrainingConfig:
        import torch

        from oncobench.models.deep.architectures import ARCHITECTURES
        from oncobench.models.deep.training import TrainingConfig

        _check_choice("architecture", self.architecture, ARCHITECTURES)
        _check_greater_than(0, width=self.width, epochs=self.epochs, patience=self.patience)
        _check_greater_than(0, learning_rate=self.learning_rate, max_weights=self.max_weights)
        # Batch normalisation needs two samples.
        _check_greater_than(1, batch_size=self.batch_size)
        is_large = ARCHITECTURES[self.architecture].is_compute_bound and self.width >= 0.5
        supports_bfloat16 = torch.cpu.get_capabilities().get("avx512_bf16", False)
        return TrainingConfig(
            "adam",
            # Adam's steps have a similar size for all weights, so their effect grows with fan-in.
            self.learning_rate or 0.005 * min(1, 0.125 / self.width),
            self.epochs,
            self.batch_size,
            self.patience,
            warm_up=8,
            min_steps=8,
            grace=48,
            averaging=0.15,
            # Input dropout relies on redundant features, so its rate grows with their number.
            feature_dropout=min(0.3, self.n_features_in_ / 1000),
            smoothing=0.05,
            precision=torch.bfloat16 if is_large and supports_bfloat16 else torch.float32,
        )


class DenseClassifier(TorchClassifier):
    """A fully connected ReLU network, initialised and trained as in Keras.

    The defaults give the network of Banupriya and Sethukarasi (2025). Unlike
    :class:`NetworkClassifier`, it has no warm-up, weight averaging or label smoothing.

    Parameters
    ----------
    hidden : sequence of int, default=(30, 30, 30, 30, 30)
        The number of units in each hidden layer.
    dropout : float or sequence of float, default=0.0
        The dropout rate after each hidden layer, or one rate for all.
    optimizer : {"adam", "sgd", "rmsprop", "adagrad"}, default="adam"
        The optimiser, with Keras's constants.
    learning_rate : float, default=0.001
        The initial learning rate.
    decay : float, default=0.0
        The learning rate at a step is ``learning_rate / (1 + decay * step)``.
    epochs : int, default=100
        The maximum number of epochs.
    batch_size : int, default=32
        The number of samples per step.
    patience : int, default=None
        Enables early stopping, as in :class:`NetworkClassifier`. ``None`` trains on every sample
        for every epoch and keeps the last weights; ``X_val`` then only adds validation curves.
    random_state : int or None, default=0
        Seeds the initialisation, the batches, dropout and the validation split.
    device : str, default="auto"
        ``"cpu"``, ``"cuda"``, ``"cuda:1"`` and so on. ``"auto"`` selects a GPU if there is one.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    history_ : dict
        ``train_loss``, ``train_accuracy``, ``val_loss`` and ``val_accuracy`` for each epoch.
    converged_ : bool
        Whether training converged.
    report_ : dict
        ``converged``, ``why_not``, ``epochs``, ``best_epoch``, ``parameters`` and ``history``.
    weights_ : dict of str to ndarray
        The network's state.

    References
    ----------
    Banupriya and Sethukarasi (2025), doi:10.1177/09287329241296438.

    Examples
    --------
    >>> X, y = [[-2.0], [-1.0], [1.0], [2.0]], ["low", "low", "high", "high"]
    >>> model = DenseClassifier(hidden=(8,), learning_rate=0.05, epochs=30, device="cpu")
    >>> model.fit(X, y).predict([[-3.0], [3.0]]).tolist()
    ['low', 'high']
    """

    def __init__(
        self,
        hidden: Sequence[int] = (30, 30, 30, 30, 30),
        dropout: float | Sequence[float] = 0.0,
        optimizer: str = "adam",
        learning_rate: float = 0.001,
        decay: float = 0.0,
        epochs: int = 100,
        batch_size: int = 32,
        patience: int | None = None,
        random_state: int | None = 0,
        device: str = "auto",
    ) -> None:
        self.hidden = hidden
        self.dropout = dropout
        self.optimizer = optimizer
        self.learning_rate = learning_rate
        self.decay = decay
        self.epochs = epochs
        self.batch_size = batch_size
        self.patience = patience
        self.random_state = random_state
        self.device = device

    def _build_network(self) -> nn.Sequential:
        from oncobench.models.deep.feedforward import build_dense_network

        rates = np.asarray(self.dropout, dtype=float)
        if rates.shape not in ((), (len(self.hidden),)) or not ((rates >= 0) & (rates < 1)).all():
            raise UserError(
                f"dropout is {self.dropout}. Give one rate from 0 to below 1, "
                f"or one for each of the {len(self.hidden)} hidden layers."
            )
        layer_rates = np.broadcast_to(rates, len(self.hidden)).tolist()
        return build_dense_network(
            self.hidden, layer_rates, self.n_features_in_, len(self.classes_)
        )

    def _make_training_config(self) -> TrainingConfig:
        from oncobench.models.deep.optimizers import OPTIMIZERS
        from oncobench.models.deep.training import TrainingConfig

        _check_choice("optimizer", self.optimizer, OPTIMIZERS)
        _check_greater_than(
            0, epochs=self.epochs, batch_size=self.batch_size, patience=self.patience
        )
        _check_greater_than(
            0, learning_rate=self.learning_rate, hidden=min(self.hidden, default=None)
        )
        if self.decay < 0:
            raise UserError(
                f"decay is {self.decay}. Use 0 for a constant rate, or a positive value."
            )
        return TrainingConfig(
            self.optimizer,
            self.learning_rate,
            self.epochs,
            self.batch_size,
            self.patience,
            decay=self.decay,
        )


def _check_choice(name: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise UserError(f"There is no {name} {value!r}. Use one of: {', '.join(choices)}.")


def _check_greater_than(lower_bound: int, **parameters: float | None) -> None:
    for name, value in parameters.items():
        if value is not None and not value > lower_bound:
            raise UserError(f"{name} is {value}. Use a value above {lower_bound}.")
