"""The base class of the network classifiers: input validation, seeding, fitting and prediction.

PyTorch is imported inside functions, so that a process that only plans fits does not load it.
"""

import math
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from oncobench.errors import NotApplicableError, UserError
from oncobench.models.inner_folds import assign_folds
from oncobench.models.sample_weight import validate_sample_weight
from oncobench.run_context import get_run_context

if TYPE_CHECKING:
    import torch
    from torch import nn

    from oncobench.models.deep.training import TensorData, TrainingConfig

VALIDATION_FOLD_COUNT = 7

_GENERATOR_LOCK = threading.RLock()


def resolve_device(name: str) -> torch.device:
    """Return the device for a ``device`` parameter. ``"auto"`` selects a GPU if there is one."""
    import torch

    if name == "auto":
        if not torch.cuda.is_available():
            return torch.device("cpu")
        worker_index = get_run_context().worker_index
        return torch.device("cuda", worker_index % torch.cuda.device_count())
    if name == "cpu" or (name.startswith("cuda") and torch.cuda.is_available()):
        return torch.device(name)
    raise UserError(f"PyTorch finds no CUDA device {name!r}. Use device='auto' or 'cpu'.")


@contextmanager
def use_torch_seed(seed: int, device: torch.device) -> Iterator[None]:
    """Seed PyTorch's generators inside the context, and restore their state on exit."""
    import torch

    gpus = [device] if device.type == "cuda" else []
    # PyTorch's layers draw from generators that all threads share.
    with (
        _GENERATOR_LOCK,
        torch.random.fork_rng(gpus, device_type="cuda"),
        torch.backends.cudnn.flags(enabled=True, deterministic=True),
    ):
        torch.default_generator.manual_seed(seed)
        for gpu in gpus:
            with torch.cuda.device(gpu):
                torch.cuda.manual_seed(seed)
        yield


def draw_validation_mask(y: NDArray, groups: NDArray, rng: np.random.RandomState) -> NDArray:
    """Select a seventh of ``groups`` for validation, except from classes of one or two groups."""
    is_rare_class = pd.Series(groups).groupby(y).transform("nunique") <= 2
    is_validation = assign_folds(y, groups, VALIDATION_FOLD_COUNT, rng) == 0
    is_validation &= ~np.isin(groups, groups[is_rare_class])
    # Every class must keep at least one training sample.
    is_class_absent = ~np.isin(y, y[~is_validation])
    return is_validation & ~np.isin(groups, groups[is_class_absent])


def _to_tensor(array: NDArray, device: torch.device) -> torch.Tensor:
    import torch

    # A copy, because PyTorch takes neither read-only arrays nor negative strides.
    return torch.from_numpy(np.array(array, order="C")).to(device)


def _to_tensor_data(X: NDArray, y: NDArray, weight: NDArray, device: torch.device) -> TensorData:
    from oncobench.models.deep.training import TensorData

    arrays = X, y, (weight / weight.mean()).astype(np.float32)
    return TensorData(*(_to_tensor(array, device) for array in arrays))


