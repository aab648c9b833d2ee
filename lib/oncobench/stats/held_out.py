"""The base class of held-out predictions, from which every score is computed."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy import special

from oncobench.messages import make_unknown_name_error
from oncobench.stats.estimates import BOOTSTRAP_DRAW_COUNT, Estimate, draw_bootstrap_weights
from oncobench.stats.metrics import Metric, list_metrics, scale
from oncobench.stats.weighted import WeightedPredictions

_SAMPLE_FIELDS = ("sample", "group", "fold", "label", "predicted", "proba")


class HeldOut(ABC):
    """Predictions of samples that the model was not fitted on. Subclasses are dataclasses.

    Attributes
    ----------
    prediction_type
        Selects the metrics of the registry that apply.
    metrics
        The metrics that tables show by default. The first is the default criterion.
    sample, group, fold
        Each sample's id, its patient, and the fold that held it out.
    label, predicted, proba
        The encoded targets, the predictions, and a row of probabilities, which may be empty.
    other_repeats
        Predictions of the same samples under other partitions into folds. Scores are averaged over
        all repeats, while the arrays above and ``to_frame`` hold the first.
    """

    __dataclass_fields__: ClassVar[dict[str, Any]]
    prediction_type: ClassVar[str]
    metrics: ClassVar[tuple[str, ...]]
    sample: np.ndarray
    group: np.ndarray
    fold: np.ndarray
    label: np.ndarray
    predicted: np.ndarray
    proba: np.ndarray
    other_repeats: tuple[Any, ...] = ()

    @abstractmethod
    def to_frame(self) -> pd.DataFrame:
        """Return a row for each sample, whose first columns are ``sample`` and ``fold``."""

    @property
    def chance(self) -> float:
        """The chance level of the default metric."""
        return self.get_chance_level(self.metrics[0])

    @property
    def repeats(self) -> list[Self]:
        """The predictions of each repeat on their own."""
        return (
            [replace(self, other_repeats=()), *self.other_repeats] if self.other_repeats else [self]
        )

    @property
    def decision_scores(self) -> np.ndarray:
        """The continuous predictions, with a column for each of ``Task.compute_null_residuals``."""
        return self.predicted[:, None]

    @property
    def sample_count(self) -> int:
        return len(self.label)

    @property
    def strata_codes(self) -> np.ndarray:
        """Each sample's stratum. A score is only meaningful on samples of every stratum."""
        return np.zeros(self.sample_count)

    @property
    def effective_sample_size(self) -> float:
        """The effective number of patients behind the default metric."""
        return self.count_effective_trials(self.metrics[0]) or len(set(self.group))

    def get_metric(self, name: str) -> Metric:
        """Return the metric ``name``, or raise ``UserError`` if it scores other predictions."""
        metric = scale(name)
        if metric.prediction_type != self.prediction_type:
            applicable = (other.name for other in list_metrics(self.prediction_type))
            raise make_unknown_name_error("metric", name, applicable)
        return metric

    def attach_weights(
        self, metric: Metric, weights: np.ndarray | None = None, positive: str | None = None
    ) -> WeightedPredictions:
        """Return the input of ``metric``. ``weights`` default to a single column of ones."""
        if weights is None:
            weights = np.ones((self.sample_count, 1))
        return WeightedPredictions(self.label, self.predicted, self.proba, self.fold, weights)

    def compute_weighted_scores(
        self, metric: str, weights: np.ndarray, positive: str | None = None
    ) -> np.ndarray:
        """Return ``metric`` under each column of ``weights``, of shape (n_samples, n_draws)."""
        definition = self.get_metric(metric)
        inputs = (repeat.attach_weights(definition, weights, positive) for repeat in self.repeats)
        return np.mean([definition.function(data) for data in inputs], axis=0)

    def get_chance_level(self, metric: str, positive: str | None = None) -> float:
        """Return the best value of ``metric`` that a model without information can expect."""
        definition = self.get_metric(metric)
        if callable(definition.chance):
            return float(definition.chance(self.attach_weights(definition, positive=positive)))
        return float(definition.chance)

    def count_effective_trials(self, metric: str, positive: str | None = None) -> float:
        """Return the effective number of patients if ``metric`` is a proportion, and else 0."""
        definition = self.get_metric(metric)
        if definition.count_trials is None:
            return 0
        data = self.attach_weights(definition, positive=positive)
        return definition.count_trials(data, self.group)

    def get_interval_sizes(self, metric: str, positive: str | None = None) -> tuple[float, float]:
        """Return the effective sample size and the effective trials for ``metric``'s interval."""
        return self.effective_sample_size, self.count_effective_trials(metric, positive)

    def has_better_ranking(self, other: Self) -> bool:
        """Return False if a better score than ``other``'s could be due to the threshold alone."""
        return True

    def score(self, metric: str | None = None, positive: str | None = None) -> float:
        """Compute a metric on all samples.

        Parameters
        ----------
        metric : str, optional
            The metric's name; by default the first of ``metrics``.
        positive : str, optional
            The positive class, for a metric of one class.

        Returns
        -------
        float
        """
        weights = np.ones((self.sample_count, 1))
        return float(self.compute_weighted_scores(metric or self.metrics[0], weights, positive)[0])

    def estimate(self, metric: str | None = None, positive: str | None = None) -> Estimate:
        """Compute a metric, with a 95% interval from a bootstrap over patients.

        Parameters
        ----------
        metric : str, optional
            The metric's name; by default the first of ``metrics``.
        positive : str, optional
            The positive class, for a metric of one class.

        Returns
        -------
        Estimate
            The difference of two such estimates is paired by patient.
        """
        metric = metric or self.metrics[0]
        value = self.score(metric, positive)
        patient_count = len(set(self.group))
        if value == 1 and (trials := self.count_effective_trials(metric, positive)):
            # Without an error to resample, the bootstrap has no variance. Use Jeffreys' posterior.
            quantiles = (np.arange(BOOTSTRAP_DRAW_COUNT) + 0.5) / BOOTSTRAP_DRAW_COUNT
            quantiles = np.random.default_rng(0).permutation(quantiles)
            draws = special.betaincinv(trials + 0.5, 0.5, quantiles)
            return replace(Estimate.from_draws(value, draws, patient_count), high=1.0)
        draws = self.compute_weighted_scores(metric, draw_bootstrap_weights(self.group), positive)
        return Estimate.from_draws(value, draws, patient_count)

    def select_samples(self, mask: np.ndarray) -> Self:
        """Return the predictions of the samples in ``mask``."""

        def select_rows(repeat: Self) -> Self:
            return replace(repeat, **{name: getattr(repeat, name)[mask] for name in _SAMPLE_FIELDS})

        return self.map_repeats(select_rows)

    def map_repeats(self, function: Callable[[Self], Self]) -> Self:
        """Return the predictions with ``function`` applied to each repeat."""
        first, *others = map(function, self.repeats)
        return replace(first, other_repeats=tuple(others)) if others else first
