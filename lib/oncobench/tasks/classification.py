"""An outcome that is one of several classes."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from oncobench.errors import NotApplicableError, UserError
from oncobench.levels import normalize_level
from oncobench.messages import format_list, make_unknown_name_error
from oncobench.rendering import Option
from oncobench.stats.class_predictions import ClassPredictions
from oncobench.stats.held_out import HeldOut
from oncobench.stats.outcome_models import LogisticModel, MultinomialModel, OutcomeModel
from oncobench.tasks import Task
from oncobench.tasks.class_labels import parse_classes
from oncobench.tasks.labels import OutcomeColumns, ParsedOutcome
from oncobench.value_parsing import normalize_name

# Pairs of class names of which, by convention, the second is the positive class.
_CONVENTIONAL_PAIRS = (
    ("0", "1"),
    ("false", "true"),
    ("no", "yes"),
    ("negative", "positive"),
    ("control", "case"),
    ("normal", "tumor"),
    ("normal", "tumour"),
)


@dataclass(frozen=True)
class Classification(Task):
    """Labels are class names, and targets are indices into the sorted ``names``."""

    names: list[str]

    name = "classes"
    predictions_class = ClassPredictions
    model_group = "classes"
    default_models = ("auto", "lr", "svm", "rf", "xgb", "knn", "gnb")
    baselines = ("majority", "shuffled")
    estimator_type = "classifier"
    supports_resampling = True
    tie_breaker = "brier"
    report_sections = ("confusion_matrix", "class_metrics", "class_curves")
    rank_metric = "auc"
    score_sections = ("score_roc",)
    prediction_columns_pattern = r"predicted(\np_.*)*"
    category_column = "predicted"
    auto_description = "ridge discriminants on each matrix's best 8, 32, 128 and all features"
    auto_components = "discriminants"

    @classmethod
    def from_labels(cls, y: pd.Series) -> Self:
        return cls(sorted(y.unique()))

    @classmethod
    def from_saved_model(
        cls, classes: list[str], fit_summary: dict[str, float], times: list[str]
    ) -> Self:
        cls._reject_times(times)
        return cls(classes)

    def use_classes(self, classes: list[str]) -> Self:
        return replace(self, names=classes)

    @property
    def classes(self) -> list[str]:
        return list(self.names)

    @classmethod
    def list_leaderboard_metrics(cls) -> list[str]:
        return ["balanced_accuracy", "macro_f1", "mcc", "auc"]

    @staticmethod
    def can_score(test: HeldOut) -> bool:
        """Return False for a single class, which has a recall but no balanced accuracy."""
        return len(set(test.label)) > 1

    @staticmethod
    def parse_labels(columns: OutcomeColumns) -> ParsedOutcome:
        return parse_classes(columns)

    @staticmethod
    def cast_labels(y: pd.Series) -> pd.Series:
        return y

    @staticmethod
    def get_strata(y: pd.Series) -> pd.Series:
        return y

    @staticmethod
    def get_magnitude(y: pd.Series) -> None:
        return None

    @staticmethod
    def check_size(y: pd.Series, groups: pd.Series, name: str) -> None:
        """Accept any size, since small classes are dropped one by one."""

    def encode_labels(self, y: pd.Series) -> np.ndarray:
        return np.searchsorted(self.names, y.to_numpy(str))

    def decode_targets(self, y: np.ndarray) -> np.ndarray:
        return np.array(self.names)[y]

    @classmethod
    def compute_null_residuals(cls, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the class indicators, and weights that give every class the same total."""
        from sklearn.utils.class_weight import compute_sample_weight

        indicators = (y[:, None] == np.unique(y)).astype(float)
        return indicators, compute_sample_weight("balanced", y) / len(y)

    def build_outcome_model(self, y: np.ndarray, positive: str | None = None) -> OutcomeModel:
        if positive is None:
            return LogisticModel(y) if len(self.names) == 2 else MultinomialModel(y)
        if positive not in self.names:
            raise make_unknown_name_error("class", positive, self.names)
        return LogisticModel((y == self.names.index(positive)).astype(int))

    @classmethod
    def orient_labels(
        cls, y: pd.Series, positive: str | None, is_directed: bool
    ) -> tuple[pd.Series, str]:
        """Set ``positive`` against the rest. Of two classes, their names may determine it."""
        names = sorted(y.unique())
        positive = resolve_positive(positive, names)
        if positive is None and len(names) == 2:
            positive = _find_conventional_positive(names)
            if positive is None and not is_directed:
                positive = str(y.value_counts().sort_index()[::-1].idxmin())
        if positive is None:
            raise UserError(
                t"A signature gives one score, and the classes are {format_list(names, 8)}.\n"
                t"Name the class that a high score should predict with {Option('positive')}."
            )
        return (y.where(y == positive, f"not {positive}") if len(names) > 2 else y), positive

    def build_score_predictions(
        self, scores: np.ndarray, positive: str | None, **columns: Any
    ) -> ClassPredictions:
        ranks = pd.Series(scores).rank().to_numpy()[:, None] / (len(scores) + 1)
        proba = np.where(np.array(self.names) == positive, ranks, 1 - ranks)
        return self.build_predictions(predicted=proba.argmax(axis=1), proba=proba, **columns)

    @staticmethod
    def extract_scores(test: Any, positive: str | None) -> dict[str | None, np.ndarray]:
        """Return the log odds of ``positive`` if it occurs, or else of each class that does."""
        names = [test.classes[index] for index in np.unique(test.label)]
        if positive in names:
            names = [positive]
        return {name: test.compute_log_odds(name) for name in names}

    @classmethod
    def compute_f_statistics(cls, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        from sklearn.feature_selection import f_classif

        return f_classif(X, y)[0]

    def prepare_fit(self, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the classes that occur in ``y``, and ``y`` as consecutive indices into them."""
        present_classes, codes = np.unique(y, return_inverse=True)
        if len(present_classes) < 2:
            raise NotApplicableError("the training rows hold only one class")
        return present_classes, codes

    def predict(
        self, estimator: Any, training_summary: np.ndarray, X: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return class indices and probabilities, which are 0 for a class unseen in training."""
        present_classes = training_summary
        proba = np.zeros((len(X), len(self.names)))
        if getattr(estimator, "predicts_most_probable_class", False):  # It need not run twice.
            present_proba = proba[:, present_classes] = estimator.predict_proba(X)
            return present_classes[present_proba.argmax(axis=1)], proba
        codes = np.ravel(estimator.predict(X))
        if not np.isin(codes, range(len(present_classes))).all():
            raise TypeError("the model predicts numbers that are not classes, so is no classifier")
        codes = codes.astype(int)
        if hasattr(estimator, "predict_proba"):
            proba[:, present_classes] = estimator.predict_proba(X)
        else:
            proba[:, present_classes] = np.eye(len(present_classes))[codes]
        return present_classes[codes], proba

    def build_predictions(self, **columns: Any) -> ClassPredictions:
        return ClassPredictions(self.names, **columns)

    def get_saved_training_summary(self) -> np.ndarray:
        return np.arange(len(self.names))

    def tabulate_predictions(
        self, predicted: np.ndarray, proba: np.ndarray, fit_summary: dict[str, float]
    ) -> pd.DataFrame:
        table = pd.DataFrame(proba, columns=[f"p_{name}" for name in self.names])
        table.insert(0, "predicted", self.decode_targets(predicted))
        return table

    def get_check_values(self, predicted: np.ndarray, proba: np.ndarray) -> np.ndarray:
        return proba

    def compute_explained_scores(self, predicted: np.ndarray, proba: np.ndarray) -> np.ndarray:
        """Return each row's log odds of the class that is predicted for the first row."""
        is_predicted = np.arange(len(self.names)) == predicted[0]
        log_probability = np.log(proba[:, is_predicted].sum(axis=1) + 1e-300)
        return log_probability - np.log(proba[:, ~is_predicted].sum(axis=1) + 1e-300)

    @staticmethod
    def describe_size(y: pd.Series) -> str:
        return f"{y.nunique()} classes"

    def describe_distribution(self, y: pd.Series) -> str:
        return _format_class_counts(y.value_counts().reindex(self.names, fill_value=0))

    @classmethod
    def describe_outcome(cls, column: str, y: pd.Series) -> str:
        return f"'{column}' ({_format_class_counts(y.value_counts())})"

    @staticmethod
    def describe_output(fit_summary: dict[str, float], decision_rule: str) -> str:
        return f"A probability for each class, and the predicted class. {decision_rule}"


def resolve_positive(name: str | None, classes: list[str]) -> str | None:
    """Return the class that ``name`` refers to, in the spelling of ``classes``."""
    if not name:
        return None
    spellings = {normalize_level(class_name): class_name for class_name in classes}
    if normalize_level(name) not in spellings:
        class_list = format_list(spellings.values(), 12)
        raise UserError(t"{Option('positive')} names a class, and the classes are: {class_list}.")
    return spellings[normalize_level(name)]


def _find_conventional_positive(names: list[str]) -> str | None:
    """Return the positive one of two ``names``, such as "responder" beside "non-responder"."""
    for negative, positive in (names, names[::-1]):
        pair = normalize_name(negative), normalize_name(positive)
        negations = [prefix + pair[1] for prefix in ("no", "non", "not")]
        if pair in _CONVENTIONAL_PAIRS or pair[0] in negations:
            return positive
    return None


def _format_class_counts(counts: pd.Series) -> str:
    return "; ".join(f"{name}, {count:,}" for name, count in counts.items())
