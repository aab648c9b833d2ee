"""Text and tables for a manuscript: methods, sample flow, characteristics and checklists."""

import platform
from collections.abc import Iterator

import pandas as pd

from oncobench.column_names import is_id_name
from oncobench.data.own_cohort import LoadedCohort
from oncobench.evaluation.results import Run
from oncobench.messages import format_enumeration
from oncobench.models.auto.modalities import HEAVY_TAIL_FRACTION, Z_LIMIT
from oncobench.own.checklist import checklist
from oncobench.own.definitions import name_metric
from oncobench.own.fitted_steps import describe_fitted_steps
from oncobench.own.model_selection import SUBSAMPLING_NOTE
from oncobench.own.result import ComparisonResult
from oncobench.own.validation_wording import format_estimate
from oncobench.own.versions import get_versions
from oncobench.stats.cross_validation import get_variance_factor
from oncobench.stats.permutation import format_p_value

__all__ = ["characteristics", "checklist", "flow", "methods"]

_MAX_LEVELS = 8
_MAX_VARIABLES = 60


def methods(comparison: ComparisonResult) -> str:
    """Return a paragraph for a paper's methods section.

    Parameters
    ----------
    comparison : ComparisonResult

    Returns
    -------
    str
        The data, the models, the scoring and the software versions.
    """
    sentences = [
        *_describe_data(comparison),
        *_describe_models(comparison),
        *_describe_scoring(comparison),
    ]
    return " ".join(sentences)


def _describe_data(comparison: ComparisonResult) -> Iterator[str]:
    cohort, reading, config = comparison.cohort, comparison.reading, comparison.config
    outcome = cohort.task.describe_outcome(reading.target, cohort.y)
    yield f"We predicted {outcome} in {len(cohort.y):,} samples."
    shared = (
        ", all of which another platform also measures" if config.shared_with is not None else ""
    )
    yield f"There were {cohort.X.shape[1]:,} features{shared}."
    if dropped := [f"{reason} ({count:,})" for reason, count in cohort.dropped.items() if count]:
        yield f"We excluded {format_enumeration(dropped)}."
    for spec in reading.recipes:
        source = f" in {spec['name']}" if len(reading.recipes) > 1 else ""
        if spec["counts"]:
            yield f"Raw counts{source} were transformed to log2(counts per million + 1)."
        if spec.get("intensities"):
            yield f"Intensities{source} were transformed to log2, with zeros taken as missing."
    if reading.leaking_columns:
        names = format_enumeration(reading.leaking_columns, 8)
        yield f"We excluded {names} from the features because of target leakage."
    if variables := comparison.clinical_variables:
        yield f"The clinical model used {format_enumeration(variables)}."
    if (group_count := cohort.groups.nunique()) < len(cohort.y):
        yield (
            f"The samples formed {group_count:,} groups (patients or duplicates), and each group "
            "stayed in one fold."
        )


def _describe_split(comparison: ComparisonResult) -> str:
    config = comparison.config
    if config.site:
        return f"leave-one-site-out cross-validation over {len(comparison.winner.folds)} sites"
    # This parameter is a number of folds, or the description of a user's splitter.
    if isinstance(splitter := comparison.notebook_parameters["folds"], str):
        return f"cross-validation with the splitter {splitter}"
    split = f"stratified {comparison.fold_count}-fold cross-validation"
    if comparison.repeat_count > 1:
        split += f", repeated {comparison.repeat_count} times and averaged"
    return split


def _describe_models(comparison: ComparisonResult) -> Iterator[str]:
    """Describe the runs that finished. A step of any other run may never have been fitted."""
    winner, runs = comparison.winner, comparison.candidates
    yield (
        f"We evaluated {_format_model_titles(runs)} by {_describe_split(comparison)} "
        f"(seed {comparison.config.seed})."
    )
    if len(runs) > 1:
        yield "All models had the same folds."
    if unfinished := [
        run for run in comparison.results if run.failure and run.model.family != "baseline"
    ]:
        titles = format_enumeration(map(comparison.title, unfinished))
        yield f"No score was obtained for {titles}."
    yield from describe_fitted_steps(comparison, runs)
    yield from _describe_resampling(comparison, runs)
    if any(run.model.name in comparison.grids[run.model.name].settings for run in runs):
        yield SUBSAMPLING_NOTE
    if any(run.model.name == "auto" for run in runs):
        yield (
            f"Auto averages {comparison.cohort.task.auto_description}, with non-negative weights "
            "from an inner cross-validation."
        )
        yield (
            f"It was fitted on standardised values clipped at ±{Z_LIMIT:g}. Its predictions "
            "replaced the clipping by a least-squares line for each feature, except in a matrix "
            f"where clipping removed over {HEAVY_TAIL_FRACTION:.0%} of the training sum of squares "
            "of the features with more than two values."
        )
    yield "Each model and its preprocessing were fitted on each fold's training samples alone."
    estimator = comparison.grids[winner.model.name].build_estimator(winner.model)
    parameters = estimator.get_params(deep=False).items()
    settings = ", ".join(f"{name}={value!r}" for name, value in parameters if value is not None)
    yield f"The final model, {comparison.title(winner)}, was refitted on all samples."
    yield f"It was {type(estimator).__name__}({settings})."
    if comparison.model.classes:
        yield comparison.model.rule()


def _format_model_titles(runs: list[Run]) -> str:
    return format_enumeration(run.labels["classifier"] for run in runs)