class TorchClassifier(ClassifierMixin, BaseEstimator, ABC):
    """Base class for a classifier that is defined by a network and a training configuration.

    Attributes
    ----------
    history_
        ``train_loss``, ``train_accuracy``, ``val_loss`` and ``val_accuracy`` for each epoch.
        The training curves are computed during the epoch, with dropout. The validation
        curves are empty when there were no validation rows.
    converged_
        See :func:`oncobench.models.deep.convergence.diagnose_convergence`.
    report_
        ``converged``, ``why_not``, ``epochs``, ``best_epoch`` (from 1), ``parameters`` and
        ``history``, ready for JSON: a loss that is not finite is ``None``.
    weights_
        The network's state as NumPy arrays, so that saving it involves no PyTorch object.
    """

    random_state: int | None
    device: str
    predicts_most_probable_class = True
    # A worker imports these before it starts a fit's timer.
    deferred_imports = ("oncobench.models.deep.architectures", "oncobench.models.deep.convergence")

    @abstractmethod
    def _build_network(self) -> nn.Sequential: ...

    @abstractmethod
    def _make_training_config(self) -> TrainingConfig: ...

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        X_val: ArrayLike | None = None,
        y_val: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Train the network.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The training features.
        y : array-like of shape (n_samples,)
            The class labels.
        sample_weight : array-like of shape (n_samples,), default=None
            Non-negative weights. A sample of weight 0 is excluded.
        X_val, y_val : array-like, default=None
            The validation set. By default, early stopping holds out a seventh of ``X``.
        groups : array-like of shape (n_samples,), default=None
            Group ids. A group is not divided between the training and the validation set.

        Returns
        -------
        self
        """
        from oncobench.models.deep.convergence import diagnose_convergence
        from oncobench.models.deep.training import train_network

        features, labels = validate_data(self, X, y, dtype=np.float32)
        check_classification_targets(labels)
        config = self._make_training_config()
        device = self._resolve_device()
        weight = validate_sample_weight(sample_weight, len(labels))
        self.classes_, codes = np.unique(labels, return_inverse=True)
        is_training = weight > 0
        if len(np.unique(codes[is_training])) < 2:
            raise NotApplicableError("A network cannot be trained on one class.")

        rng = check_random_state(self.random_state)
        seed = rng.randint(2**31 - 1)
        validation = None
        if X_val is not None or y_val is not None:
            validation = self._prepare_validation_data(X_val, y_val, device)
        elif config.patience is not None:
            group_ids = np.arange(len(codes)) if groups is None else np.asarray(groups)
            is_validation = draw_validation_mask(codes[is_training], group_ids[is_training], rng)
            validation_indices = np.flatnonzero(is_training)[is_validation]
            if len(validation_indices):
                validation = _to_tensor_data(
                    features[validation_indices],
                    codes[validation_indices],
                    weight[validation_indices],
                    device,
                )
                is_training[validation_indices] = False
        training_data = _to_tensor_data(
            features[is_training], codes[is_training], weight[is_training], device
        )

        with use_torch_seed(seed, device):
            network = self._build_network().to(device)
            result = train_network(network, training_data, validation, config)
        self.weights_ = {
            name: tensor.cpu().numpy().copy() for name, tensor in network.state_dict().items()
        }
        self.n_parameters_ = sum(parameter.numel() for parameter in network.parameters())
        self.history_ = result.history
        failure_reason = diagnose_convergence(result, training_data)
        self.converged_ = not failure_reason
        self.report_ = {
            "converged": self.converged_,
            "why_not": failure_reason,
            "epochs": len(self.history_["train_loss"]),
            "best_epoch": result.best_epoch,
            "parameters": self.n_parameters_,
            "history": {
                name: [round(value, 4) if math.isfinite(value) else None for value in curve]
                for name, curve in self.history_.items()
            },
        }
        return self

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        """Return class probabilities, which are uniform where the logits are NaN."""
        import torch

        from oncobench.models.deep.backpropagation import wrap_autograd
        from oncobench.models.deep.training import compute_logits

        check_is_fitted(self)
        features = validate_data(self, X, dtype=np.float32, reset=False)
        device = self._resolve_device()
        with use_torch_seed(0, device):
            network = self._build_network()
        with torch.no_grad():
            for name, tensor in network.state_dict().items():
                tensor.copy_(torch.tensor(self.weights_[name]))
            # In PyTorch's layers, rounding does not depend on a sample's index in the batch.
            forward = wrap_autograd(network.to(device).eval(), is_input_layer=True)
            logits = compute_logits(forward, _to_tensor(features, device))
        return logits.cpu().double().nan_to_num().softmax(dim=1).numpy()

    def predict(self, X: ArrayLike) -> NDArray:
        """Return the most probable class."""
        class_indices = self.predict_proba(X).argmax(axis=1)
        return self.classes_[class_indices]

    def _prepare_validation_data(
        self, X_val: ArrayLike | None, y_val: ArrayLike | None, device: torch.device
    ) -> TensorData:
        if X_val is None or y_val is None:
            raise UserError("X_val and y_val go together. Give both, or neither.")
        features, labels = validate_data(self, X_val, y_val, dtype=np.float32, reset=False)
        # The loss is undefined for a class that the network has no output for.
        has_training_class = np.isin(labels, self.classes_)
        if not has_training_class.any():
            raise UserError(f"y_val has none of the training classes: {self.classes_.tolist()}.")
        codes = np.searchsorted(self.classes_, labels[has_training_class])
        return _to_tensor_data(features[has_training_class], codes, np.ones(len(codes)), device)

    def get_device_type(self) -> str:
        """Return the type of device, ``"cpu"`` or ``"cuda"``, that this process would fit on."""
        return self._resolve_device().type

    def _resolve_device(self) -> torch.device:
        return resolve_device(self.device)
