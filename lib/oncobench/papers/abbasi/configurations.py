"""Notebook 01's tables, figures and verdicts: comparisons between a modality's configurations."""

import pandas as pd

from oncobench.evaluation.results import AS_PUBLISHED, LEAK_FREE
from oncobench.papers.abbasi.benchmark import show_paired_tests
from oncobench.papers.abbasi.fit_scores import (
    MEAN_VARIANT,
    average_fits,
    decide_contrast,
    estimate_mean_score,
    estimate_paired_differences,
    keep_shared_fits,
    list_cohorts,
    score_winners,
    select_confirmatory_fits,
    select_winners,
)
from oncobench.report import Ledger, Output, figures
from oncobench.report.tables import expand_estimates
from oncobench.stats.comparisons import average_by_cancer, drop_interval_if_few_cancers
from oncobench.stats.estimates import Estimate

# For each claim, the configuration that it favours and the one that it is compared with.
_GENERAL_CLAIMS = {
    "cnv_continuous": ("cnv_continuous", "cnv_binned_thresholded"),
    "rnaseq_centred": ("rnaseq_centred", "rnaseq_log"),
    "rnaseq_percentile": ("rnaseq_percentile", "rnaseq_log"),
    "rppa_unnormalised": ("rppa", "rppa_rbn"),
}
_SINGLE_CANCER_CLAIMS = {
    "rppa_brca": ("BRCA", "rppa_rbn", "rppa"),
    "methylation_brca": ("BRCA", "methylation_27k", "methylation_450k"),
    "methylation_luad": ("LUAD", "methylation_27k", "methylation_450k"),
    "array_gbm": ("GBM", "array_agilent_2", "array_agilent_1"),
    "array_lusc": ("LUSC", "array_u133a", "array_agilent"),
}
# The publisher's configurations, which apply if a profile lacks the open profile's.
_PUBLISHER_CONFIGURATIONS = {
    "cnv_binned_thresholded": "cnv_gistic",
    "array_agilent": "array_agilent_3",
}
_PLOTTED_PAIRS = [
    *_GENERAL_CLAIMS.values(),
    ("cnv_continuous", "cnv_gistic"),
    ("mirna_hiseq", "mirna_ga"),
    ("array_u133a", "array_agilent"),
    ("array_u133a", "array_agilent_3"),
]


def select_pair(fits: pd.DataFrame, first: str, second: str) -> pd.DataFrame:
    """Select the fits that the configurations ``first`` and ``second`` share, in each cancer."""
    pair_fits = fits[fits["configuration"].isin([first, second])]
    has_both = pair_fits.groupby("cancer")["configuration"].transform("nunique") == 2
    return keep_shared_fits(pair_fits[has_both])


def show_winners(out: Output, best: pd.DataFrame, note: str) -> None:
    """Show Fig. 2. ``note`` ends each caption."""
    out.table(
        "fig2_winners",
        expand_estimates(best).round(5),
        f"The best classifier for each cancer and configuration. {note}",
        columns=["cancer", "configuration", "protocol", "classifier", "score", "tested"],
        rows=12,
    )
    scores = average_by_cancer(best, "configuration")
    panels = {protocol: scores.loc[protocol] for protocol in (AS_PUBLISHED, LEAK_FREE)}
    counts = " to ".join(map(str, best["candidates"].agg(["min", "max"]).unique()))
    caption = (
        f"The best score among {counts} classifiers (Fig. 2). The candidates can differ between "
        f"modalities, so compare only one modality's configurations in one cancer. {note}"
    )
    figure = figures.heatmaps(panels, "Balanced accuracy", stacked=True)
    out.figure("fig2_configurations", figure, caption)
    figure = figures.plot_stacked_intervals(
        best, "score", "cancer", hue="protocol", panel="configuration", chance="chance"
    )
    out.figure("fig2_intervals", figure, f"The best score, with its 95% interval. {note}")


def estimate_optimism(fits: pd.DataFrame) -> Estimate:
    """Return each matrix's best mean test score minus its leak-free one, averaged over cancers."""
    keys = ["cancer", "cohort"]
    best_scores = fits.groupby([*keys, "model"])["test"].mean().groupby(keys).max()
    winners = select_winners(fits, "cohort")
    leak_free_scores = winners[winners["protocol"] == LEAK_FREE].groupby(keys)["test"].mean()
    optimism = (best_scores - leak_free_scores).groupby("cancer").mean()
    return drop_interval_if_few_cancers(Estimate.from_cancers(optimism))