def _describe_resampling(comparison: ComparisonResult, runs: list[Run]) -> Iterator[str]:
    grid = comparison.grids[runs[0].model.name]
    for resampler in grid.get_resamplers():
        resampled = [run for run in runs if run.resampler == resampler.name != "none"]
        if resampled:
            titles = _format_model_titles(resampled)
            yield f"We trained {titles} with {resampler.title}, applied to training samples only."
    names = {run.model.name for run in runs if run.resampler != "none"}
    if unresampled := [run for run in runs if run.resampler == "none" and run.model.name in names]:
        yield f"We also trained {_format_model_titles(unresampled)} without resampling."


def _describe_scoring(comparison: ComparisonResult) -> Iterator[str]:
    criterion = comparison.criterion
    title = name_metric(criterion)
    is_proportion = comparison.test.count_effective_trials(criterion.metric, criterion.positive)
    method = "Jeffreys' interval" if is_proportion else "a bootstrap of patients"
    factor = get_variance_factor(comparison.test, is_bootstrap=not is_proportion)
    jackknife = ", or from a jackknife over the sites if that is wider" if criterion.by_site else ""
    yield (
        f"Scores pool the held-out predictions. Their 95% intervals come from {method}, with the "
        f"variance multiplied by {factor:.3g} because folds share training samples{jackknife}."
    )
    within_sites = " within sites"
    combination = ""
    if not criterion.by_site:
        within_sites = ""
        combination = ", combined by Bonferroni's method with a test of the cross-validated score"
    yield (
        f"The hypothesis of no association was tested by permuting patients{within_sites}, with "
        "the smallest p-value of several score and kernel ridge statistics as the test statistic "
        f"(Westfall and Young, 1993){combination} ({format_p_value(comparison.p_value)}, "
        "one-sided)."
    )
    if comparison.cohort.task.scoring_note:
        yield comparison.cohort.task.scoring_note
    if len(comparison.candidates) > 1:
        yield (
            f"The best model by {title} was compared with each of the others by paired tests under "
            "Holm's correction, and its score was corrected for its selection by bootstrap "
            "(Tsamardinos et al., 2018)."
        )
    if comparison.quotable:
        yield (
            f"The cross-validated {title} was {format_estimate(comparison.score, '.3f')}, where "
            f"chance is {comparison.chance:.3f}."
        )
    else:
        yield "No score is reported, because a technical artefact could explain it."
    software = {"Python": platform.python_version()} | get_versions(comparison.candidates)
    yield f"We used {format_enumeration(f'{name} {number}' for name, number in software.items())}."


def flow(reading: LoadedCohort) -> pd.DataFrame:
    """Count the samples in the matrices, those excluded for each reason, and those analysed.

    Parameters
    ----------
    reading : LoadedCohort
        A comparison's ``reading``.

    Returns
    -------
    DataFrame
        The columns ``step`` and ``samples``.
    """
    cohort = reading.cohort
    exclusions = {
        f"Left out: {reason}": count
        for reason, count in cohort.dropped.items()
        if count and "features" not in reason
    }
    steps = {
        "In the matrices": len(cohort.y) + sum(exclusions.values()),
        **exclusions,
        "Analysed": len(cohort.y),
    }
    return pd.DataFrame(steps.items(), columns=["step", "samples"])


def characteristics(reading: LoadedCohort) -> pd.DataFrame:
    """Summarise each column of the sample table, by a median with quartiles or by counts.

    Parameters
    ----------
    reading : LoadedCohort
        A comparison's ``reading``.

    Returns
    -------
    DataFrame
        A row for each variable and level. A column for all samples, and one for each stratum.
    """
    cohort = reading.cohort
    masks = {"all": cohort.strata.notna()}
    strata = sorted(set(cohort.strata))
    if len(strata) <= _MAX_LEVELS:
        masks |= {name: cohort.strata == name for name in strata}
    columns = dict(reading.annotations.items())
    magnitude = cohort.task.get_magnitude(cohort.y)
    if magnitude is not None:
        columns = {cohort.task.magnitude_label or reading.target: magnitude} | columns

    rows = {("Samples", ""): [f"{mask.sum():,}" for mask in masks.values()]}
    for name, values in list(columns.items())[:_MAX_VARIABLES]:
        for level, cells in _summarize_variable(str(name), values, list(masks.values())).items():
            rows[str(name), level] = cells
    index = pd.MultiIndex.from_tuples(rows, names=["variable", "level"])
    return pd.DataFrame(rows.values(), index, list(masks))


def _summarize_variable(
    name: str, values: pd.Series, masks: list[pd.Series]
) -> dict[str, list[str]]:
    """Return a variable's rows by level, with a cell for each of ``masks``; none for free text."""
    rows = {}
    numbers = pd.to_numeric(values, errors="coerce")
    is_numeric = numbers.count() >= 0.9 * values.count() and numbers.nunique() > _MAX_LEVELS
    if is_numeric and not is_id_name(name):
        quartiles = [numbers[mask].quantile([0.5, 0.25, 0.75]) for mask in masks]
        rows["median (quartiles)"] = ["{:.4g} ({:.4g} to {:.4g})".format(*q) for q in quartiles]
    elif 1 < values.nunique() <= _MAX_LEVELS:
        for level in sorted(values.dropna().unique()):
            matches = [values[mask] == level for mask in masks]
            rows[level] = [f"{match.sum():,} ({match.mean():.0%})" for match in matches]
    if rows and values.isna().any():
        rows["missing"] = [f"{values[mask].isna().sum():,}" for mask in masks]
    return rows
