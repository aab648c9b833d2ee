"""The kinds of outcome. A ``Task`` holds everything that differs between them."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from oncobench.diagnostics import NoteLog
from oncobench.errors import UserError
from oncobench.rendering import Option
from oncobench.stats.held_out import HeldOut
from oncobench.stats.metrics import Metric, list_metrics
from oncobench.stats.outcome_models import LinearModel, OutcomeModel
from oncobench.tasks.labels import OutcomeColumns, ParsedOutcome, parse_numeric_column

CLINICAL = "clinical"
"""The name of the block of clinical variables, which models penalise less than the omics."""
MIN_PATIENTS = 15


class Task(ABC):
    """A kind of outcome. The defaults suit an outcome that is one number for each sample.

    *Labels* are a Series with one scalar for each sample, as in ``Cohort.y``. *Targets* are the
    array that estimators and metrics take. An instance converts between the two for one cohort.

    A subclass must define these class attributes, and may override those under Attributes:

    - ``name``: the name in options and in saved models.
    - ``predictions_class``: the class of its held-out predictions, which selects its metrics.
    - ``model_group``: the ``task`` of the registered models that can predict it.
    - ``default_models``: the default of ``compare``, as names or ``Model`` objects.
    - ``baselines``: the models that use no information.

    Attributes
    ----------
    estimator_type
        The scikit-learn estimator type that a model must have, if it declares one.
    supports_resampling
        Whether class resamplers apply.
    tie_breaker
        The metric that decides between models with equal validation scores.
    high_prediction_label
        What a high prediction means, in tables of feature importance.
    needs_event_column
        Whether ``--time`` and ``--event`` name the outcome, in place of ``--target``.
    has_clinical_baseline
        Whether ``compare`` fits age, sex, stage and grade as a baseline without ``--covariates``.
    report_sections
        The sections that show its predictions: keys of ``own.prediction_sections.SECTIONS``.
    rank_metric, score_sections
        The metric and the report sections for a score that only ranks samples, as a signature does.
    prediction_columns_pattern
        A regular expression for the columns of ``tabulate_predictions``, joined by newlines.
    category_column
        The one of those columns by which the ``predict`` command counts samples, if any.
    magnitude_label
        The name of ``get_magnitude`` in tables, if it is not that of the outcome's column.
    auto_description, auto_components, linear_score_description, scoring_note
        Text for the manuscript: what ``auto`` averages, in full and in a word; what a linear
        model's score is; and a sentence on how the predictions were scored, if one is needed.
    """

    name: ClassVar[str]
    predictions_class: ClassVar[type[HeldOut]]
    model_group: ClassVar[str]
    default_models: ClassVar[tuple[Any, ...]]
    baselines: ClassVar[tuple[Any, ...]]
    estimator_type: ClassVar[str | None] = None
    supports_resampling: ClassVar[bool] = False
    tie_breaker: ClassVar[str | None] = None
    high_prediction_label: ClassVar[str] = "high value"
    needs_event_column: ClassVar[bool] = False
    has_clinical_baseline: ClassVar[bool] = False
    report_sections: ClassVar[tuple[str, ...]] = ("metrics",)
    rank_metric: ClassVar[str] = "spearman"
    score_sections: ClassVar[tuple[str, ...]] = ("score_scatter",)
    prediction_columns_pattern: ClassVar[str] = "predicted"
    category_column: ClassVar[str | None] = None
    magnitude_label: ClassVar[str | None] = None
    auto_description: ClassVar[str] = (
        "ridge regressions on each matrix's best 8, 32, 128 and all features"
    )
    auto_components: ClassVar[str] = "regressions"
    linear_score_description: ClassVar[str] = "The score is the predicted value."
    scoring_note: ClassVar[str] = ""

    @classmethod
    def from_labels(cls, y: pd.Series) -> Self:
        """Return the task for a cohort with the labels ``y``."""
        return cls()

    @classmethod
    def from_saved_model(
        cls, classes: list[str], fit_summary: dict[str, float], times: list[str]
    ) -> Self:
        """Return the task of a saved model, which predicts at ``times`` if any are given."""
        cls._reject_times(times)
        return cls()

    @classmethod
    def _reject_times(cls, times: list[str]) -> None:
        if times:
            raise UserError(
                t"{Option('times')} is for a model of survival, and this one is of {cls.name}."
            )

    def use_classes(self, classes: list[str]) -> Self:
        """Return this task with a saved model's ``classes``, to score that model on its cohort."""
        return self

    @property
    def classes(self) -> list[str]:
        """The classes, in the order of the probability columns. Empty if there are none."""
        return []

    @classmethod
    def list_selectable_metrics(cls) -> list[Metric]:
        """Return the metrics by which ``compare`` can choose a model."""
        metrics = list_metrics(cls.predictions_class.prediction_type)
        return [metric for metric in metrics if metric.selectable]

    @classmethod
    def list_leaderboard_metrics(cls) -> list[str]:
        """Return the names of the metrics that the leaderboard of ``compare`` shows."""
        return list(cls.predictions_class.metrics)

    @staticmethod
    def can_score(test: HeldOut) -> bool:
        """Return whether the metrics are defined on ``test``, a subset such as one site."""
        return True

    @staticmethod
    def parse_labels(columns: OutcomeColumns) -> ParsedOutcome:
        """Return the labels that a user's ``columns`` of text hold.

        Parameters
        ----------
        columns : OutcomeColumns
            The label column, and any columns of times.

        Returns
        -------
        ParsedOutcome
            The labels, with notes on how they were read.
        """
        notes = NoteLog()
        return ParsedOutcome(parse_numeric_column(columns.label, columns.table_name, notes), notes)

    @staticmethod
    def cast_labels(y: pd.Series) -> pd.Series:
        """Convert the labels ``y`` from text to the dtype that a cohort stores."""
        return y.astype(float)

    @staticmethod
    @abstractmethod
    def get_strata(y: pd.Series) -> pd.Series:
        """Return the name of the stratum of each label in ``y``, for stratified folds."""

    @staticmethod
    def get_magnitude(y: pd.Series) -> pd.Series | None:
        """Return the quantity that the labels ``y`` measure, or None if they are categories."""
        return y

    @staticmethod
    def find_censored(y: pd.Series) -> pd.Series | None:
        """Mark the labels whose magnitude is only a lower bound, or return None if none can be."""
        return None

    @staticmethod
    def check_size(y: pd.Series, groups: pd.Series, name: str) -> None:
        """Raise ``UserError`` if the cohort ``name`` is too small for cross-validation."""
        if groups.nunique() < MIN_PATIENTS or y.nunique() < 3:
            raise UserError(
                t"{name} has {y.nunique()} different values in {groups.nunique()} patients, where "
                t"a continuous outcome needs 3 in {MIN_PATIENTS}.\n"
                t"Check {Option('target')} and {Option('task')}."
            )

    def encode_labels(self, y: pd.Series) -> np.ndarray:
        """Return the targets for the labels ``y``."""
        return y.to_numpy(float)

    def decode_targets(self, y: np.ndarray) -> np.ndarray:
        """Return the labels for the targets ``y``."""
        return y

    @classmethod
    def compute_null_residuals(cls, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return what a linear model of the targets ``y`` should explain.

        Returns
        -------
        responses : ndarray of shape (n_samples, n_outputs)
            The residuals of a model without features, up to a constant in each column.
        sample_weight : ndarray of shape (n_samples,)
            Weights that sum to 1.
        """
        return (y - y.mean())[:, None], np.full(len(y), 1 / len(y))

    def build_outcome_model(self, y: np.ndarray, positive: str | None = None) -> OutcomeModel:
        """Return the unpenalised regression model that tests a score against the outcome.

        Parameters
        ----------
        y : ndarray of shape (n_samples,)
            The targets, as in ``Cohort.targets``.
        positive : str, optional
            For classes, the class that a high score predicts, which is compared with all the
            others. By default it is the second of two classes, and three or more classes have a
            multinomial model. Other tasks ignore it.

        Returns
        -------
        OutcomeModel
            A Cox, logistic, multinomial or linear model of ``y``.
        """
        return LinearModel(y)

    @classmethod
    def orient_labels(
        cls, y: pd.Series, positive: str | None, is_directed: bool
    ) -> tuple[pd.Series, str | None]:
        """Return labels that one score can rank, and the class that a high score predicts, if any.

        ``positive`` is the user's choice of that class. ``is_directed`` says that a verdict will
        depend on the choice, which must then not be guessed.
        """
        if positive is not None:
            raise UserError(
                t"{Option('positive')} names a class, and this outcome is {cls.name}. Omit it."
            )
        return y, None

    def build_score_predictions(
        self, scores: np.ndarray, positive: str | None, **columns: Any
    ) -> HeldOut:
        """Return predictions that rank samples as ``scores`` do, for ``rank_metric`` alone."""
        return self.build_predictions(predicted=scores, proba=np.empty((len(scores), 0)), **columns)

    @staticmethod
    def extract_scores(test: Any, positive: str | None) -> dict[str | None, np.ndarray]:
        """Return the predictions as linear predictors, by ``build_outcome_model``'s class."""
        return {None: test.predicted}

    @staticmethod
    def tabulate_labels(y: pd.Series) -> pd.DataFrame:
        """Return the labels ``y`` as the columns that a user's results have."""
        return y.to_frame("label")

    @classmethod
    def compute_f_statistics(cls, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Return the univariate F statistic of each column of ``X`` against the targets ``y``."""
        from sklearn.feature_selection import f_regression

        return f_regression(X, cls.compute_null_residuals(y)[0][:, 0])[0]

    def prepare_fit(self, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the summary of the training targets ``y`` that ``predict`` needs, and fit's y."""
        return np.empty(0), y

    def predict(
        self, estimator: Any, training_summary: np.ndarray, X: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return a prediction and a row of probabilities, maybe empty, for each row of ``X``."""
        return np.ravel(estimator.predict(X)).astype(float), np.empty((len(X), 0))

    def summarize_fit(self, estimator: Any, X: np.ndarray, y: np.ndarray) -> dict[str, float]:
        """Return statistics of ``estimator`` on its training data, to be stored with the fit."""
        return {}

    def build_predictions(self, **columns: Any) -> Any:
        """Return a ``predictions_class`` from ``columns``, the per-sample fields of ``HeldOut``."""
        return self.predictions_class(**columns)

    def get_saved_training_summary(self) -> np.ndarray:
        """Return the ``training_summary`` with which a saved model predicts."""
        return np.empty(0)

    def tabulate_predictions(
        self, predicted: np.ndarray, proba: np.ndarray, fit_summary: dict[str, float]
    ) -> pd.DataFrame:
        """Return a saved model's predictions as the table that ``oncobench predict`` writes."""
        return pd.DataFrame({"predicted": predicted})

    def get_check_values(self, predicted: np.ndarray, proba: np.ndarray) -> np.ndarray:
        """Return the outputs that must be unchanged after a model is saved and loaded."""
        return predicted

    def compute_explained_scores(self, predicted: np.ndarray, proba: np.ndarray) -> np.ndarray:
        """Return what ``--explain`` attributes to features, for a sample and modified copies."""
        return predicted

    @staticmethod
    def describe_size(y: pd.Series) -> str:
        """Return a count that characterises the labels ``y``, such as "40 events", if any does."""
        return ""

    def describe_distribution(self, y: pd.Series) -> str:
        """Summarise ``y``, which are some or all of the cohort's labels, in a phrase."""
        return "median {:.4g}, quartiles {:.4g} to {:.4g}".format(*y.quantile([0.5, 0.25, 0.75]))

    @classmethod
    def describe_outcome(cls, column: str, y: pd.Series) -> str:
        """Return the phrase that completes "We predicted", for the labels ``y`` in ``column``."""
        return f"the value of '{column}'"

    @staticmethod
    def describe_output(fit_summary: dict[str, float], decision_rule: str) -> str:
        """State what a saved model returns for a sample, with its thresholds."""
        return "A number, with no threshold."
