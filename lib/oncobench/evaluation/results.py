"""The results of a grid: the status of every fit, and the predictions that all scores use."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from oncobench.data.cohort import Cohort
from oncobench.errors import UserError
from oncobench.evaluation.fit_result import FitResult
from oncobench.evaluation.folds import Fold
from oncobench.models.registry import Model
from oncobench.stats.class_predictions import ClassPredictions

LEAK_FREE, AS_PUBLISHED = "leak-free", "as published"
type Part = Literal["validation", "test"]


@dataclass(frozen=True, eq=False)
class Run:
    """One model after one resampler on one cohort, with a fit for each fold."""

    protocol: str
    cohort: Cohort
    resampler: str
    model: Model
    folds: list[Fold]
    fit_results: dict[int, FitResult]

    @cached_property
    def labels(self) -> dict[str, str]:
        """The columns that name this run in every table."""
        source = self.cohort.source
        return {
            "protocol": self.protocol,
            "cohort": self.cohort.name,
            "cancer": source.cancer or self.cohort.name,
            "modality": source.modality,
            "configuration": source.configuration,
            "resampler": self.resampler,
            "model": self.model.name,
            "classifier": self.model.title or self.model.name,
            "family": self.model.family,
        }

    @property
    def failure(self) -> FitResult | None:
        """The first fit that is not ``ok``. Scores of the other folds would not be comparable."""
        results = (self.fit_results[fold] for fold in sorted(self.fit_results))
        return next((result for result in results if result.status != "ok"), None)

    @cached_property
    def test(self) -> ClassPredictions:
        """The test predictions of all folds together."""
        return self._pool_folds("test")

    @cached_property
    def validation(self) -> ClassPredictions:
        """The validation predictions of all folds together."""
        return self._pool_folds("validation")

    @property
    def has_validation(self) -> bool:
        """Whether every fold has validation rows."""
        return all(len(fold.validation) for fold in self.folds)

    def get_fold_predictions(self, part: Part, fold: int) -> ClassPredictions:
        """Return one fold's validation or test predictions."""
        pooled = self.test if part == "test" else self.validation
        repeat = pooled.repeats[self.folds[fold].repeat]
        return repeat.select_samples(repeat.fold == fold)

    @property
    def prevalence(self) -> np.ndarray:
        """Each class's fraction of each fold's training rows, of shape (n_folds, n_classes)."""
        y, n_classes = self.cohort.targets, len(self.cohort.classes)
        counts = np.array([np.bincount(y[fold.train], minlength=n_classes) for fold in self.folds])
        return counts / counts.sum(axis=1, keepdims=True)

    def _pool_folds(self, part: Part) -> ClassPredictions:
        if failed := self.failure:
            run_name = f"{self.model.name} on {self.cohort.name}"
            raise UserError(f"{run_name} has no predictions ({failed.status}: {failed.reason}).")
        repeats = sorted({fold.repeat for fold in self.folds})
        first, *others = (self._pool_repeat(part, repeat) for repeat in repeats)
        return replace(first, other_repeats=tuple(others)) if others else first

    def _pool_repeat(self, part: Part, repeat: int) -> ClassPredictions:
        pieces = []
        for number, fold in enumerate(self.folds):
            if fold.repeat != repeat:
                continue
            rows, result = getattr(fold, part), self.fit_results[number]
            # A fit predicts its validation rows, and then its test rows.
            span = slice(len(fold.validation), None) if part == "test" else slice(len(rows))
            fold_numbers = np.full(len(rows), number)
            pieces.append((rows, fold_numbers, result.predicted[span], result.proba[span]))
        rows, folds, predicted, proba = map(np.concatenate, zip(*pieces, strict=True))
        order = np.argsort(rows, kind="stable")
        rows = rows[order]
        return self.cohort.bound_task.build_predictions(
            sample=self.cohort.X.index.to_numpy()[rows],
            group=self.cohort.groups.to_numpy()[rows],
            fold=folds[order],
            label=self.cohort.targets[rows],
            predicted=predicted[order],
            proba=proba[order],
        )


