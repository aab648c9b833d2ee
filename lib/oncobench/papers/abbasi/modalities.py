"""Notebook 02's tables, figures and verdicts: comparisons between modalities."""

import pandas as pd

from oncobench.evaluation.results import AS_PUBLISHED, LEAK_FREE
from oncobench.papers.abbasi.fit_scores import (
    MEAN_VARIANT,
    average_fits,
    decide_contrast,
    decide_lead,
    exclude_label_selected,
    keep_shared_fits,
    list_cohorts,
    score_winners,
)
from oncobench.report import Ledger, Output, figures
from oncobench.report.tables import expand_estimates
from oncobench.stats.comparisons import (
    average_by_cancer,
    drop_interval_if_few_cancers,
    estimate_contrast,
)

_STRONG = ["RNA-seq", "miRNA", "CNV", "Exon"]
_WEAK = ["Methylation", "Array", "Mutation", "RPPA"]
_RPPA_RIVALS = [*_STRONG, "Methylation"]
_WITHOUT_DEFINING = "without the modality that defined the subtypes"


def _format_id(modality: str) -> str:
    return modality.lower().replace("-", "")


# For each claim, the compared score and the two groups of modalities. None is all the others.
_CONTRASTS: dict[str, tuple[str, list[str], list[str] | None]] = {
    "modality_groups": ("test", _STRONG, _WEAK),
    **{f"{_format_id(name)}_strong": ("test", [name], _WEAK) for name in _STRONG},
    "cnv_over_methylation": ("test", ["CNV"], ["Methylation"]),
    "mutation_weak": ("test", ["Mutation"], None),
    "rppa_weak": ("test", ["RPPA"], _RPPA_RIVALS),
    **{f"rppa_below_{_format_id(name)}": ("test", ["RPPA"], [name]) for name in _RPPA_RIVALS},
    "mutation_skewed": ("gap", ["Mutation"], _STRONG),
    "rppa_skewed": ("gap", ["RPPA"], _STRONG),
}


def show_winners(out: Output, best: pd.DataFrame, gaps: pd.DataFrame, note: str) -> None:
    """Show Fig. 3. ``note`` ends each caption."""
    columns = ["cancer", "modality", "protocol", "classifier"]
    caption = f"The best classifier for each cancer and modality. {note}"
    table = expand_estimates(best).round(5)
    out.table("fig3a_winners", table, caption, columns=[*columns, "score"], rows=12)
    figure = figures.plot_stacked_intervals(
        best, "score", "cancer", hue="protocol", panel="modality", chance="chance"
    )
    caption = f"The best score, with its 95% interval (Fig. 3a). {note}"
    out.figure("fig3a_modalities", figure, caption)

    gaps = gaps.drop(columns="chance").rename(columns={"score": "gap"})
    out.save_table("fig3b_gaps", expand_estimates(gaps).round(5))
    gap_table = average_by_cancer(gaps, "modality", "gap")
    panels = {protocol: gap_table.loc[protocol] for protocol in (AS_PUBLISHED, LEAK_FREE)}
    figure = figures.heatmaps(panels, "|Macro precision − macro recall|", limits=None, stacked=True)
    caption = f"The best classifier's gap between precision and recall (Fig. 3b). {note}"
    out.figure("fig3b_precision_recall_gap", figure, caption)


def show_label_origins(out: Output, fits: pd.DataFrame, scores: pd.DataFrame) -> None:
    """Show what defined each cancer's subtypes, beside its best modality in ``scores``."""
    sources = [cohort.source for cohort in list_cohorts(fits["run"])]
    origins = pd.Series({source.cancer: source.labels_from for source in sources})
    defining = fits[fits["defines_labels"]].groupby("cancer")["modality"].unique().map(", ".join)
    is_best = _mark_best_modalities(scores).xs(LEAK_FREE) if len(scores) else scores
    best = {cancer: ", ".join(row.index[row]) for cancer, row in is_best.iterrows()}
    columns = {"subtypes from": origins, "defining modality": defining, "best modality": best}
    caption = "The origin of each cancer's subtypes, and its best modality leak-free."
    out.table("label_origins", pd.DataFrame(columns).rename_axis("cancer"), caption)


def _mark_best_modalities(scores: pd.DataFrame) -> pd.DataFrame:
    """Mark the best modalities, ties included, of each cancer that has more than one."""
    rounded = scores.round(6)
    is_best = rounded.eq(rounded.max(axis=1), axis=0)
    return is_best.mul(scores.count(axis=1) > 1, axis=0).astype(bool)


def _count_wins(scores: pd.DataFrame) -> pd.DataFrame:
    """Count the cancers in which each modality (columns) is best, by protocol (rows)."""
    return _mark_best_modalities(scores).groupby("protocol").sum()


def show_ranking(out: Output, fits: pd.DataFrame, scores: pd.DataFrame) -> None:
    """Show each modality's ``scores`` relative to the other modalities of the same cancer."""
    independent_scores = score_winners(fits[~fits["defines_labels"]], "modality")
    wins = _count_wins(scores)
    rows = []
    for name in map(str, scores.columns):
        independent_leads = estimate_contrast(independent_scores, [name])
        for protocol, lead in estimate_contrast(scores, [name]).items():
            modality_scores = scores[name].xs(protocol)
            row = {"modality": name, "protocol": protocol, "cancers": modality_scores.count()}
            row |= {"best in": wins.loc[protocol, name], "mean score": modality_scores.mean()}
            row["lead over the others"] = drop_interval_if_few_cancers(lead)
            if protocol in independent_leads:
                independent_lead = drop_interval_if_few_cancers(independent_leads[protocol])
                row["without the defining modality"] = independent_lead
            rows.append(row)
    caption = "Modalities, averaged over cancers. With under five cancers, a mean has no interval."
    out.table("modality_ranking", pd.DataFrame(rows), caption, data=list_cohorts(fits["run"]))


def decide_claims(ledger: Ledger, fits: pd.DataFrame) -> None:
    """Record the verdicts on the modalities."""
    fits = keep_shared_fits(exclude_label_selected(fits), compared="modality")
    applicable_fits = keep_shared_fits(fits.dropna(subset="test"))
    scores = {value: score_winners(fits, "modality", value) for value in ("test", "gap")}
    variants = {
        value: {
            _WITHOUT_DEFINING: score_winners(fits[~fits["defines_labels"]], "modality", value),
            MEAN_VARIANT: average_fits(applicable_fits, "modality", value),
        }
        for value in scores
    }
    data = list_cohorts(fits["run"])
    for claim, (value, first, second) in _CONTRASTS.items():
        readings = {"": scores[value]}
        decide_contrast(ledger, claim, readings, first, second, variants=variants[value], data=data)
    if "miRNA" not in scores["test"]:
        return
    wins = _count_wins(scores["test"])["miRNA"]
    cancer_count = scores["test"]["miRNA"].xs(LEAK_FREE).count()
    note = (
        f"miRNA is best in {wins[AS_PUBLISHED]} of its {cancer_count} cancers as published, and in "
        f"{wins[LEAK_FREE]} leak-free."
    )
    readings = {"": scores["test"]}
    decide_lead(
        ledger, "mirna_best", readings, "miRNA", variants=variants["test"], data=data, note=note
    )
