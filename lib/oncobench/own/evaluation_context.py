"""The folds, executor and criterion that all fits of a comparison share."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from oncobench.data.cohort import Cohort
from oncobench.evaluation.folds import Fold
from oncobench.evaluation.grid import Grid
from oncobench.evaluation.results import Results, Run
from oncobench.stats.cross_validation import Criterion


@dataclass(frozen=True, eq=False)
class EvaluationContext:
    """Evaluates models on one set of folds, so that their scores can be compared in pairs.

    Attributes
    ----------
    grid
        The models, resamplers, seed and decision rule of the comparison.
    evaluate
        ``oncobench.evaluate``, bound to the workers and the limits.
    """

    folds: list[Fold]
    grid: Grid
    evaluate: Callable[..., Results]
    criterion: Criterion

    def evaluate_grid(self, cohort: Cohort, grid: Grid, folds: list[Fold] | None = None) -> Results:
        """Evaluate ``grid`` on ``folds``, or by default on the shared folds."""
        return self.evaluate([cohort], grid, {cohort.name: folds or self.folds})

    def evaluate_auto(self, cohort: Cohort) -> Run:
        """Evaluate the model ``auto``, with no step and no resampler."""
        grid = replace(self.grid, models=["auto"], resamplers=["none"], steps=(), baselines=False)
        return self.evaluate_grid(cohort, grid).runs[0]
