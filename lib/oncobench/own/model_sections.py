"""The sections of the report of ``compare`` about the models and their scores."""

from oncobench.own import manuscript, sections, wording
from oncobench.own.coefficients import describe_formula
from oncobench.own.definitions import AUTO_DEFINITION, define_metrics, name_metric
from oncobench.own.prediction_sections import describe_horizon
from oncobench.own.report_tables import show_table
from oncobench.own.result import ComparisonResult
from oncobench.own.result_tables import MIN_PATTERN_PATIENTS
from oncobench.report import Output, figures, outcomes
from oncobench.report.text import capitalize_first
from oncobench.stats.estimates import Estimate
from oncobench.stats.metrics import scale


def show_answer(out: Output, comparison: ComparisonResult) -> None:
    """Show the conclusion, the warnings and the score to report.

    Parameters
    ----------
    out : Output
        The report.
    comparison : ComparisonResult
    """
    paragraphs = wording.answer(comparison)
    out.box("answer", paragraphs)
    for finding in comparison.findings:
        out.box("finding", [finding.text])
    definitions = [
        define_metrics([comparison.criterion.metric]),
        "Scores are cross-validated: the patients were split into folds, and each fold was "
        "predicted by a model trained on the others.",
    ]
    if any("Auto" in paragraph for paragraph in paragraphs):
        definitions.append(AUTO_DEFINITION)
    out.say(" ".join(filter(None, definitions)))
    sections.headline(out, comparison)


def show_leaderboard(out: Output, comparison: ComparisonResult) -> None:
    """Show every model's scores, and the best model's paired difference from each of the others.

    Parameters
    ----------
    out : Output
        The report.
    comparison : ComparisonResult
    """
    metric, title = comparison.criterion.metric, scale(comparison.criterion.metric).title
    leaderboard = comparison.leaderboard.query("status == 'ok'")
    text = "Baselines, in grey, are for reference and cannot be chosen."
    if "shuffled" in set(leaderboard["model"]):
        text += " 'Shuffled labels' is the mean of models trained on randomly permuted outcomes."
    if "auto" in set(leaderboard["model"]):
        text += f" {AUTO_DEFINITION}"
    out.say(text)
    kinds = leaderboard["family"].where(leaderboard["family"] == "baseline", "model")
    figure = figures.intervals(
        leaderboard.assign(kind=kinds),
        metric,
        "title",
        hue="kind",
        chance=comparison.chance,
        xlabel=capitalize_first(name_metric(comparison.criterion)),
    )
    figure.set_figwidth(5.2)
    figure.axes[0].locator_params(axis="x", nbins=5)
    out.figure("leaderboard", figure, "Cross-validated scores with 95% intervals.")

    intervals = leaderboard[[metric, f"{metric}_low", f"{metric}_high"]].to_numpy()
    scores = leaderboard.assign(
        model=leaderboard["title"], **{metric: [Estimate(*row) for row in intervals]}
    )
    caption = f"Every model that finished. {define_metrics(comparison.metrics[1:])}"
    caption += describe_horizon(comparison.test, comparison.time_unit)
    titles = {metric: capitalize_first(title), "seconds": "CPU seconds"}
    scores = scores[["model", *comparison.metrics, "seconds"]]
    show_table(out, "scores", scores, caption, titles, rows=200)
    out.box("finding", wording.unfinished(comparison))
    _show_differences(out, comparison)


def _show_differences(out: Output, comparison: ComparisonResult) -> None:
    differences = comparison.rivals
    if differences.empty:
        return
    adjusted = [f"{p:.3f}" if p >= 0.001 else "under 0.001" for p in differences["p_holm"]]
    caption = (
        f"The advantage of {comparison.title(comparison.winner)} in "
        f"{scale(comparison.criterion.metric).title} over each other model, on the same samples. "
        "The p-values are adjusted for the number of comparisons by Holm's method. A difference "
        "that is not significant may be real, but too small to detect in these samples."
    )
    if comparison.cohort.classes:
        caption += " A model is clearly worse only if its AUC is significantly lower too."
    titles = {
        "against": "Model",
        "difference": "Advantage",
        "adjusted_p": "Adjusted p",
        "distinct": "Clearly worse",
    }
    table = differences.assign(adjusted_p=adjusted)
    show_table(out, "differences", table, caption, titles, columns=list(titles), rows=200)


def show_breakdowns(out: Output, comparison: ComparisonResult) -> None:
    """Show the added value, and the scores by matrix, by available matrices and by site.

    Parameters
    ----------
    out : Output
        The report.
    comparison : ComparisonResult
    """
    title, winner = scale(comparison.criterion.metric).title, comparison.title(comparison.winner)
    score_title = {"score": capitalize_first(title)}
    if len(comparison.added_value):
        subject = "omics" if comparison.has_omics else "the rest of the table"
        out.heading(f"Does {subject} add to the clinical variables?")
        caption = (
            "The clinical model is a regression on the clinical variables, and each other row is "
            "Auto, even if another model did best. All share the same folds, so each gain is "
            "paired. A positive gain is an improvement."
        )
        show_table(out, "added_value", comparison.added_value, caption, score_title)
    if len(comparison.modalities):
        out.heading("What each matrix contributes")
        caption = (
            f"The {title} of Auto on each matrix alone, in the samples that have it, and how much "
            "worse Auto does in all samples when it is trained without that matrix."
        )
        titles = {"modality": "Matrix", "loss_without": "Loss without it"}
        titles["share"] = "Share of importance"
        show_table(out, "modalities", comparison.modalities, caption, titles, digits=2)
    if len(comparison.modality_patterns):
        out.heading("Samples that lack a matrix")
        caption = (
            f"The {title} of {winner} for each combination of available matrices. A combination "
            f"with under {MIN_PATTERN_PATIENTS} patients, or with too few of an outcome, has no "
            "score. These scores are not corrected for choosing the best model."
        )
        titles = score_title | {"available": "Has", "missing": "Lacks"}
        table = comparison.modality_patterns
        columns = ["missing", "samples", "score", "chance", "available"]
        show_table(out, "modality_patterns", table, caption, titles, columns=columns, digits=2)
    if len(comparison.sites):
        out.heading("Site by site", "Each site was predicted by a model trained on the others.")
        caption = f"The {title} of {winner}. A dash marks a site where it is undefined."
        show_table(out, "sites", comparison.sites, caption, score_title, rows=60)


