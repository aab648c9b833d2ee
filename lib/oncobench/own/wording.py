"""The text of a comparison: its conclusion, its notes and the terminal's summary."""

import textwrap

import pandas as pd

from oncobench.io.column_roles import CLINICAL_DATA
from oncobench.messages import format_enumeration
from oncobench.own.analysis_wording import (
    describe_added_value,
    describe_modality_patterns,
    describe_panel,
)
from oncobench.own.definitions import name_metric
from oncobench.own.overview import get_batch_levels
from oncobench.own.result import UNCERTAIN_ACCURACY, ComparisonResult, describe_unfinished_runs
from oncobench.own.sites import list_batch_columns
from oncobench.own.validation_wording import format_estimate
from oncobench.report.text import capitalize_first
from oncobench.stats.estimates import Estimate
from oncobench.stats.metrics import scale
from oncobench.stats.permutation import SIGNIFICANCE_LEVEL, format_p_value

_LINE_WIDTH = 100
_MAX_ROWS = 10


def answer(comparison: ComparisonResult) -> list[str]:
    """State the best model, its score, and what it adds to the clinical variables.

    Parameters
    ----------
    comparison : ComparisonResult

    Returns
    -------
    list of str
        Paragraphs.
    """
    paragraphs = [*_describe_winner(comparison), _describe_clinical_features(comparison)]
    paragraphs.append(describe_panel(comparison))
    if comparison.quotable:
        paragraphs += [describe_modality_patterns(comparison), describe_added_value(comparison)]
    return [paragraph for paragraph in paragraphs if paragraph]


def _describe_clinical_features(comparison: ComparisonResult) -> str:
    """List the features of the tables that have no assay."""
    roles = comparison.reading.roles
    names = roles["column"][roles["reason"] == CLINICAL_DATA]
    if names.empty:
        return ""
    return (
        f"These features were read as clinical data: {format_enumeration(names)}. The score is "
        "valid only if each is known when the prediction is made. Exclude any other with --ignore."
    )


def _describe_problem(comparison: ComparisonResult) -> str:
    cohort = comparison.cohort
    problem = f"predicting '{comparison.reading.target}'"
    if size := cohort.task.describe_size(cohort.y):
        problem += f" ({size})"
    problem += f" in {len(cohort.y):,} samples"
    if comparison.criterion.by_site:
        problem += f", at each of {len(comparison.winner.folds)} unseen sites"
    return problem


def _describe_winner(comparison: ComparisonResult) -> list[str]:
    score, criterion = comparison.score, comparison.criterion
    candidate_count = len(comparison.candidates)
    problem = _describe_problem(comparison)
    tied_titles = [comparison.title(run) for run in comparison.tied_runs]
    title = comparison.title(comparison.winner)
    if tied_titles:
        titles = format_enumeration([title, *tied_titles], 8)
        ranking = f"{titles} tied as the best of {candidate_count} models"
    elif candidate_count > 1:
        ranking = f"{title} did best of {candidate_count} models"
    else:
        ranking = f"{title} was the only model tested"

    if not comparison.quotable:
        controls = comparison.controls.query("could_explain")["control"]
        causes = format_enumeration((control[0].lower() + control[1:] for control in controls), 4)
        return [
            f"No score can be quoted for {problem}. {ranking}, but {causes} could explain the "
            "score without any biology."
        ]
    chance = f"{comparison.chance:.2f}"
    result = f"{name_metric(criterion)} is {format_estimate(score)}"
    p_value = format_p_value(comparison.p_value)
    if comparison.p_value > SIGNIFICANCE_LEVEL:
        return [
            f"No model was shown to beat chance ({chance}) at {problem}.",
            f"{ranking}, and the {result}. The test for an association between the features and "
            f"the outcome is not significant ({p_value}). There may be no signal, or too few "
            "samples to show one.",
        ]
    if not comparison.beats_chance:
        return [
            f"The features are associated with the outcome ({p_value}), but no model was shown to "
            f"beat chance ({chance}) at {problem}.",
            f"{ranking}, and the {result}. More samples or other models may be needed.",
        ]
    verdict, possessive = ("they beat", "Their") if tied_titles else ("it beats", "Its")
    conclusion = (
        f"{ranking} at {problem}, and {verdict} chance ({p_value}). {possessive} {result}; chance "
        f"is {chance}."
    )
    if not comparison.interval_excludes_chance:
        conclusion += f" {UNCERTAIN_ACCURACY}"
    if candidate_count == 1:
        return [conclusion]
    correction = (
        f"The score to report is {score.value:.2f}, which is corrected for choosing the best of "
        f"{candidate_count} models."
    )
    uncorrected = f"{comparison.test.score(criterion.metric, criterion.positive):.2f}"
    if uncorrected != f"{score.value:.2f}":
        correction += f" The leaderboard shows the uncorrected {uncorrected}."
    return [conclusion, correction, _describe_differences(comparison, tied_titles)]


