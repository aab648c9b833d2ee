"""``compare``: model selection on a user's cohort. It fits, then saves, then renders the report."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.model_selection import BaseCrossValidator

from oncobench.data.cohort import Source
from oncobench.data.new_samples import read_new_samples
from oncobench.data.own_cohort import LoadedCohort, read_cohort
from oncobench.evaluation.folds import Splitter
from oncobench.evaluation.grid import Models
from oncobench.io.column_roles import Role
from oncobench.io.label_table import Labels
from oncobench.io.objects import Vector, convert_inputs, convert_named_matrices
from oncobench.io.options import SampleAxis
from oncobench.io.sources import Matrices
from oncobench.models.resamplers import Resampler
from oncobench.own import ablations, result_tables, wording
from oncobench.own.config import ComparisonConfig
from oncobench.own.dry_run import DryRun
from oncobench.own.model_selection import build_evaluation_context, select_model
from oncobench.own.refitting import refit_model
from oncobench.own.result import ComparisonResult
from oncobench.own.results_directory import stage_comparison
from oncobench.tasks import CLINICAL


class Comparison(ComparisonResult):
    """The result of ``compare``: a ``ComparisonResult`` that can be printed and saved.

    It is plain data, so reading an attribute fits nothing. A table that does not apply is empty.

    Attributes
    ----------
    winner : Run
        The model with the best cross-validated score; among equals, the first.
    score : Estimate
        The winner's score, corrected for its selection, with a 95% interval.
    p_value : float
        The p-value of the hypothesis that no feature is associated with the outcome.
    test : HeldOut
        The winner's held-out predictions.
    model : TrainedModel
        The winner, refitted on all samples.
    leaderboard : DataFrame
        Every model, best first, then those that did not finish, and then the baselines.
    predictions : DataFrame
        Each sample's held-out prediction by each model that finished, in the first repeat.
    repeated_predictions : DataFrame
        The same for every repeat, if there are several. The scores are averages over these.
    rivals : DataFrame
        The winner's paired difference from each other candidate, and whether it is ``distinct``.
    always_wrong : DataFrame
        The samples that every candidate misclassified.
    high_risk : ndarray of bool
        Whether each held-out risk is above the median of its fold's training samples.
    sites : DataFrame
        The winner's score at each site, if the sites were the folds.
    added_value : DataFrame
        The scores of the clinical model, the omics and both, with paired gains.
    panel : DataFrame
        The features of the saved model's panel, and how many folds selected each. Empty without
        evidence that the features are associated with the outcome.
    panel_cost : Estimate or None
        The paired difference between ``auto`` on all features and the winner on its panel.
    importance : Importance or None
        The held-out feature importance of ``auto``, if it beat chance.
    modalities : DataFrame
        The score of ``auto`` on each matrix alone, and its loss without that matrix.
    modality_patterns : DataFrame
        The winner's score for each combination of available matrices, if samples differ in these.
    learning_curve : DataFrame
        The winner's score with fewer training patients.
    reading : LoadedCohort
        The cohort, with notes on how it was read.
    results, shuffles : Results
        The runs on the true labels, and those on shuffled labels.
    grids : dict of str to Grid
        The grid that evaluated each model.
    config : ComparisonConfig
        The options.
    criterion : Criterion
        The metric of ``score``.
    diagnostics : list of Diagnostic
        The results of all checks, of which ``findings`` has the warnings.
    notebook_parameters : dict
        The parameters with which the report's notebook repeats the work.
    """

    def save(self, out: str | Path, *, report: bool = True, model: bool = True) -> None:
        """Write the files of ``oncobench compare``, replacing earlier results.

        Parameters
        ----------
        out : str or Path
            The output directory.
        report : bool, default=True
            Whether to write ``report.html``, ``report.ipynb`` and their tables and figures.
        model : bool, default=True
            Whether to write ``model/``.
        """
        with stage_comparison(out, include_report=report, include_model=model) as write_result:
            write_result(self)

    def __repr__(self) -> str:
        return wording.format_summary(self)


def compare(
    matrices: Any,
    labels: Any = None,
    *,
    target: str | None = None,
    task: str | None = None,
    time: Sequence[str] = (),
    event: str | None = None,
    covariates: Sequence[str] = (),
    site: str | Vector | None = None,
    positive: str | None = None,
    metric: str | None = None,
    specificity: float = 0.9,
    prevalence: float | None = None,
    panel: int | None = None,
    shared_with: Any = None,
    group: str | Vector | None = None,
    batch: str | Vector | None = None,
    id_column: str | None = None,
    samples_in: SampleAxis | None = None,
    sheet: Sequence[str] = (),
    feature_column: str | None = None,
    values: Sequence[str] = (),
    exclude_labels: Sequence[str] = (),
    ignore: Sequence[str] = (),
    keep: Sequence[str] = (),
    filter: Mapping[str, Any] | None = None,
    models: Models | None = None,
    resamplers: Sequence[str | Resampler | BaseEstimator] = ("none",),
    folds: int | Splitter | BaseCrossValidator = 5,
    repeats: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    time_limit: float | None = None,
    memory_limit: float | None = None,
    scheduler: str | None = None,
    out: str | Path | None = None,
    no_report: bool = False,
    dry_run: bool = False,
) -> Any:
    """Cross-validate models on your own cohort, on shared folds and without leakage.

    The keywords are the options of ``oncobench compare``. A list of names may also be given as one
    string with commas. An array or a list has no sample ids, so it is matched by position, and the
    other inputs must then be in memory and in one order.

    Parameters
    ----------
    matrices : DataFrame, AnnData, array or path, or a list or dict of them
        The measurements, with samples in rows or in columns. Several matrices are modalities.
    labels : Series, DataFrame or path, or a list of them; or array-like, optional
        The table of samples, or each sample's label, or scikit-survival's ``(event, time)``
        records. Without it, ``target`` is a column of a matrix or of AnnData's ``obs``.
    target : str, optional
        The column of the outcome.
    task : {"classes", "continuous"}, optional
        The type of ``target``. By default, classes.
    time : list of str, optional
        The column of the time to an event, or those of its start and end dates.
    event : str, optional
        The column of the event indicator, or ``"COLUMN=VALUE"``. It replaces ``target``.
    covariates : list of str, optional
        The clinical variables, against which the added value of the omics is tested.
    site : str or array-like, optional
        The sites or their column, for leave-one-site-out cross-validation.
    positive : str, optional
        The positive class. By default, the minority of two classes.
    metric : str, optional
        The metric that selects the winner and its decision threshold.
    specificity : float, default=0.9
        The specificity at which the sensitivity is reported.
    prevalence : float, optional
        The prevalence at which the predictive values are reported.
    panel : int, optional
        The number of features that the models may use, selected inside each fold.
    shared_with : DataFrame, AnnData or path, or a list or dict of them, optional
        Another platform's matrix. Only the features that it has are used, and none of its values.
    group : str or array-like, optional
        The patients or their column, or ``"none"``. A patient's samples stay in one fold.
    batch : str or array-like, optional
        The technical batches or their column, which are checked against the outcome.
    id_column : str, optional
        The column of sample ids.
    samples_in : {"rows", "columns"}, optional
        The orientation of the matrices, if their ids do not determine it.
    sheet : list of str, optional
        The sheets to read in workbooks.
    feature_column : str, optional
        The column of feature names, where features are in rows.
    values : list of {"auto", "counts", "intensities", "as-is"}, optional
        The type of the values: one for all matrices, or one for each.
    exclude_labels : list of str, optional
        The labels whose samples are excluded.
    ignore : list of str, optional
        The columns to exclude from the features.
    keep : list of str, optional
        The columns or labels to use although they would be excluded.
    filter : dict, optional
        The value, or list of values, that a row must have in each of these columns.
    models : list of str, Model or estimator; or dict of estimators, optional
        Names, the groups ``ml``, ``dl``, ``weka`` and ``all``, or your own models; these use
        every feature. By default a short list, whose tree models use 500 selected in each fold.
    resamplers : list of str, Resampler or sampler, default=("none",)
        Every model is evaluated after each resampler.
    folds : int or splitter, default=5
        The number of folds. It is lowered to the number of patients in the largest class. A
        scikit-learn splitter gets the patients as ``groups``, and is refused if it splits one.
    repeats : int, optional
        The number of partitions into folds, over which scores are averaged. By default 5 for up
        to 150 patients, and otherwise 1.
    seed : int, default=0
        The seed of the folds and the models.
    jobs : int, optional
        The number of workers; by default one per core. Results do not depend on it.
    time_limit, memory_limit : float, optional
        The seconds and the GiB that one cross-validation fit may take.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers replace ``jobs``.
    out : str or Path, optional
        The output directory, which is checked before the work starts.
    no_report : bool, default=False
        Write ``out`` without the report.
    dry_run : bool, default=False
        Read and check the files, and fit nothing.

    Returns
    -------
    Comparison
        The winner, its score and the refitted model. With ``dry_run``, a ``DryRun``.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> X, y = X.add_prefix("S", axis=0), y.add_prefix("S")
    >>> comparison = compare(X, y, models=["gnb"], folds=2, jobs=1)
    >>> comparison.winner.model.name, comparison.beats_chance
    ('gnb', True)
    """
    options = locals()
    del options["matrices"], options["labels"]
    matrices, labels, options = convert_inputs(matrices, labels, options)
    if shared_with is not None:
        options["shared_with"] = convert_named_matrices(shared_with, "shared_with")
    config = ComparisonConfig(**options)
    if dry_run:
        return run_dry(matrices, labels, config)
    return run_comparison(matrices, labels, config)


def run_dry(matrices: Matrices, labels: Labels | None, config: ComparisonConfig) -> DryRun:
    """Read and check the inputs, without fitting or writing anything."""
    return DryRun(**vars(_load_cohort(matrices, labels, config)))


def run_comparison(
    matrices: Matrices, labels: Labels | None, config: ComparisonConfig, *, minimal: bool = False
) -> Comparison:
    """Fit a comparison, and write it to ``config.out`` if that is set.

    With ``minimal``, what only the report shows is skipped: ``modalities``, ``learning_curve``
    and ``importance``.
    """
    if config.out is None:
        return _fit_comparison(matrices, labels, config, minimal)
    with stage_comparison(config.out, include_report=not config.no_report) as write_result:
        comparison = _fit_comparison(matrices, labels, config, minimal)
        write_result(comparison)
    return comparison


def _fit_comparison(
    matrices: Matrices, labels: Labels | None, config: ComparisonConfig, minimal: bool
) -> Comparison:
    notebook_parameters = config.build_notebook_parameters(matrices, labels)
    reading = _load_cohort(matrices, labels, config)
    context = build_evaluation_context(reading, config)
    selection = select_model(reading, config, context, notebook_parameters)
    winner = selection.winner
    model = refit_model(
        reading,
        selection.grids[winner.model.name],
        winner,
        selection.score,
        selection.beats_chance,
        selection.quotable,
    )
    importance = None
    modalities, learning_curve = pd.DataFrame(), pd.DataFrame()
    if not minimal:
        importance = result_tables.measure_importance(selection)
        modalities = ablations.evaluate_modalities(selection, context, importance)
        learning_curve = ablations.evaluate_learning_curve(selection, context)
    panel = result_tables.tabulate_panel(selection, model.features)
    return Comparison(
        **vars(selection),
        model=model,
        leaderboard=result_tables.build_leaderboard(selection),
        predictions=result_tables.collect_predictions(selection),
        repeated_predictions=result_tables.collect_repeated_predictions(selection),
        rivals=result_tables.compare_with_winner(selection),
        always_wrong=result_tables.find_always_misclassified(selection),
        high_risk=result_tables.mark_high_risk(selection),
        sites=result_tables.score_sites(selection),
        panel=panel,
        added_value=ablations.evaluate_added_value(selection, context),
        panel_cost=ablations.evaluate_panel_cost(selection, context) if len(panel) else None,
        importance=importance,
        modalities=modalities,
        modality_patterns=result_tables.score_modality_patterns(selection),
        learning_curve=learning_curve,
    )


def _load_cohort(
    matrices: Matrices, labels: Labels | None, config: ComparisonConfig
) -> LoadedCohort:
    """Read the cohort, and sort it so that folds and fits do not depend on a file's layout."""
    reading = read_cohort(matrices, labels, **config.get_read_options())
    samples, features = sorted(reading.cohort.X.index), sorted(reading.cohort.X.columns)
    roles = reading.roles
    if config.shared_with is not None:
        features = _find_shared_features(reading, features, config.shared_with)
        reading.note_log.add(
            "features.shared", t"Kept the {len(features):,} features that the other platform has."
        )
        roles = _mark_unshared_columns(reading, features)
    cohort = reading.cohort.select_subset(samples, features)
    return replace(
        reading,
        cohort=replace(cohort, source=Source(data=cohort.name, substitute=False)),
        annotations=reading.annotations.loc[samples],
        depths=reading.depths.loc[samples],
        roles=roles,
    )


def _find_shared_features(
    reading: LoadedCohort, features: list[str], other_matrices: Matrices
) -> list[str]:
    """Return the ``features`` that are in ``other_matrices`` or are clinical variables."""
    other = read_new_samples(other_matrices, reading.recipes, features, any_scale=True)
    absent = {name for name in other.missing if not name.startswith(f"{CLINICAL}:")}
    return sorted(set(features) - absent)


def _mark_unshared_columns(reading: LoadedCohort, shared_features: list[str]) -> pd.DataFrame:
    """Return the column roles, with every feature outside ``shared_features`` marked unused."""
    roles = reading.roles.copy()
    shared_columns = reading.features.loc[shared_features].set_index(["matrix", "column"]).index
    is_shared = roles.set_index(["table", "column"]).index.isin(shared_columns)
    is_dropped = (roles["role"] == Role.FEATURE) & ~is_shared
    roles.loc[is_dropped, ["role", "reason"]] = Role.UNUSED.value, "not in --shared-with"
    return roles
