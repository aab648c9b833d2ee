"""The convergence criterion of the networks."""

import math

import torch

from oncobench.models.deep.training import TensorData, TrainingResult, compute_loss_and_accuracy

# A loss is still decreasing if the last fifth of the epochs lowered it by more than both.
RELATIVE_TOLERANCE = 0.05
ABSOLUTE_TOLERANCE = 0.02


def diagnose_convergence(result: TrainingResult, data: TensorData) -> str:
    """Return the first reason that training did not converge, or ``""`` if it did.

    This assesses optimisation only: a network that has overfitted noise has converged.
    """
    logits = result.logits
    if not (logits.isfinite().all() and all(map(math.isfinite, result.history["train_loss"]))):
        return "diverged"
    if len(logits.argmax(dim=1).unique()) < 2:
        return "predicts one class"
    class_priors = torch.bincount(data.y.cpu(), data.weight.cpu()) / len(data.y)
    loss, _ = compute_loss_and_accuracy(logits, data.y, data.weight)
    if loss >= torch.special.entr(class_priors).sum():
        return "no better than the class frequencies"
    if not result.stopped_early and _is_loss_decreasing(result.monitored_losses):
        return "still improving"
    return ""


def _is_loss_decreasing(losses: list[float]) -> bool:
    # One epoch cannot show that the loss has reached a plateau.
    if len(losses) < 2:
        return True
    window = math.ceil(len(losses) / 5)
    earlier_minimum = min(losses[:-window])
    decrease = earlier_minimum - min(losses[-window:])
    return decrease > max(RELATIVE_TOLERANCE * earlier_minimum, ABSOLUTE_TOLERANCE)