class Results:
    """The runs that ``evaluate`` returns. Add two to compare them, and filter one with ``where``.

    Parameters
    ----------
    runs : iterable of Run
        One for each protocol, cohort, resampler and model. Iterating yields them.
    """

    def __init__(self, runs: Iterable[Run]) -> None:
        distinct: dict[tuple[str, ...], Run] = {}
        for run in runs:
            first = distinct.setdefault(tuple(run.labels.values()), run)
            if first is not run and run.model.family != "baseline":
                raise UserError(
                    f"Both results hold {run.model.name} on {run.cohort.name}. Give one another "
                    "model name, cohort name or protocol."
                )
        self.runs = list(distinct.values())

    def __iter__(self) -> Iterator[Run]:
        return iter(self.runs)

    def __len__(self) -> int:
        return len(self.runs)

    def __add__(self, other: Results) -> Self:
        return type(self)([*self, *other])

    def where(self, **labels: str | Iterable[str]) -> Self:
        """Select runs by their labels, as in ``where(model="lr", cancer=["ACC", "LGG"])``.

        Parameters
        ----------
        **labels : str or iterable of str
            The values to keep, for any of the columns that name a run in ``scores``.

        Returns
        -------
        Results
        """
        allowed = {
            key: {values} if isinstance(values, str) else set(values)
            for key, values in labels.items()
        }
        return type(self)(
            run for run in self if all(run.labels[key] in allowed[key] for key in allowed)
        )

    def keep_shared_models(self, by: Sequence[str]) -> Self:
        """Among the cohorts with equal labels ``by``, keep the models that ran on all of them.

        The best of 35 models beats the best of 15 by chance alone, so the sets must be equal.
        """
        runs = pd.DataFrame(run.labels for run in self)
        cohort_counts = runs.groupby([*by, "model"])["cohort"].transform("nunique")
        is_shared = cohort_counts == runs.groupby(list(by))["cohort"].transform("nunique")
        return type(self)(compress(self, is_shared))

    def keep_complete_cohorts(self) -> Self:
        """Keep the cohorts on which every model ran."""
        counts = pd.DataFrame(run.labels for run in self).groupby("cohort")["model"].nunique()
        return self.where(cohort=counts.index[counts == len({run.model.name for run in self})])

    def one(self, **labels: str) -> ClassPredictions:
        """Return the test predictions of a single run.

        Parameters
        ----------
        **labels : str
            Labels that select exactly one run, as in ``where``.

        Returns
        -------
        HeldOut
            The predictions, with ``score``, ``estimate`` and ``to_frame``.
        """
        selected = self.where(**labels)
        if len(selected) != 1:
            raise UserError(
                f"{labels} matches {len(selected)} runs. Give labels that match exactly one."
            )
        return selected.runs[0].test

    @property
    def cells(self) -> pd.DataFrame:
        """One row for each fit, with its status, reason, time, ``device`` and ``report``."""
        return pd.DataFrame(
            run.labels
            | {"fold": fold, "status": fit.status, "reason": fit.reason, "seconds": fit.seconds}
            | {"device": fit.device, "report": fit.report}
            for run in self
            for fold, fit in sorted(run.fit_results.items())
        )

    def statuses(self) -> pd.DataFrame:
        """Count the fits by status.

        Returns
        -------
        DataFrame
            Fits that are not ``ok`` are counted by model and reason.
        """
        cells = self.cells
        cells.loc[cells["status"] == "ok", "classifier"] = "(all others)"
        counts = cells.groupby(["status", "classifier", "reason"]).size()
        return counts.reset_index(name="fits").sort_values("fits", ascending=False)

    def summarize_convergence(self) -> pd.DataFrame:
        """Count each network's fits, those that converged, and the others by their reason."""
        cells = self.cells
        fits = pd.DataFrame(list(cells["report"]), columns=["converged", "why_not", "epochs"])
        fits = fits.assign(classifier=cells["classifier"]).dropna(subset="converged")
        table = fits.groupby("classifier", sort=False).agg(
            fits=("converged", "size"),
            converged=("converged", "sum"),
            median_epochs=("epochs", "median"),
        )
        reasons = fits[~fits["converged"].astype(bool)].value_counts(["classifier", "why_not"])
        return table.join(reasons.unstack()).fillna(0).astype(int)

    def scores(
        self,
        metrics: Sequence[str] | None = None,
        intervals: Sequence[str] | None = None,
        positive: str | None = None,
    ) -> pd.DataFrame:
        """Score each run on its pooled test predictions.

        Parameters
        ----------
        metrics : sequence of str, optional
            The metrics; by default, the task's.
        intervals : sequence of str, optional
            The metrics that also get ``_low`` and ``_high`` columns; by default, the task's first.
        positive : str, optional
            The class for ``precision``, ``recall``, ``f1`` and ``pr_auc``.

        Returns
        -------
        DataFrame
            A row for each run, with its labels, ``status``, ``reason`` and ``seconds``. A run that
            is not ``ok`` scores NaN.
        """
        rows = []
        for run in self:
            failed = run.failure
            row: dict[str, Any] = run.labels | {"status": failed.status if failed else "ok"}
            row["reason"] = failed.reason if failed else ""
            defaults = run.cohort.task.predictions_class.metrics
            for metric in defaults if metrics is None else metrics:
                row[metric] = np.nan if failed else run.test.score(metric, positive)
                if metric in (defaults[:1] if intervals is None else intervals):
                    estimate = None if failed else run.test.estimate(metric, positive)
                    row[f"{metric}_low"] = estimate.low if estimate else np.nan
                    row[f"{metric}_high"] = estimate.high if estimate else np.nan
            row["seconds"] = sum(fit.seconds for fit in run.fit_results.values())
            rows.append(row)
        return pd.DataFrame(rows)