def show_best_model(out: Output, comparison: ComparisonResult) -> None:
    """Show the best model's held-out predictions, its clinical measures and its learning curve.

    Parameters
    ----------
    out : Output
        The report.
    comparison : ComparisonResult
    """
    winner, test = comparison.title(comparison.winner), comparison.winner.test
    text = f"These are the cross-validated predictions of {winner}."
    if len(comparison.candidates) > 1:
        text += " They are not corrected for choosing the best model, so they may be optimistic."
    out.say(text)
    sections.predictions(
        out,
        test,
        winner,
        comparison.model.target,
        comparison.high_risk,
        task=comparison.cohort.task,
        positive=comparison.positive,
        time_unit=comparison.time_unit,
    )
    if comparison.quotable:
        config = comparison.config
        sections.clinical_use(out, test, comparison.positive, config.specificity, config.prevalence)
    _show_misclassified(out, comparison)
    _show_learning_curve(out, comparison)


def _show_misclassified(out: Output, comparison: ComparisonResult) -> None:
    misclassified = comparison.always_wrong
    if misclassified.empty:
        return
    out.heading(
        "Samples that every model misclassifies",
        "These may be mislabelled, swapped or mixed. Unless the models are very accurate, most are "
        "only hard to classify. Do not remove them to raise the score.",
    )
    caption = f"{len(misclassified):,} of {len(comparison.cohort.y):,} samples."
    titles = {"usual_call": "Usual prediction", "probability_of_label": "Mean probability of label"}
    show_table(out, "always_wrong", misclassified, caption, titles, rows=20)


def _show_learning_curve(out: Output, comparison: ComparisonResult) -> None:
    curve = comparison.learning_curve
    if len(curve) < 2:
        return
    out.heading(
        "Would more samples help?",
        "This learning curve retrains the model on fewer patients. If it is still improving at its "
        "right end, more patients would probably help.",
    )
    title = name_metric(comparison.criterion)
    figure = outcomes.band(
        curve, "training_patients", "score", "Training patients", title, comparison.chance
    )
    caption = (
        f"{comparison.title(comparison.winner)} on the same test samples, with a 95% band. The "
        "dashed line is chance."
    )
    out.figure("learning_curve", figure, caption)
    titles = {
        "share": "Fraction used",
        "score": capitalize_first(title),
        "gain_from_the_rest": "Gain from using all",
    }
    show_table(
        out, "learning_curve", curve, "The same scores, with paired gains.", titles, digits=2
    )


def show_saved_model(out: Output, comparison: ComparisonResult, directory: str) -> None:
    """Show how to apply the saved model, what it contains, and a linear model's coefficients.

    Parameters
    ----------
    out : Output
        The report.
    comparison : ComparisonResult
    directory : str
        The model's directory, as ``sections.own_folder`` returns it.
    """
    model = comparison.model
    text = (
        f"{comparison.title(comparison.winner)} was refitted on all "
        f"{len(comparison.cohort.y):,} samples. "
    )
    if comparison.has_signal:
        text += f"To apply it, run: oncobench predict {directory} NEW_MATRIX --out predictions.csv"
    else:
        text += "It was saved, but this report gives no reason to trust its predictions."
    out.say(text)
    if model.classes:
        out.say(model.rule())
    if model.holds_training_rows:
        out.box("finding", [wording.sharing(comparison)])
    else:
        out.say(wording.sharing(comparison))
    if comparison.offers_coefficients and len(coefficients := model.coefficients):
        # The formula refers to the columns by name, so they keep their names.
        out.table("coefficients", coefficients, describe_formula(model), rows=8)


def show_methods(out: Output, comparison: ComparisonResult) -> None:
    """Show the methods paragraph and the tables of samples, and save the checklists.

    Parameters
    ----------
    out : Output
        The report.
    comparison : ComparisonResult
    """
    out.say(manuscript.methods(comparison))
    show_table(out, "flow", manuscript.flow(comparison.reading), "The flow of samples.")
    characteristics = manuscript.characteristics(comparison.reading)
    titles = {name: name for name in characteristics if name != "all"}
    show_table(out, "characteristics", characteristics, "The samples' characteristics.", titles)
    out.save_table("checklist", manuscript.checklist(comparison))
    out.say(
        "tables/checklist.csv answers the items of two reporting guidelines, TRIPOD+AI and DOME, "
        "and marks those that only you can answer. figures/ has each figure as a PDF."
    )
