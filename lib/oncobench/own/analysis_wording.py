"""The paragraphs of a comparison's conclusion on its further analyses. Each may be empty."""

from oncobench.messages import format_enumeration
from oncobench.own.result import ComparisonResult
from oncobench.own.validation_wording import format_estimate
from oncobench.stats.estimates import Estimate
from oncobench.stats.metrics import scale


def describe_modality_patterns(comparison: ComparisonResult) -> str:
    """Give the scores of the samples that lack a matrix, which the overall score can hide."""
    table = comparison.modality_patterns
    if table.empty or not comparison.beats_chance:
        return ""
    sign = scale(comparison.criterion.metric).sign
    incomplete = table[table["missing"] != "nothing"].dropna(subset="score")
    if incomplete.empty:
        return "Some samples lack a matrix, and have too few patients or outcomes to be scored."
    worst = min(incomplete.itertuples(), key=lambda row: sign * row.score.value)
    text = (
        f"The score pools samples with different matrices. In the {worst.samples:,} that lack only "
        f"{worst.missing}, it is {format_estimate(worst.score)}"
    )
    for row in table[table["missing"] == "nothing"].dropna(subset="score").itertuples():
        text += f", against {row.score.value:.2f} in the {row.samples:,} that have every matrix"
    return f"{text}."


def describe_added_value(comparison: ComparisonResult) -> str:
    """State whether the other features add to the clinical variables, with both models' scores."""
    table = comparison.added_value
    if table.empty or "clinical" not in set(table["model"]):
        if not (comparison.cohort.task.has_clinical_baseline and comparison.has_omics):
            return ""
        return (
            "No column of age, stage or grade was found, so omics was not compared with clinical "
            "variables. Name them with --covariates."
        )
    clinical_score = table.iloc[0]["score"]
    fullest_model = table.iloc[-1]
    gain = fullest_model["gain_over_clinical"]
    names = format_enumeration(comparison.clinical_variables, 6)
    if not isinstance(gain, Estimate):
        return ""
    subject = "omics" if comparison.has_omics else "the rest of the table"
    advice = ""
    if fullest_model["model"] == "combined":
        verdict = "adds to" if gain.low > 0 else "was not shown to add to"
        inputs = "both together"
    else:
        verdict = "does better than" if gain.low > 0 else "was not shown to do better than"
        inputs = f"{subject} alone"
        if "combined" not in set(table["model"]) and not comparison.config.covariates:
            advice = " To test the two together, give --covariates."
    subject = f"With all features, {subject}" if comparison.has_panel else subject.capitalize()
    return (
        f"{subject} {verdict} the clinical variables ({names}). This is a separate comparison "
        "of two fixed models, so its scores can differ from the one above. The "
        f"{scale(comparison.criterion.metric).title} is "
        f"{clinical_score.value:.3f} for the clinical model and {fullest_model['score'].value:.3f} "
        f"for Auto on {inputs}, a gain of {format_estimate(gain, '+.3f')}.{advice}"
    )


def describe_panel(comparison: ComparisonResult) -> str:
    """Compare the panel with all features, or give the reason why none is offered."""
    if not comparison.config.panel:
        return ""
    if not comparison.has_panel:
        return (
            "The clinical variables alone did better than any panel, so the saved model has none."
        )
    if comparison.panel.empty:
        if not comparison.quotable:
            reason = "its features may reflect a technical artefact"
        elif comparison.beats_chance:
            reason = "only the clinical variables were shown to be associated with the outcome"
        else:
            reason = "no model was shown to beat chance, so its features may be noise"
        return f"No panel is offered: {reason}."
    text = f"The score is for a panel of {len(comparison.panel)} features, selected in each fold."
    if (cost := comparison.panel_cost) is None:
        return text
    verdict = "was not shown to do better"
    if cost.low > 0:
        verdict = "does better"
    elif cost.high < 0:
        verdict = "does worse"
    return f"{text} Auto on all features {verdict}: its gain is {format_estimate(cost, '+.2f')}."