def _describe_differences(comparison: ComparisonResult, tied_titles: list[str]) -> str:
    """Describe the paired tests between the winner and the other candidates."""
    title = comparison.title(comparison.winner)
    differences = comparison.rivals[~comparison.rivals["against"].isin(tied_titles)]
    not_significant = differences.query("p_holm >= 0.05")
    distinct = differences.query("distinct")
    threshold_only = differences.query("p_holm < 0.05 and not distinct")
    sentences = []
    if tied_titles:
        sentences.append(
            f"A tie here does not make them equal. {title} is listed first, so it was kept."
        )
    if len(not_significant):
        upper_bound = max(difference.high for difference in not_significant["difference"])
        caveat = "That does not make them equal"
        if upper_bound >= 0.005:
            caveat += f": its advantage could be as large as {upper_bound:.2f}"
        titles = format_enumeration(not_significant["against"], 8)
        sentences.append(f"{title} was not significantly better than {titles}. {caveat}.")
    if len(distinct):
        sentences.append(f"{format_enumeration(distinct['against'], 8)} did clearly worse.")
    if len(threshold_only):
        sentences.append(
            f"{format_enumeration(threshold_only['against'], 8)} scored significantly worse, but "
            "may rank the samples as well and differ only in the decision threshold."
        )
    return " ".join(sentences)


def read_and_dropped(comparison: ComparisonResult) -> list[str]:
    """List what was read, assumed and left out.

    Parameters
    ----------
    comparison : ComparisonResult

    Returns
    -------
    list of str
        One note for each decision.
    """
    cohort = comparison.cohort
    dropped = [
        f"Left out: {reason} ({count:,})." for reason, count in cohort.dropped.items() if count
    ]
    kept = f"Compared {len(cohort.y):,} samples on {cohort.X.shape[1]:,} features."
    return [*comparison.reading.notes, *dropped, kept]


def checks_passed(comparison: ComparisonResult) -> list[str]:
    """List the checks on the data that found nothing.

    Parameters
    ----------
    comparison : ComparisonResult

    Returns
    -------
    list of str
        One statement for each check.
    """
    batch_statement = "No batch was checked, since none was found. To name one, give --batch."
    if batches := get_batch_levels(comparison):
        names = format_enumeration((f"'{name}'" for name in batches), 6)
        batch_statement = f"The outcome was not found to be confounded with {names}."
    elif list_batch_columns(comparison.reading, comparison.config):
        batch_statement = "No batch was checked, since no batch column divides the samples."
    statements = {
        "duplicates": "No duplicate samples were found.",
        "giveaway": "No feature was found that leaks the outcome.",
        "batch": batch_statement,
    }
    failed_kinds = {finding.kind for finding in comparison.findings}
    if failed_kinds & {"marker", "missingness"}:
        failed_kinds.add("giveaway")
    return [text for kind, text in statements.items() if kind not in failed_kinds]


def unfinished(comparison: ComparisonResult) -> list[str]:
    """State why each model without a score has none.

    Parameters
    ----------
    comparison : ComparisonResult

    Returns
    -------
    list of str
        One sentence for each model.
    """
    return describe_unfinished_runs(comparison.results)


def sharing(comparison: ComparisonResult) -> str:
    """State whether the saved model contains training samples.

    Parameters
    ----------
    comparison : ComparisonResult

    Returns
    -------
    str
        A paragraph.
    """
    if comparison.model.holds_training_rows:
        keeps = "keeps" if comparison.winner.model.keeps_rows else "is your own, and may keep"
        return (
            f"This model {keeps} training rows: your samples' measurements, without their "
            "ids. Sharing such a model shares patients' data."
        )
    return (
        "This model keeps no training rows. It holds the names of the features, and "
        "summaries such as their means."
    )


def format_summary(comparison: ComparisonResult) -> str:
    """Return the warnings, the top of the leaderboard and the conclusion, for a terminal."""
    warnings = [*unfinished(comparison), *(finding.text for finding in comparison.findings)]
    paragraphs = [textwrap.fill(f"Warning: {warning}", _LINE_WIDTH) for warning in warnings]
    conclusion = textwrap.fill(" ".join(answer(comparison)), _LINE_WIDTH)
    return "\n\n".join([*paragraphs, _format_leaderboard(comparison), conclusion])


def _format_leaderboard(comparison: ComparisonResult) -> str:
    leaderboard = comparison.leaderboard.query("status == 'ok' and family != 'baseline'")
    leaderboard = leaderboard.set_index("title")
    metric, *other_metrics = comparison.metrics[:3]
    intervals = leaderboard[[metric, f"{metric}_low", f"{metric}_high"]].to_numpy()
    title = scale(metric).title
    header = f"{capitalize_first(title)} (95% interval)"
    table = pd.DataFrame({header: [str(Estimate(*row)) for row in intervals]}, leaderboard.index)
    for name in other_metrics:
        table[scale(name).title] = leaderboard[name].map("{:.3f}".format)
    text = table[:_MAX_ROWS].rename_axis(None).to_string()
    if len(table) > _MAX_ROWS:
        text += f"\n... and {len(table) - _MAX_ROWS} more"
    return text
