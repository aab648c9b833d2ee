"""Negative controls: what missing values, depth and batches predict on their own."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from oncobench.checks.batch_effects import get_batches
from oncobench.checks.context import CheckContext
from oncobench.diagnostics import Diagnostic, Severity
from oncobench.rendering import Message, Option
from oncobench.stats.cross_validation import compute_jeffreys_interval, estimate_cv_score
from oncobench.stats.estimates import draw_bootstrap_weights
from oncobench.stats.held_out import HeldOut
from oncobench.stats.metrics import scale
from oncobench.stats.permutation import SIGNIFICANCE_LEVEL, compute_signal_p_value
from oncobench.stats.subsampling import select_evenly_spaced

#: A control that reaches this fraction of the model's margin over chance could explain its score.
MIN_EXPLAINED_FRACTION = 2 / 3
_ADVICE: dict[str, Message] = {
    "missingness": "Use only the samples and the features that were measured in the same way.",
    "depth": t"Check {Option('values')}, and use samples that were measured at a similar depth.",
    "batch": (
        t"Test within batches that contain every outcome. If the column is biological, "
        t"name it with {Option('keep')}."
    ),
}


def check_negative_controls(context: CheckContext) -> Iterator[Diagnostic]:
    """Cross-validate a linear model on each technical variable, and compare it with the score."""
    scores = context.scores
    assert scores is not None
    controls = {title: (kind, batch, X) for kind, batch, title, X in _make_inputs(context)}
    inputs = {
        title: pd.DataFrame(X.to_numpy("float32"), context.X.index)
        for title, (_, _, X) in controls.items()
    }
    if not inputs:
        return
    # A difference between sites alone can give a high score, and no p-value within sites.
    is_interval_above_chance = estimate_cv_score(scores.test).low > scores.test.chance
    is_above_chance = scores.beats_chance or is_interval_above_chance
    for title, test in scores.cross_validate(inputs).items():
        kind, batch, _ = controls[title]
        explains = is_above_chance and _can_explain_score(
            test, inputs[title], context, is_interval_above_chance
        )
        if explains and batch is not None:
            explains = not _has_margin_within_batches(scores.test, batch)
        metric = scale(test.metrics[0]).title
        score = estimate_cv_score(test)
        yield Diagnostic(
            f"{kind}.control",
            Severity.WITHHOLD if explains else Severity.PASS,
            t"{title} alone predicts the label with a {metric} of {score.value:.2f}, which could "
            t"explain the score. {_ADVICE[kind]}",
            {"control": title, "score": score},
        )


def _make_inputs(
    context: CheckContext,
) -> Iterator[tuple[str, pd.Series | None, str, pd.DataFrame]]:
    """Yield each control's kind, its batches if it has any, its title and its inputs."""
    missingness = []
    for _, values in context.iterate_matrices():
        is_missing = np.isnan(values)
        incomplete = np.flatnonzero(is_missing.any(axis=0) & ~is_missing.all(axis=0))
        if len(incomplete):
            selected = incomplete[select_evenly_spaced(len(incomplete), 500)]
            patterns = pd.DataFrame(is_missing[:, selected].T).drop_duplicates()
            missingness += [patterns.T, pd.Series(is_missing.mean(axis=1))]
    if missingness:
        yield "missingness", None, "The pattern of missing values", pd.concat(missingness, axis=1)
    for name, depth in context.depths.items():
        yield "depth", None, f"The depth (overall level) of {name}", depth.to_frame()
    for name, column in get_batches(context).items():
        yield "batch", column, f"The batch '{name}'", pd.get_dummies(column, dummy_na=True)


def _can_explain_score(
    control: HeldOut, X: pd.DataFrame, context: CheckContext, is_interval_above_chance: bool
) -> bool:
    """Return whether the technical variables ``X`` could explain the model's score.

    They must be associated with the outcome, and ``control``, their predictions, must score nearly
    as well as the model. If the model's interval includes chance, the association is enough.
    """
    assert context.scores is not None
    chance = control.chance
    required_margin = MIN_EXPLAINED_FRACTION * (context.scores.score - chance)
    is_comparable = control.score() - chance >= required_margin
    if not is_comparable and is_interval_above_chance:
        return False
    # This interval assumes independent patients. It is narrow, which errs towards withholding.
    trials = control.count_effective_trials(control.metrics[0])
    if trials:
        low = compute_jeffreys_interval(control.score(), trials)[0]
    else:
        low = control.estimate().low
    if is_comparable and low > chance:
        return True
    # The control gets the model's own test, so that it has the same power.
    targets = context.task.from_labels(context.outcome).encode_labels(context.outcome)
    responses = context.task.compute_null_residuals(targets)[0]
    return compute_signal_p_value([X.to_numpy()], responses, context.groups) <= SIGNIFICANCE_LEVEL


def _has_margin_within_batches(test: HeldOut, batch: pd.Series) -> bool:
    """Return whether most of the margin over chance remains within the levels of ``batch``.

    A batch cannot cause that part. It must also be above zero in 95% of the bootstrap's draws.
    """
    metric = next(name for name in test.metrics if not scale(name).needs_same_unit)
    codes = pd.factorize(batch[test.sample], use_na_sentinel=False)[0]
    margins, sizes = [], []
    for code in np.unique(codes):
        part = test.select_samples(codes == code)
        is_mixed = len(set(part.strata_codes)) > 1 or len(set(test.strata_codes)) == 1
        if is_mixed and part.sample_count > 2:
            weights = np.c_[np.ones(part.sample_count), draw_bootstrap_weights(part.group)]
            margins.append(
                part.compute_weighted_scores(metric, weights) - part.get_chance_level(metric)
            )
            sizes.append(part.effective_sample_size)
    if not margins:
        return False
    margin, *draws = np.ma.filled(np.ma.average(np.ma.masked_invalid(margins), 0, sizes), 0)
    overall_margin = test.score(metric) - test.get_chance_level(metric)
    return bool(margin >= MIN_EXPLAINED_FRACTION * overall_margin and np.quantile(draws, 0.05) > 0)


def tabulate_controls(diagnostics: list[Diagnostic], metric: str) -> pd.DataFrame:
    """Return a row for each negative control, with its score in the column ``metric``."""
    controls = (diagnostic for diagnostic in diagnostics if "control" in diagnostic.details)
    rows = [
        (diagnostic.details["control"], diagnostic.details["score"], diagnostic.withholds)
        for diagnostic in controls
    ]
    return pd.DataFrame(rows, columns=["control", metric, "could_explain"])
