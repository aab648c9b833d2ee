"""The cohorts and fits shared by notebooks 01 to 04, computed or loaded from saved scores."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from oncobench.data import Cohort, Cohorts, catalogue, load_cohorts
from oncobench.errors import UserError
from oncobench.evaluation.evaluate import evaluate
from oncobench.evaluation.folds import Fold, Folds, KFold
from oncobench.evaluation.grid import Grid
from oncobench.evaluation.results import Results, Run
from oncobench.models.registry import Model
from oncobench.papers.abbasi.model_variants import (
    describe_forms,
    get_form,
    parse_variant_name,
)
from oncobench.papers.abbasi.saved_scores import build_fold_score_table, read_saved_scores
from oncobench.report import Ledger, Output
from oncobench.stats.comparisons import summarize_differences
from oncobench.stats.estimates import Estimate

type CohortTransform = Callable[[Cohort, list[Fold]], tuple[Cohort, list[Fold]]]

_ADAPTED_SCORES_WARNING = (
    "These saved scores have our adapted networks and shrunk QDA as the main classifiers, which "
    "is not the closest reading of the paper. Textbook networks and plain QDA are their variants."
)


def truncate_to_shared_folds(results: Results) -> Results:
    """Truncate each run to the fewest folds of any run."""
    fold_count = min(len(run.fit_results) for run in results)

    def truncate_run(run: Run) -> Run:
        if fold_count == len(run.fit_results):
            return run
        fit_results = {index: run.fit_results[index] for index in range(fold_count)}
        return replace(run, folds=run.folds[:fold_count], fit_results=fit_results)

    return Results(map(truncate_run, results))


def describe_folds(results: Results) -> str:
    """Return the caption's sentences on the folds and the forms of the models of ``results``."""
    fold_counts = {len(run.fit_results) for run in results}
    if fold_counts == {1}:
        folds = "Scores are from one test set."
    elif len(fold_counts) == 1:
        folds = f"Scores are from {max(fold_counts)} folds."
    else:
        folds = f"Scores are from one test set, or from {max(fold_counts)} folds where they ran."
    return f"{folds} {describe_forms(run.model for run in results)}".strip()


def show_paired_tests(
    out: Output, name: str, differences: Mapping[str, Estimate], caption: str, **options: Any
) -> None:
    """Show Holm-adjusted tests of the paired ``differences``, unless they are from saved scores."""
    if all(pd.isna(difference.low) for difference in differences.values()):
        out.say("Paired intervals and tests need each patient's predictions, which are not saved.")
        return
    tests = summarize_differences(differences)
    tests = tests.rename(columns={"p_holm": "adjusted p", "distinct": "significant"})
    caption += " Holm's method adjusts the p-values for the number of tests."
    out.table(name, tests, caption, rows=10, **options)
    out.say(f"Significant after that adjustment: {tests['significant'].sum()} of {len(tests)}.")


def _get_base_model(model: Model) -> Model:
    """Return ``model`` under its base model's name, by which ``only`` and ``all_folds`` list it."""
    return replace(model, name=parse_variant_name(model)[0])


