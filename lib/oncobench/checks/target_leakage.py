"""Detect features that leak the outcome, and would be unavailable for a new patient.

They are found from their values, whatever their names. Leaving one out can only lower a score, so
it is done on all samples, before any split. A saved model cannot do without a feature, so there
the score is withheld.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.utils import gen_batches

from oncobench.checks import leakage_statistics as statistics
from oncobench.checks.context import CheckContext
from oncobench.checks.leakage_rules import (
    ALPHA,
    BOUND,
    COPY,
    COUNTER,
    CUT,
    DIFFERENCE,
    FOLLOW_UP,
    MISSINGNESS,
    STATUS,
    OutcomeArrays,
    find_leaking_differences,
    find_level_leak,
    find_order_leak,
    find_status_columns,
    is_counter,
)
from oncobench.diagnostics import Diagnostic, Severity
from oncobench.io.assays import is_gene_like, is_identifier
from oncobench.io.measurements import MAX_LEVELS
from oncobench.messages import format_list
from oncobench.rendering import Option
from oncobench.stats.ranks import rank_rows
from oncobench.stats.subsampling import select_evenly_spaced
from oncobench.value_parsing import normalize_name

MAX_CANDIDATES = 200


def check_target_leakage(context: CheckContext) -> Iterator[Diagnostic]:
    """Find the columns that leak the outcome, and those that predict it suspiciously well."""
    # In the order of the ids, no result depends on the order of a file's rows.
    order = context.X.index.argsort()
    features = context.features
    y = context.outcome.iloc[order]
    magnitude = context.task.get_magnitude(y)
    is_censored = context.task.find_censored(y)
    outcome = OutcomeArrays(
        pd.factorize(context.task.get_strata(y), sort=True)[0],
        None if magnitude is None else magnitude.to_numpy(float),
        None if is_censored is None else is_censored.to_numpy(),
        ALPHA / len(features),
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        screen = _compute_screening_statistics(context, order, outcome)
        reasons = _find_leaks(context, order, outcome, screen)
    columns = features["prefix"] + features["column"]
    kept = set(map(normalize_name, context.keep))
    names = dict(zip(columns, features["column"], strict=True))
    reasons = {
        column: reason
        for column, reason in reasons.items()
        if kept.isdisjoint({normalize_name(column), normalize_name(names[column])})
    }
    if reasons:
        yield _report_leaks(reasons, columns, is_model_input=context.model_input is not None)
    markers = screen[screen["is_close"] & ~columns.isin(list(reasons))]
    if len(markers):
        markers = markers.sort_values("strength", ascending=False, kind="stable")
        count = len(markers)
        marker_names = format_list(markers.index)
        subject = t"One feature" if count == 1 else t"Each of {count:,} features"
        yield Diagnostic(
            "marker.separates",
            Severity.WARNING,
            t"{subject} nearly determines the outcome ({marker_names}), and was kept because it "
            t"may be a true biomarker. If one was derived from the label, or the label from it, "
            t"the scores are circular: leave it out with {Option('ignore')}.",
            table=markers[["variance_explained", "no_overlap"]].reset_index(names="feature"),
            caption=(
                "Features that nearly determine the outcome, and the share of variance explained."
            ),
        )


def _report_leaks(reasons: dict[str, str], columns: pd.Series, is_model_input: bool) -> Diagnostic:
    table = pd.DataFrame(sorted(reasons.items()), columns=["feature", "reason"])
    parts = []
    for reason, names in table.groupby("reason")["feature"]:
        description = reason if len(names) == 1 else f"each of {len(names):,} {reason}"
        parts.append(f"{format_list(names)} ({description})")
    leaks = "; ".join(parts)
    details = {"reasons": reasons}
    advice = "If one is available for a new patient before the outcome is known,"
    if is_model_input:
        message = (
            t"The model takes inputs that leak the outcome here: {leaks}. {advice} name it with "
            t"{Option('keep')}."
        )
        return Diagnostic(
            "giveaway.in_model",
            Severity.WITHHOLD,
            message,
            details,
            table,
            "Inputs that leak the outcome.",
        )
    return Diagnostic(
        "giveaway.excluded",
        Severity.WARNING,
        t"Excluded from the features, since they leak the outcome: {leaks}. {advice} restore it "
        t"with {Option('keep')}.",
        details,
        table,
        "Inputs that were excluded.",
        excluded_features=columns.map(reasons).dropna().to_dict(),
    )


def _compute_screening_statistics(
    context: CheckContext, order: np.ndarray, outcome: OutcomeArrays
) -> pd.DataFrame:
    """Return, for every feature, the cheap statistics that select those to test in full."""
    values = context.X.to_numpy()
    parts = []
    # A sample that lacks an entire matrix does not count as missing in its features.
    has_matrix = np.zeros((len(order), context.features["prefix"].nunique()), bool)
    for index, (_, matrix) in enumerate(context.iterate_matrices()):
        has_matrix[:, index] = ~np.isnan(np.fmax.reduce(matrix, axis=1))[order]
    matrix_index = pd.factorize(context.features["prefix"])[0]
    for batch in gen_batches(values.shape[1], 2048):
        block = values[:, batch][order].astype(float)
        is_missing = np.isnan(block) & has_matrix[:, matrix_index[batch]]
        explained, is_disjoint, p_value = statistics.measure_separation(block, outcome.strata)
        overall, within = _compute_rank_correlations(block, outcome)
        summary = {
            "variance_explained": np.fmax(explained, overall**2),
            "no_overlap": is_disjoint,
            "separates": p_value < outcome.alpha,
            "is_close": (p_value < outcome.alpha) | ((abs(overall) >= 0.9) & (len(order) >= 30)),
            "strength": np.fmax(np.sqrt(explained), np.fmax(abs(overall), within)),
            "is_integer": ~(np.floor(block) < block).any(axis=0),
            "p_missingness": statistics.compute_missingness_p_values(is_missing, outcome.strata),
        }
        parts.append(pd.DataFrame(summary))
    return pd.concat(parts).set_axis(context.X.columns)


def _compute_rank_correlations(
    block: np.ndarray, outcome: OutcomeArrays
) -> tuple[np.ndarray, np.ndarray]:
    """Return each column's rank correlation with the magnitude, and its largest in a stratum."""
    if outcome.magnitude is None:
        return np.zeros(block.shape[1]), np.zeros(block.shape[1])
    rows = select_evenly_spaced(len(block), 200)
    values = block[rows].T
    is_present = ~np.isnan(values)
    ranks = rank_rows(np.where(is_present, values, np.inf), "average") * is_present
    target = stats.rankdata(outcome.magnitude[rows])[:, None]
    # A column for each subset. Ranks are multiples of 0.5, so these sums are exact.
    subsets = np.array([subset[rows] for subset in outcome.list_subsets()], float).T
    count, sum_y, sum_yy = (is_present @ (subsets * target**power) for power in range(3))
    sum_x, sum_xx, sum_xy = ranks @ subsets, ranks**2 @ subsets, ranks @ (subsets * target)
    variance_product = (count * sum_xx - sum_x**2) * (count * sum_yy - sum_y**2)
    correlations = np.nan_to_num((count * sum_xy - sum_x * sum_y) / np.sqrt(variance_product))
    correlations = np.where(count >= statistics.MIN_ROWS, correlations, 0).T
    return correlations[0], np.abs(correlations[1:]).max(axis=0)


