"""The sections of the report of ``validate``. Each appears only where it applies."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from oncobench.own import sections
from oncobench.own.definitions import define_metrics
from oncobench.own.prediction_sections import SECTIONS, SectionInput
from oncobench.own.report_tables import show_table
from oncobench.own.signature_result import SignatureCollectionResult, SignatureResult, Validation
from oncobench.own.validation_result import IndependentResult, ValidationResult, list_panel_features
from oncobench.report import Output, figures
from oncobench.report.text import capitalize_first
from oncobench.report.theme import GREY, PALETTE
from oncobench.stats.metrics import scale

_MAX_PLOTTED_SIGNATURES = 50


def show_answer(out: Output, result: Validation) -> None:
    """Show the conclusion, the warnings, and the score or the table of signatures.

    Parameters
    ----------
    out : Output
        The report.
    result : the result of ``validate``
    """
    out.box("answer", result.answer())
    out.box("finding", [finding.text for finding in result.findings if not finding.withholds])
    if isinstance(result, SignatureCollectionResult):
        _show_signature_table(out, result)
        return
    if definition := define_metrics([result.criterion.metric]):
        out.say(definition)
    sections.headline(out, result)
    if result.quotable:
        _show_added_value(out, result)


def show_evidence(
    out: Output, result: Validation, specificity: float, prevalence: float | None
) -> None:
    """Show a saved model's predictions, or the genes and the random sets of signatures.

    Parameters
    ----------
    out : Output
        The report.
    result : the result of ``validate``
    specificity, prevalence : float
        For a saved model, as in ``sections.clinical_use``.
    """
    if isinstance(result, ValidationResult):
        _show_model_predictions(out, result, specificity, prevalence)
    elif isinstance(result, SignatureResult):
        _show_genes(out, [result])
        if result.quotable:
            _show_random_sets(out, result)
            _show_score_against_outcome(out, result)
    else:
        _show_genes(out, result.signatures)


def show_limits(out: Output, result: Validation) -> None:
    """List what a validation cannot show.

    Parameters
    ----------
    out : Output
        The report.
    result : the result of ``validate``
    """
    limits = [
        "The intervals reflect the sampling of patients, and not differences between hospitals "
        "or platforms.",
        "The effect assumes that the score and any numeric covariates act linearly. That was not "
        "checked.",
    ]
    if result.cohort.task.find_censored(result.cohort.y) is not None:
        limits.append("A hazard ratio assumes proportional hazards. That was not checked.")
    if isinstance(result, ValidationResult):
        limits += [
            "Training samples are recognised by their values, or by an archive's patient id. "
            "Another sample of a training patient under an unrelated id is not recognised.",
            "If you change the model after reading this page, this cohort is no longer "
            "independent.",
        ]
    else:
        limits += [
            "The result is optimistic if the signature was derived from these patients, and no "
            "check can detect that.",
            "Random sets come from this matrix. On a panel of cancer genes they are harder to beat "
            "than on a whole transcriptome.",
            "Scores are centred in this cohort, so published cut-offs do not apply to them.",
        ]
    out.bullets(limits)


def _show_added_value(out: Output, result: IndependentResult) -> None:
    added_value = result.added_value
    out.heading("Beyond the clinical variables" if added_value.covariates else "The score's effect")
    if gain := added_value.clinical_gain:
        fitted = "cross-validated here"
        rows = [
            ("the score alone", "not fitted here", gain.score_alone, None),
            ("clinical", fitted, gain.clinical, None),
            ("clinical and the score", fitted, gain.combined, gain.gain),
        ]
        table = pd.DataFrame(rows, columns=["model", "method", "score", "gain_over_clinical"])
        caption = (
            f"The {scale(result.criterion.metric).title} on the {gain.sample_count:,} samples with "
            f"every covariate. The two linear models share {gain.fold_count} folds, so the gain is "
            "paired. Its interval has less statistical power than the test below."
        )
        show_table(out, "added_value", table, caption)
    versions = [added_value.unadjusted]
    if added_value.covariates:
        versions.append(added_value.adjusted)
    effect_name = str(next(iter(added_value.adjusted.values())).effect_name)
    effects = pd.DataFrame(
        {
            "class": name,
            "adjusted_for": ", ".join(associations[name].covariates) or "nothing",
            "samples": associations[name].sample_count,
            effect_name.replace(" ", "_"): associations[name].effect,
            "test": associations[name].test,
            "p": associations[name].p_value,
        }
        for name in added_value.adjusted
        for associations in versions
    )
    caption = f"The {effect_name} per standard deviation of the score, with a two-sided test."
    if added_value.association is None:
        caption += " Each class is compared with the rest, without correction for their number."
    if effects["class"].isna().all():
        effects = effects.drop(columns="class")
    show_table(out, "effects", effects, caption, {"p": "p"})


def _show_model_predictions(
    out: Output, result: ValidationResult, specificity: float, prevalence: float | None
) -> None:
    if panel := list_panel_features(result.model):
        out.heading("The panel", f"The model's panel is {', '.join(panel)}.")
    out.heading(
        "The predictions",
        "The model and its thresholds are as they were saved. Nothing in this section was fitted "
        "or chosen on these labels.",
    )
    if len(result.unseen):
        caption = "The predictions for classes absent from training (rows). No score includes them."
        out.table("unseen_classes", result.unseen, caption)
    sections.predictions(
        out,
        result.test,
        "the model",
        result.target,
        result.high_risk,
        result.has_same_unit,
        result.cohort.task,
        result.positive,
        result.time_unit,
    )
    if result.quotable:
        test: Any = result.test  # Without a positive class, it may be of any task.
        sections.clinical_use(out, test, result.positive, specificity, prevalence)


def _show_genes(out: Output, results: list[SignatureResult]) -> None:
    out.heading("The genes")
    frames = {result.signature.name: result.signature.to_frame() for result in results}
    table = pd.concat(frames, names=["signature"]).reset_index("signature")
    table = table.sort_values("status", key=lambda status: status == "matched", kind="stable")
    caption = "Each published gene and the feature that measures it, unmatched genes first."
    columns = [name for name in table if name != "weight" or results[0].is_weighted]
    show_table(out, "genes", table, caption, rows=12, columns=columns)


def _show_random_sets(out: Output, result: SignatureResult) -> None:
    if not (test := result.random_set_test):
        return
    out.heading(
        "Among random gene sets",
        "In many cohorts random genes are associated with the outcome too, so an association alone "
        "does not show that these genes matter. Each random set has as many genes as were matched, "
        "and is scored in the same way.",
    )
    label = "correlation with the outcome"
    if test.is_two_sided:
        label = f"absolute {label}"
    if result.association.covariates:
        label += ",\nadjusted for the covariates"
    figure, axes = plt.subplots(figsize=(5, 2.8))
    axes.hist(test.random_statistics, bins=40, color=GREY, label="random sets")
    axes.axvline(test.statistic, color=PALETTE[1], label="the signature")
    axes.set(xlabel=label.capitalize(), ylabel="Number of random sets")
    figure.legend(loc="outside upper center", ncols=2)
    caption = (
        f"The signature among {len(test.random_statistics):,} random sets. Further right is a "
        "stronger association."
    )
    out.figure("random_sets", figure, caption)


def _show_score_against_outcome(out: Output, result: SignatureResult) -> None:
    out.heading("The score and the outcome")
    is_high = (result.scores > result.scores.median()).to_numpy()
    data = SectionInput(
        result.test,
        "the signature",
        result.target,
        is_high,
        False,
        result.positive,
        result.time_unit,
    )
    for section_name in result.cohort.task.score_sections:
        SECTIONS[section_name](out, data)


def _show_signature_table(out: Output, collection: SignatureCollectionResult) -> None:
    results = sorted(collection.signatures, key=lambda result: result.joint_p_value)
    effect_name = str(results[0].association.effect_name)
    effect_column = effect_name.replace(" ", "_")
    rows = []
    for result in results:
        verdict = "holds" if result.holds else "not shown"
        row = {
            "signature": result.signature.name,
            "verdict": verdict if result.quotable else "withheld",
            "genes": len(result.signature.signature.genes),
            "matched": len(result.signature.matches),
        }
        if result.quotable:
            gain = result.added_value.clinical_gain
            row |= {"score": result.score, **({"gain": gain.gain} if gain else {})}
            row |= {effect_column: result.association.effect, "p": result.association.p_value}
            row |= {"random_p": result.random_p_value, "q": result.q_value}
        rows.append(row)
    table = pd.DataFrame(rows)
    caption = (
        f"Each signature's {effect_name} per standard deviation, adjusted for any covariates. "
        "The q-value is the larger of the two p-values, after Benjamini and Hochberg's correction "
        "for the number of signatures. The intervals are not corrected. The saved table also has "
        "each score, and any gain over the covariates."
    )
    columns = [name for name in table if name not in ("score", "gain")]
    titles = {"p": "p (association)", "random_p": "p (random sets)", "q": "q-value"}
    show_table(out, "signatures", table, caption, titles, rows=20, columns=columns)
    if collection.untested:
        untested = pd.DataFrame(collection.untested.items(), columns=["signature", "reason"])
        show_table(out, "untested", untested, "The signatures that were not tested.", rows=10)
    plotted = table[table["verdict"] != "withheld"][:_MAX_PLOTTED_SIGNATURES]
    if len(plotted) and np.isfinite(plotted[effect_column].map(float)).any():
        cohort = collection.cohort
        is_ratio = cohort.bound_task.build_outcome_model(cohort.targets).is_ratio
        figure = figures.intervals(
            plotted,
            effect_column,
            "signature",
            hue="verdict",
            chance=float(is_ratio),
            chance_label="no effect",
            xlabel=f"{capitalize_first(effect_name)} per standard deviation",
        )
        figure.set_figwidth(6)
        if is_ratio:
            figure.axes[0].set_xscale("log", base=2)
        out.figure("signatures", figure, "The effects, with uncorrected 95% intervals.")