@dataclass(frozen=True, eq=False)
class Benchmark:
    """The cohorts of notebooks 01 to 04, and their scores if an earlier run stored them."""

    profile: str
    cohorts: Cohorts
    saved: Results | None = None
    _splits: dict[KFold, Folds] = field(default_factory=dict, repr=False)

    @classmethod
    def load(cls, profile: str, cohorts: list[str], saved: str | None) -> Benchmark:
        """Load the scores in the ``saved`` results directory if given, or else ``cohorts``."""
        if saved:
            return cls(*read_saved_scores(saved))
        return cls(profile, load_cohorts(cohorts))

    @property
    def has_adapted_models(self) -> bool:
        """Whether the saved scores have the adapted networks or shrunk QDA as base models."""
        return any(
            get_form(run.model) in ("adapted", "shrunk") and not parse_variant_name(run.model)[1]
            for run in self.saved or []
        )

    def evaluate(
        self,
        grid: Grid,
        folds: int | None = None,
        all_folds: Mapping[str, Sequence[str]] | None = None,
        transform: CohortTransform | None = None,
    ) -> Results:
        """Evaluate ``grid`` by cross-validation, or on the first fold only.

        Only the first fold is used if ``folds`` is None, or for a model that ``all_folds``
        restricts to other cohorts. The first of five folds is the paper's 80/20 split.
        ``transform`` changes each cohort and its folds after the split.
        """
        models = grid.get_models()
        if self.saved:
            return self.saved.where(model=[model.name for model in models])
        if folds == 1:
            raise UserError("folds is 1. Use None for the 80/20 split, or at least 2.")
        splitter = KFold(folds or 5, validation=0.2, seed=grid.seed)
        if splitter not in self._splits:
            self._splits[splitter] = splitter.split(self.cohorts)
        all_folds_filter = Grid([], only=all_folds or {})
        runs: list[Run] = []
        for fold_count in dict.fromkeys([1, folds or 1]):
            only: dict[str, list[str]] = {model.name: [] for model in models}
            for model in models:
                base_model = _get_base_model(model)
                for name in self._splits[splitter]:
                    is_cross_validated = folds and all_folds_filter.should_run(base_model, name)
                    model_fold_count = folds if is_cross_validated else 1
                    if grid.should_run(model, name) and model_fold_count == fold_count:
                        only[model.name].append(name)
            cohorts = []
            split: Folds = {}
            for cohort in self.cohorts:
                if any(cohort.name in names for names in only.values()):
                    cohort_folds = self._splits[splitter][cohort.name][:fold_count]
                    if transform:
                        cohort, cohort_folds = transform(cohort, cohort_folds)
                    cohorts.append(cohort)
                    split[cohort.name] = cohort_folds
            if cohorts:
                runs += evaluate(cohorts, replace(grid, only=only), split)
        order = {model.name: index for index, model in enumerate(models)}
        return Results(sorted(runs, key=lambda run: (run.cohort.name, order[run.model.name])))

    def replace_models(
        self, grid: Grid, variants: Sequence[Model], cohorts: list[str] | None = None
    ) -> Grid:
        """Return a copy of ``grid`` that runs the ``variants`` of its models.

        Each runs where its base model does, with that model's settings, and only on the matrices
        that match ``cohorts`` if it is given.
        """
        names = [cohort.name for cohort in self.cohorts]
        if cohorts is not None:
            names = catalogue.match_names(cohorts)
        base_names = {model.name for model in grid.get_models()}
        models = [model for model in variants if parse_variant_name(model)[0] in base_names]
        only = {
            model.name: [name for name in names if grid.should_run(_get_base_model(model), name)]
            for model in models
        }
        settings = {
            model.name: grid.settings.get(parse_variant_name(model)[0], {}) for model in models
        }
        settings |= {
            name: grid.settings[name] for name in grid.settings.keys() & {"all", "ml", "dl"}
        }
        return replace(grid, models=models, settings=settings, only=only, baselines=False)

    def show_cohorts(self, out: Output) -> None:
        if self.has_adapted_models:
            out.box("finding", [_ADAPTED_SCORES_WARNING])
        columns = ["cohort", "samples", "features", "classes"]
        summary = self.cohorts.summary().round(4)
        out.table("cohorts", summary, "The matrices.", columns=columns, rows=12)

    def show_statuses(self, out: Output, results: Results) -> None:
        """Show how many fits ended with each status."""
        statuses = results.statuses().rename(columns={"cells": "fits"})
        caption = "The fits by status. A fit that is not ok has no score, and is left out."
        out.table("statuses", statuses, f"{caption} {describe_folds(results)}")

    def save_fold_scores(self, out: Output, results: Results) -> None:
        """Write the per-fold scores, from which ``saved`` can regenerate the notebook."""
        if results and not self.saved:
            out.save_table("fold_scores", build_fold_score_table(results))
            out.say("The scores of these fits are in tables/fold_scores.csv.")

    def list_limits(self, grid: Grid, features: int | None) -> list[str]:
        """Return the limits that notebooks 01 to 04 share, for this run's parameters."""
        limits = [
            "A rare subtype may have only one test sample, and a bootstrap interval from so few "
            "patients is too narrow. Verdicts about cancers in general therefore use the "
            "variation between cancers, which needs at least five.",
            "The paper's network sizes are in a supplement that we do not have.",
        ]
        if self.saved:
            return [*limits, "The saved run's settings apply. Its run.json files list them."]
        if features:
            limits.append(
                f"A filter keeps at most {features:,} features. The paper filters only methylation."
            )
        if grid.only:
            limits.append(
                "Some classifiers ran only on some matrices (the parameter only). A comparison "
                "uses the classifiers and folds that both of its sides have."
            )
        if grid.rounds:
            limits.append(f"The boosting classifiers have {grid.rounds} rounds.")
        if networks := _build_networks(grid):
            width = min(network.width for network in networks)
            epochs = max(network.epochs for network in networks)
            limits.append(
                f"The networks' layers have {width:.1%} of their full width, and train for at "
                f"most {epochs} epochs. Larger networks or longer training may rank differently."
            )
        return limits

    def create_ledger(self, out: Output, grid: Grid, features: int | None) -> Ledger:
        """Create the ledger, marked as reduced if the models were smaller than the paper's."""
        is_reduced = bool(self.saved or features) or any(
            network.width < 1 for network in _build_networks(grid)
        )
        ledger = Ledger(out, reduced=is_reduced)
        if self.has_adapted_models:
            out.box("finding", [_ADAPTED_SCORES_WARNING])
            ledger.claims = {
                name: replace(claim, reading=_ADAPTED_SCORES_WARNING)
                for name, claim in ledger.claims.items()
            }
        return ledger


def _build_networks(grid: Grid) -> list[Any]:
    return [grid.build_estimator(model) for model in grid.get_models() if model.family == "dl"]