def _find_leaks(
    context: CheckContext, order: np.ndarray, outcome: OutcomeArrays, screen: pd.DataFrame
) -> dict[str, str]:
    """Return the reason for each column that leaks, under its name with its matrix's prefix."""
    features = context.features.assign(name=lambda table: table["prefix"] + table["column"])
    has_informative_missingness = screen["p_missingness"] < ALPHA / max(
        screen["p_missingness"].count(), 1
    )
    reasons = dict.fromkeys(features["name"][has_informative_missingness], MISSINGNESS)
    strongest = screen["strength"][screen["strength"] >= 0.4].sort_index().nlargest(MAX_CANDIDATES)
    is_candidate = ~features["is_omics"] | features.index.isin(strongest.index)
    candidates = features[features["name"].isin(features["name"][is_candidate])]
    integer_fractions = screen["is_integer"].groupby(features["prefix"]).mean()
    has_few_separators = screen["separates"].sum() < 10

    clinical_levels, clinical_numbers, endpoint_times = {}, {}, []
    for name, rows in candidates.groupby("name", sort=False):
        feature = rows.iloc[0]
        x = context.X[rows.index].to_numpy(float)[order]
        is_category = rows.index[0] != name
        x = _decode_indicators(x) if is_category else x[:, 0]
        summary = screen.loc[rows.index[0]]
        is_discrete = is_category or len(np.unique(x[~np.isnan(x)])) <= min(MAX_LEVELS, len(x) / 3)
        # A mutation may define a class, so a gene's calls stay, and are reported as a marker.
        is_gene = feature["is_omics"] and (
            is_identifier(feature["column"]) or is_gene_like(feature["column"])
        )
        is_call = is_gene and integer_fractions[feature["prefix"]] > 0.5
        # An assay's feature that passed this check in training is a marker unless it is exact.
        passed_in_training = feature["is_omics"] and context.model_input is not None
        if is_gene or passed_in_training:
            copy_limit = 0.998
        elif feature["is_omics"]:
            copy_limit = 0.99
        else:
            copy_limit = 0.95
        reason = None
        if is_discrete and not is_call:
            reason = find_level_leak(x, outcome, feature["is_omics"])
        if is_discrete and not feature["is_omics"]:
            clinical_levels[name] = x
        if not (is_category or feature["is_omics"]):
            clinical_numbers[name] = x
        if not (reason or is_category):
            reason = find_order_leak(x, outcome, feature["is_omics"], is_discrete, copy_limit)
        if not (reason or is_discrete) and summary["separates"]:
            is_exact = has_few_separators and summary["variance_explained"] > 0.995
            is_present = ~np.isnan(x)
            if is_exact or not feature["is_omics"]:
                reason = COPY
            elif (
                not passed_in_training
                and summary["no_overlap"]
                and statistics.is_cut_at_threshold(
                    pd.Series(x[is_present]), outcome.strata[is_present]
                )
            ):
                reason = CUT
        if not (reason or is_category or feature["is_omics"]) and is_counter(x):
            reason = COUNTER
        # A measured gene may itself be the outcome. One that bins or bounds it is still a leak.
        is_marker = reason == COPY and passed_in_training and is_gene and not is_discrete
        if reason and not is_marker:
            reasons[name] = reason
            if not is_discrete and reason in (COPY, FOLLOW_UP, BOUND):
                endpoint_times.append(x)
    numbers = {name: x for name, x in clinical_numbers.items() if name not in reasons}
    for name, difference in find_leaking_differences(numbers, outcome).items():
        reasons[name] = DIFFERENCE
        endpoint_times.append(difference)
    for times in endpoint_times:
        remaining = {name: x for name, x in clinical_levels.items() if name not in reasons}
        reasons |= dict.fromkeys(find_status_columns(times, remaining, outcome), STATUS)
    return reasons


def _decode_indicators(indicators: np.ndarray) -> np.ndarray:
    """Return the index of each row's level, or NaN where it has none of these."""
    return np.where(
        np.nansum(indicators, axis=1) > 0, np.nan_to_num(indicators).argmax(axis=1), np.nan
    )
