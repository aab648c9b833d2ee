"""The training loop that all network classifiers share."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from oncobench.models.deep.backpropagation import Forward, compile_network
from oncobench.models.deep.optimizers import OPTIMIZERS, flatten_parameters

# Samples per forward pass in scoring and in batch-norm calibration. It bounds peak memory.
INFERENCE_BATCH_SIZE = 128

type History = dict[str, list[float]]


class TensorData(NamedTuple):
    """Features, class codes and sample weights that average 1."""

    X: Tensor
    y: Tensor
    weight: Tensor


@dataclass(frozen=True)
class TrainingConfig:
    """Training hyperparameters. The defaults reproduce Keras's ``fit``.

    Attributes
    ----------
    patience
        Stop after this many epochs without a lower validation loss, and restore the best
        weights. ``None`` runs every epoch and keeps the last weights.
    decay
        The learning rate at a step is ``learning_rate / (1 + decay * step)``.
    warm_up
        The number of steps of linear learning-rate warm-up.
    min_steps
        The minimum number of steps per epoch; a small training set is repeated to reach it. All
        batches then have the same size, since batch normalisation fails on a batch of one sample.
    grace
        The number of steps before the first validation. On a small validation set, a network
        that still predicts the class priors often has the lowest loss by chance.
    averaging
        The update rate of an exponential moving average of the weights, which is validated and
        kept instead of the raw weights. 0 disables it.
    feature_dropout
        The dropout rate of the input features.
    smoothing
        The label-smoothing factor.
    precision
        The dtype of convolutions on a CPU. The weights and the optimiser stay in float32.
    """

    optimizer: str
    learning_rate: float
    epochs: int
    batch_size: int
    patience: int | None
    decay: float = 0.0
    warm_up: int = 0
    min_steps: int = 0
    grace: int = 0
    averaging: float = 0.0
    feature_dropout: float = 0.0
    smoothing: float = 0.0
    precision: torch.dtype = torch.float32

    def compute_learning_rate(self, step: int) -> float:
        """Return the learning rate of a step, counted from 0."""
        warm_up_factor = min(1, (step + 1) / (self.warm_up + 1))
        return self.learning_rate * warm_up_factor / (1 + self.decay * step)


class TrainingResult(NamedTuple):
    """The result of ``train_network``.

    Attributes
    ----------
    best_epoch, logits
        The one-based epoch whose weights were kept, and their logits for the training samples.
    monitored_losses
        The validation losses that early stopping compared; without it, the training losses.
    """

    history: History
    best_epoch: int
    logits: Tensor
    monitored_losses: list[float]
    stopped_early: bool


def compute_logits(forward: Forward, X: Tensor) -> Tensor:
    """Return a logit for each sample and class."""
    return _concatenate_logits([forward(chunk)[0] for chunk in X.split(INFERENCE_BATCH_SIZE)])


def _concatenate_logits(batches: list[Tensor]) -> Tensor:
    outputs = torch.cat(batches).float()
    # A single sigmoid output is the second class's logit, and the first class's is zero.
    return functional.pad(outputs, (1, 0)) if outputs.shape[1] == 1 else outputs


def draw_epoch_indices(n_samples: int, config: TrainingConfig) -> Tensor:
    """Return the shuffled sample indices of one epoch."""
    if not config.min_steps:
        return torch.randperm(n_samples)
    batch_size = min(config.batch_size, n_samples)
    total = batch_size * max(config.min_steps, math.ceil(n_samples / batch_size))
    return torch.cat([torch.randperm(n_samples) for _ in range(math.ceil(total / n_samples))])[
        :total
    ]


class Trainer:
    """A network with its optimiser state and its training data."""

    def __init__(self, network: nn.Sequential, data: TensorData, config: TrainingConfig) -> None:
        self.network = network
        self.data = data
        self.config = config
        self.weights, gradient = flatten_parameters(network)
        self.averaged_weights = self.weights.clone() if config.averaging else self.weights
        self.update_weights = OPTIMIZERS[config.optimizer](self.weights, gradient)
        self.forward = compile_network(network, config.precision)
        self.step_count = 0
        self.batch_norms = [
            layer for layer in network.modules() if isinstance(layer, nn.BatchNorm1d)
        ]
        self.calibration_indices = torch.randperm(len(data.X))[:INFERENCE_BATCH_SIZE]

    def run_epoch(self) -> tuple[float, float]:
        """Train for one epoch, and return the loss and accuracy over its batches."""
        data, config = self.data, self.config
        order = draw_epoch_indices(len(data.X), config).to(data.X.device)
        y, weight = data.y[order], data.weight[order]
        n_outputs = len(self.network[-1].get_parameter("bias"))
        n_classes = max(2, n_outputs)
        labels = functional.one_hot(y, n_classes)
        # The target of a single sigmoid output is the second class's column.
        targets = (labels * (1 - config.smoothing) + config.smoothing / n_classes)[:, -n_outputs:]
        batch_size = min(config.batch_size, len(data.X))
        batches = (column.split(batch_size) for column in (order, targets, weight[:, None]))

        self.network.train()
        batch_outputs = []
        for index, target, batch_weight in zip(*batches, strict=True):
            X = data.X.index_select(0, index)
            if config.feature_dropout:
                functional.dropout(X, config.feature_dropout, inplace=True)
            outputs, backward = self.forward(X)
            batch_outputs.append(outputs)
            probabilities = outputs.sigmoid() if n_outputs == 1 else outputs.softmax(1)
            # The gradient of the mean weighted cross-entropy with respect to the outputs.
            backward(probabilities.sub_(target).mul_(batch_weight).div_(len(index)))
            self.update_weights(config.compute_learning_rate(self.step_count))
            self.step_count += 1
            if config.averaging:
                self.averaged_weights.lerp_(
                    self.weights, max(config.averaging, 1 / self.step_count)
                )
        return compute_loss_and_accuracy(_concatenate_logits(batch_outputs), y, weight)

    def load_weights(self, weights: Tensor) -> None:
        """Copy ``weights`` into the network, and recompute its batch-normalisation statistics.

        Running statistics lag behind the weights in a short fit, and are collected with dropout
        enabled. Either can make a trained network predict a single class.
        """
        self.weights.copy_(weights)
        self.network.eval()
        if self.batch_norms:
            for norm in self.batch_norms:
                norm.training = True
                norm.momentum = 1.0
            self.forward(self.data.X[self.calibration_indices])
            for norm in self.batch_norms:
                norm.training = False

    def score_validation_data(self, data: TensorData) -> tuple[float, float]:
        """Return the loss and accuracy of ``averaged_weights`` on ``data``."""
        current_weights = self.weights.clone()
        self.load_weights(self.averaged_weights)
        scores = compute_loss_and_accuracy(
            compute_logits(self.forward, data.X), data.y, data.weight
        )
        self.weights.copy_(current_weights)
        return scores


@torch.no_grad()
def train_network(
    network: nn.Sequential, data: TensorData, validation: TensorData | None, config: TrainingConfig
) -> TrainingResult:
    """Train ``network`` in place, on the device that holds it and ``data``.

    With ``validation`` and ``config.patience``, the weights with the lowest validation loss are
    kept. Otherwise the last weights are.
    """
    trainer = Trainer(network, data, config)
    history: History = {"train_loss": [], "train_accuracy": [], "val_loss": [], "val_accuracy": []}
    patience = None if validation is None else config.patience
    best_weights = trainer.averaged_weights
    best_epoch = 0
    monitored_losses: list[float] = []

    for epoch in range(1, config.epochs + 1):
        monitored_loss, accuracy = trainer.run_epoch()
        history["train_loss"].append(monitored_loss)
        history["train_accuracy"].append(accuracy)
        is_past_grace = trainer.step_count >= config.grace
        if validation is not None:
            val_loss = val_accuracy = math.nan
            if is_past_grace or epoch == config.epochs:
                val_loss, val_accuracy = trainer.score_validation_data(validation)
            history["val_loss"].append(val_loss)
            history["val_accuracy"].append(val_accuracy)
        if patience is None:
            best_epoch = epoch
        else:
            monitored_loss = val_loss
            if not monitored_losses or monitored_loss < min(monitored_losses):
                best_weights = trainer.averaged_weights.clone()
                best_epoch = epoch
        if is_past_grace:
            monitored_losses.append(monitored_loss)
        stopped_early = epoch - best_epoch == patience
        if stopped_early:
            break

    trainer.load_weights(best_weights)
    logits = compute_logits(trainer.forward, data.X)
    return TrainingResult(history, best_epoch, logits, monitored_losses, stopped_early)


def compute_loss_and_accuracy(logits: Tensor, y: Tensor, weight: Tensor) -> tuple[float, float]:
    """Return the mean weighted cross-entropy, and the unweighted accuracy."""
    loss = functional.cross_entropy(logits, y, reduction="none") * weight
    correct = logits.nan_to_num().argmax(dim=1) == y
    return loss.mean().item(), correct.float().mean().item()
