"""An outcome that is the time to an event, which not every patient has had."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from oncobench.diagnostics import NoteLog
from oncobench.errors import UserError
from oncobench.messages import format_list
from oncobench.rendering import Option
from oncobench.stats.contingency import is_loss_unequal
from oncobench.stats.outcome_models import CoxModel, OutcomeModel
from oncobench.stats.survival import (
    check_survival_target,
    compute_martingale_residuals,
    estimate_kaplan_meier,
    evaluate_step_function,
    from_signed_times,
    make_survival_target,
    to_signed_times,
)
from oncobench.stats.survival_predictions import SurvivalPredictions
from oncobench.tasks import Task
from oncobench.tasks.durations import parse_durations
from oncobench.tasks.event_coding import get_endpoint_kinds, parse_events
from oncobench.tasks.labels import OutcomeColumns, ParsedOutcome

MIN_EVENTS = 10
MAX_NEGATIVE_SHARE = 0.05


@dataclass(frozen=True, eq=False)
class Survival(Task):
    """Targets are scikit-survival's ``(event, time)`` records.

    A Series cannot hold records, so a label packs one into a number: the time, negated if it is
    censored. Only this class reads or writes that encoding.

    Attributes
    ----------
    times
        The times at which survival is predicted: 20 even steps, up to the last event or the 90th
        percentile of follow-up, whichever is earlier.
    """

    times: np.ndarray

    name = "survival"
    predictions_class = SurvivalPredictions
    model_group = "survival"
    default_models = ("auto", "cox", "coxnet", "xgb", "nn")
    baselines = ("kaplan_meier", "shuffled")
    high_prediction_label = "high risk"
    needs_event_column = True
    has_clinical_baseline = True
    report_sections = ("metrics", "risk_groups", "auc_over_time", "survival_calibration")
    rank_metric = "c_index"
    score_sections = ("score_halves",)
    prediction_columns_pattern = r"risk\nrisk_group(\nsurvival_.*)+"
    category_column = "risk_group"
    magnitude_label = "follow-up"
    auto_description = (
        "ridge regressions of the martingale residuals on each matrix's best 8, 32, 128 and all "
        "features, inside a Cox model"
    )
    linear_score_description = (
        "The score is the risk, a log relative hazard. Survival probabilities also need the "
        "baseline hazard, which is in the saved model."
    )
    scoring_note = "Concordance compared only patients of the same fold."

    @classmethod
    def from_labels(cls, y: pd.Series) -> Self:
        end = min(y.abs().quantile(0.9), y.max())
        return cls(np.linspace(0, end, 21)[1:])

    @classmethod
    def from_saved_model(
        cls, classes: list[str], fit_summary: dict[str, float], times: list[str]
    ) -> Self:
        """Predict at ``times``, or at 10%, 25% and 50% of the longest follow-up, rounded."""
        last_time = fit_summary["last_time"]
        if not times:
            defaults = [float(f"{last_time * fraction:.1g}") for fraction in (0.1, 0.25, 0.5)]
            return cls(np.unique(defaults))
        numbers = pd.to_numeric(pd.Series(times), errors="coerce")
        if not numbers.between(0, last_time).all():
            raise UserError(
                t"{Option('times')} must be from 0 to {last_time:g}, the longest follow-up in "
                t"training."
            )
        return cls(np.unique(numbers))

    @staticmethod
    def make_labels(event: pd.Series, time: pd.Series) -> pd.Series:
        """Return the labels for Boolean ``event`` indicators and follow-up ``time``."""
        return pd.Series(to_signed_times(make_survival_target(event, time)), time.index)

    @staticmethod
    def get_strata(y: pd.Series) -> pd.Series:
        return (y > 0).map({True: "event", False: "censored"})

    @staticmethod
    def parse_labels(columns: OutcomeColumns) -> ParsedOutcome:
        notes = NoteLog()
        _check_same_endpoint(columns)
        events = parse_events(columns, notes)
        times, unit = parse_durations(columns, events, notes)
        has_status = events.notna()
        if events.min() == 1 and (blank_count := (~has_status & times.notna()).sum()):
            raise UserError(
                f"In {columns.table_name}, '{events.name}' has only events, and {blank_count:,} "
                "patients with a time have no status.\nWrite 0 for those who were censored."
            )
        is_absent, is_negative = has_status & times.isna(), has_status & (times < 0)
        if is_negative.any():
            text = (
                f"{columns.table_name} has a negative time for "
                f"{format_list(times.index[is_negative])} ({times[is_negative].iloc[0]:g})."
            )
            if is_negative.sum() > max(1, MAX_NEGATIVE_SHARE * has_status.sum()):
                raise UserError(f"{text}\nCorrect the {is_negative.sum():,}, or leave them empty.")
            notes.add("times.negative", t"{text} Each was left out.")
        is_lost = is_absent | is_negative
        _check_equal_loss(is_lost[has_status], events[has_status], columns)
        values = Survival.make_labels(events == 1, times).rename(events.name)
        excluded = {
            "samples with a status and no time": times.index[is_absent],
            "samples with a negative time": times.index[is_negative],
        }
        return ParsedOutcome(values.where(has_status & ~is_lost), notes, unit, excluded)

    @staticmethod
    def get_magnitude(y: pd.Series) -> pd.Series:
        return y.abs()

    @staticmethod
    def find_censored(y: pd.Series) -> pd.Series:
        return y < 0

    @staticmethod
    def check_size(y: pd.Series, groups: pd.Series, name: str) -> None:
        event_count = groups[y > 0].nunique()
        if event_count < MIN_EVENTS:
            raise UserError(
                t"{name} has {event_count or 'no'} patients with the event, and at least "
                t"{MIN_EVENTS} are needed.\nCheck {Option('event')}, or choose a more frequent "
                t"outcome, such as progression."
            )

    def encode_labels(self, y: pd.Series) -> np.ndarray:
        return from_signed_times(y)

    def decode_targets(self, y: np.ndarray) -> np.ndarray:
        return to_signed_times(y)

    @classmethod
    def compute_null_residuals(cls, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the martingale residuals, with equal weights."""
        residuals = compute_martingale_residuals(check_survival_target(y))
        return residuals[:, None], np.full(len(y), 1 / len(y))

    def build_outcome_model(self, y: np.ndarray, positive: str | None = None) -> OutcomeModel:
        return CoxModel(check_survival_target(y))

    @staticmethod
    def tabulate_labels(y: pd.Series) -> pd.DataFrame:
        return pd.DataFrame({"time": y.abs().round(10), "event": (y > 0).astype(int)})

    def prepare_fit(self, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return estimate_kaplan_meier(y), y

    def predict(
        self, estimator: Any, training_summary: np.ndarray, X: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return risk scores, and the survival at ``times``.

        An estimator that gives only risk scores gets the training rows' Kaplan-Meier curve.
        """
        risk = np.ravel(estimator.predict(X)).astype(float)
        if hasattr(estimator, "predict_survival"):
            return risk, estimator.predict_survival(X, self.times)
        curves = _predict_survival_curves(estimator, X) or [training_summary] * len(X)
        return risk, np.array([evaluate_step_function(curve, self.times, 1) for curve in curves])

    def summarize_fit(self, estimator: Any, X: np.ndarray, y: np.ndarray) -> dict[str, float]:
        return {
            "median_risk": float(np.median(estimator.predict(X))),
            "last_time": float(y["time"].max()),
        }

    def build_predictions(self, **columns: Any) -> SurvivalPredictions:
        return SurvivalPredictions(self.times, **columns)

    def get_saved_training_summary(self) -> np.ndarray:
        """Return an empty Kaplan-Meier curve, since a saved model stores none."""
        return np.empty((2, 0))

    def tabulate_predictions(
        self, predicted: np.ndarray, proba: np.ndarray, fit_summary: dict[str, float]
    ) -> pd.DataFrame:
        table = pd.DataFrame(proba, columns=[f"survival_{time:g}" for time in self.times])
        is_high_risk = predicted > fit_summary["median_risk"]
        table.insert(0, "risk", predicted)
        table.insert(1, "risk_group", np.where(is_high_risk, "high", "low"))
        return table

    @staticmethod
    def describe_size(y: pd.Series) -> str:
        return f"{(y > 0).sum():,} events"

    def describe_distribution(self, y: pd.Series) -> str:
        return self.describe_size(y)

    @classmethod
    def describe_outcome(cls, column: str, y: pd.Series) -> str:
        return f"the time to '{column}' ({cls.describe_size(y)})"

    @staticmethod
    def describe_output(fit_summary: dict[str, float], decision_rule: str) -> str:
        return (
            "A log relative hazard, a risk group and survival at stated times. The risk group is "
            f"high above {fit_summary['median_risk']:.4g}, the training samples' median."
        )


def _predict_survival_curves(estimator: Any, X: np.ndarray) -> list[np.ndarray]:
    """Return a scikit-survival estimator's curve for each row of ``X``, or none if it has none."""
    if not hasattr(estimator, "predict_survival_function"):
        return []
    try:
        functions = estimator.predict_survival_function(X)
    except ValueError:  # It was fitted without a baseline hazard, as Coxnet is by default.
        return []
    return [np.array([function.x, function(function.x)]) for function in functions]


def _check_same_endpoint(columns: OutcomeColumns) -> None:
    """Raise ``UserError`` if the names pair a time to death with a progression, or the reverse."""
    time_names = [str(column.name) for column in columns.times]
    time_kinds = get_endpoint_kinds(" ".join(time_names))
    event_kinds = get_endpoint_kinds(str(columns.label.name))
    if time_kinds and event_kinds and time_kinds.isdisjoint(event_kinds):
        raise UserError(
            t"'{time_names[0]}' and '{columns.label.name}' of {columns.table_name} belong to "
            t"different endpoints.\nGive {Option('time')} and {Option('event')} the columns of "
            t"one endpoint."
        )


def _check_equal_loss(is_lost: pd.Series, events: pd.Series, columns: OutcomeColumns) -> None:
    """Raise ``UserError`` if times are missing mostly for events, or mostly for the censored."""
    if not is_loss_unequal(is_lost, events):
        return
    with_event, without_event = is_lost[events == 1], is_lost[events == 0]
    names = ",".join(str(column.name) for column in columns.times)
    if with_event.mean() > without_event.mean():
        missing_time, example = "the event's time", "days_to_death"
    else:
        missing_time, example = "the last follow-up", "days_to_last_follow_up"
    option = Option("time", f"{names},{example}")
    raise UserError(
        t"In {columns.table_name}, {with_event.sum():,} of {len(with_event):,} patients with the "
        t"event and {without_event.sum():,} of {len(without_event):,} without it have no time in "
        t"'{names}'. Leaving them out would bias every estimate.\n"
        t"Add the column of {missing_time}, as in {option}; or fill in the times."
    )