def show_optimism(out: Output, fits: pd.DataFrame) -> None:
    """Show the bias from selecting on the test samples, on one split and in cross-validation."""
    fits = fits[fits.groupby("cohort")["model"].transform("nunique") == fits["model"].nunique()]
    designs = [fits[fits["fold"] == 0]]
    fold_counts = fits.groupby(["model", "cohort"])["fold"].size().groupby("model").min()
    cross_validated = fits[fits["model"].isin(fold_counts.index[fold_counts > 1])]
    if len(cross_validated):
        if cross_validated["model"].nunique() < fits["model"].nunique():
            designs.append(cross_validated[cross_validated["fold"] == 0])
        designs.append(cross_validated)
    table = pd.DataFrame(
        {
            "classifiers": design["model"].nunique(),
            "folds": design["fold"].nunique(),
            "cancers": design["cancer"].nunique(),
            "optimism": estimate_optimism(design),
        }
        for design in designs
    )
    caption = (
        "Optimism is the balanced accuracy of the classifier that is chosen on the test samples, "
        "minus that of the one chosen on the validation samples. It is averaged over the matrices "
        "on which every classifier ran, and then over cancers."
    )
    out.table("optimism", table, caption)


def show_differences(out: Output, fits: pd.DataFrame) -> None:
    """Show the winners' difference for each configuration pair, and its paired test."""
    tables = [
        estimate_paired_differences(pair_fits, "configuration", *pair).assign(pair=" − ".join(pair))
        for pair in _PLOTTED_PAIRS
        if len(pair_fits := select_pair(fits, *pair))
    ]
    if not any(map(len, tables)):
        out.say("No cancer has two configurations of one modality.")
        return
    table = pd.concat(tables, ignore_index=True)
    figure = figures.plot_stacked_intervals(
        table,
        "difference",
        "cancer",
        hue="protocol",
        panel="pair",
        chance=0,
        chance_label="no difference",
        xlabel="Difference in balanced accuracy",
    )
    caption = "Paired differences between each fold's best classifiers, averaged over the folds."
    out.figure("configuration_differences", figure, caption)
    leak_free = table[table["protocol"] == LEAK_FREE]
    labels = leak_free["cancer"] + ": " + leak_free["pair"]
    differences = dict(zip(labels, leak_free["difference"], strict=True))
    show_paired_tests(out, "configuration_tests", differences, "The leak-free differences.")


def decide_claims(ledger: Ledger, fits: pd.DataFrame) -> None:
    """Record the verdicts on each pair of configurations."""
    available = set(fits["configuration"])
    replacements = {
        name: other for name, other in _PUBLISHER_CONFIGURATIONS.items() if name not in available
    }
    for claim, (first, second) in _GENERAL_CLAIMS.items():
        second = replacements.get(second, second)
        pair_fits = select_pair(fits, first, second)
        if ledger.claims[claim].confirmatory_on:
            pair_fits = select_confirmatory_fits(pair_fits, first, second)
        means = average_fits(keep_shared_fits(pair_fits.dropna(subset="test")), "configuration")
        decide_contrast(
            ledger,
            claim,
            {"": score_winners(pair_fits, "configuration")},
            [first],
            [second],
            variants={MEAN_VARIANT: means},
            data=list_cohorts(pair_fits["run"]),
        )
    for claim, (cancer, first, second) in _SINGLE_CANCER_CLAIMS.items():
        second = replacements.get(second, second)
        pair_fits = select_pair(fits[fits["cancer"] == cancer], first, second)
        rows = estimate_paired_differences(pair_fits, "configuration", first, second)
        # Saved scores have no patients to resample, and so no interval.
        evidence = {
            protocol: difference
            for protocol, difference in zip(rows["protocol"], rows["difference"], strict=True)
            if pd.notna(difference.low)
        }
        variants = {}
        if evidence:
            scored = keep_shared_fits(pair_fits.dropna(subset="test")).groupby("configuration")
            means = {name: estimate_mean_score(group) for name, group in scored}
            variants[MEAN_VARIANT] = means[first] - means[second]
        data = list_cohorts(pair_fits["run"])
        ledger.decide(claim, evidence, variants=variants, rows=rows, data=data)
