"""The germline paper's figures of classes, features, genes and genotypes."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from oncobench.data import Cohort
from oncobench.data.variants import Variants
from oncobench.evaluation.results import AS_PUBLISHED, LEAK_FREE, Results
from oncobench.papers.senthil_kumar.training_sets import TrainingSet
from oncobench.report import Ledger, Output
from oncobench.report.theme import colours
from oncobench.stats.estimates import Estimate, draw_bootstrap_weights


def show_attributes(out: Output, variants: Variants) -> None:
    """Show Table 1."""
    attributes = variants.attributes.sort_values("features", ascending=False, kind="stable")
    caption = "The attributes (Table 1), and the share of each class that lacks them."
    out.table("table1_attributes", attributes, caption, digits=2, rows=80)
    dropped = pd.DataFrame(variants.cohort.dropped.items(), columns=["reason", "rows"])
    out.table("dropped", dropped, "The rows that were left out, and why.")


def show_training_sets(
    out: Output, cohort: Cohort, sets: dict[str, TrainingSet], titles: dict[str, str]
) -> None:
    """Show Fig. 1."""
    labels_by_set = {"All variants": cohort.y, "Held-out 30%": cohort.y[sets["none"].held_out]}
    labels_by_set |= {
        titles[name]: training_set.cohort.y.iloc[training_set.holdout_fold.train]
        for name, training_set in sets.items()
    }
    counts = pd.DataFrame({title: y.value_counts() for title, y in labels_by_set.items()}).T[
        cohort.classes
    ]
    out.table("fig1_class_counts", counts.rename_axis("set"), "The rows of each set (Fig. 1).")
    axes = counts.plot.bar(rot=0, width=0.75, color=colours(cohort.classes), figsize=(7.8, 3.2))
    axes.set_ylabel("Variants")
    axes.legend(title=None, loc="lower center", bbox_to_anchor=(0.5, 1.02), ncols=2)
    for bars in axes.containers:
        axes.bar_label(bars, fmt="{:,.0f}", fontsize=9)
    out.figure("fig1_class_counts", axes, "Cases and controls (Fig. 1), and the training sets.")
    class_sizes = cohort.y.value_counts()
    out.say(
        f"There are {len(cohort.y):,} variants in {cohort.groups.nunique():,} genes, with "
        f"{cohort.X.shape[1]} features. The {class_sizes.idxmax()}s outnumber the other class "
        f"{class_sizes.max() / class_sizes.min():.1f} to 1; the paper's ratio is 1.6 to 1."
    )


def show_feature_importances(
    out: Output,
    variants: Variants,
    published_reports: dict[str, dict],
    leak_free: Results,
    n_top: int,
) -> None:
    """Show Figs. 3 to 6, from the selector's reports under both protocols."""
    completed_fits = leak_free.cells.query("status == 'ok'")
    feature_names = variants.cohort.X.columns
    fits: list[Any] = [
        (AS_PUBLISHED, title, 0, report) for title, report in published_reports.items()
    ]
    fits += completed_fits[["protocol", "classifier", "fold", "report"]].itertuples(index=False)
    table = pd.DataFrame(
        [
            (title, protocol, fold, rank, feature_names[index], report["importances"][index])
            for protocol, title, fold, report in fits
            for rank, index in enumerate(
                np.argsort(-np.array(report["importances"]), kind="stable"), 1
            )
        ],
        columns=["set", "protocol", "fold", "rank", "feature", "importance"],
    ).assign(role=lambda table: table["feature"].map(variants.roles))
    out.table("fig3_to_6_importances", table, "Every forest's ranking.", rows=n_top)
    tuning = pd.DataFrame(
        {"set": title, "protocol": protocol, "fold": fold, "AUC in tuning": report["tuning_auc"]}
        | {setting: str(value) for setting, value in report["forest"].items()}
        for protocol, title, fold, report in fits
    )
    out.table("forest_tuning", tuning, "Each forest's chosen settings, and their AUC in tuning.")

    n_rows = len(published_reports)
    palette = colours(table["protocol"])
    size = 7, 0.7 + n_rows * (0.5 + 0.18 * n_top)
    figure, panels = plt.subplots(n_rows, figsize=size, sharex=True, squeeze=False)
    for axes, (title, set_rows) in zip(panels.flat, table.groupby("set", sort=False), strict=False):
        published_rows = set_rows[
            (set_rows["protocol"] == AS_PUBLISHED) & (set_rows["rank"] <= n_top)
        ]
        leak_free_rows = set_rows[
            (set_rows["protocol"] == LEAK_FREE)
            & set_rows["feature"].isin(published_rows["feature"])
        ]
        bars = axes.barh(
            published_rows["feature"],
            published_rows["importance"],
            color=palette[AS_PUBLISHED],
            alpha=0.6,
        )
        markers = axes.scatter(
            leak_free_rows["importance"],
            leak_free_rows["feature"],
            12,
            palette[LEAK_FREE],
            zorder=3,
        )
        axes.set_title(title)
        axes.invert_yaxis()
    figure.supxlabel("Importance (share of the decrease in impurity)", fontsize="medium")
    labels = [AS_PUBLISHED, "leak-free folds"]
    figure.legend([bars, markers], labels, loc="outside upper center", ncols=2)
    out.figure("fig3_to_6_top_features", figure, "Each training set's top features (Figs. 3–6).")


def _find_top_genes(variants: Variants) -> pd.DataFrame:
    loci = variants.loci.fillna({"chromosome": "unknown"})
    by_gene = pd.crosstab(loci["gene"], loci["label"])[variants.cohort.classes]
    top = by_gene.sort_values("case", ascending=False, kind="stable").head(15)
    top.insert(0, "chromosome", loci.groupby("gene")["chromosome"].first())
    return top.assign(share=top["case"] / top["case"].sum())


def show_genes(out: Output, variants: Variants) -> None:
    """Show Fig. 9."""
    top = _find_top_genes(variants)
    classes = variants.cohort.classes
    loci = variants.loci
    out.table("fig9_genes", top, "The 15 genes with the most case variants, and their shares.")
    panel_tables = {"Variants in the top 15 genes": top[classes]}
    has_chromosomes = loci["chromosome"].notna().any()
    if has_chromosomes:
        table = pd.crosstab(loci["chromosome"].fillna("unknown"), loci["label"])[classes]
        table = table.sort_index(key=lambda names: names.str.replace(r"^(\d)$", r"0\1", regex=True))
        panel_tables["Share of each class's variants"] = table / table.sum()
        table["share_of_top_genes"] = top.groupby("chromosome")["share"].sum()
        out.table("fig9_chromosomes", table.fillna(0), "Variants by chromosome.")
    figure, panels = plt.subplots(1, len(panel_tables), figsize=(7.8, 4.8), squeeze=False)
    for axes, (label, table) in zip(panels.flat, panel_tables.items(), strict=True):
        table.plot.barh(ax=axes, width=0.8, color=colours(classes), xlabel=label, legend=False)
        axes.set_ylabel(table.index.name.capitalize())
        axes.invert_yaxis()
    figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
    caption = (
        "Variants by gene and chromosome" if has_chromosomes else "By gene; no chromosome is given"
    )
    out.figure("fig9_genes", figure, f"{caption} (Fig. 9).")


def _estimate_heterozygosity(variants: Variants) -> dict[str, Estimate]:
    """Return each class's proportion of heterozygous genotypes, or ``{}`` if a class has none."""
    proportions = {}
    for label, rows in variants.loci.groupby("label"):
        total = rows["het"] + rows["hom"]
        if not total.any():
            return {}
        weights = draw_bootstrap_weights(variants.cohort.groups[rows.index])
        draws = pd.Series(rows["het"] @ weights) / (total @ weights)
        proportions[str(label)] = Estimate.from_draws(
            rows["het"].sum() / total.sum(), draws.to_numpy()
        )
    return proportions


def show_genotypes(out: Output, variants: Variants) -> None:
    """Show Fig. 10."""
    heterozygous = _estimate_heterozygosity(variants)
    if not heterozygous:
        out.say("This table lacks zygosity for one or both classes, so Fig. 10 is not drawn.")
        return
    genotype_counts = variants.loci.groupby("label")[["het", "hom"]].sum()
    table = genotype_counts.assign(heterozygous=pd.Series(heterozygous))
    out.table("fig10_genotypes", table, "Genotype calls, and the heterozygous share (Fig. 10).")
    percentages = 100 * genotype_counts.div(genotype_counts.sum(axis=1), axis=0).T.set_axis(
        ["Heterozygous", "Homozygous"]
    )
    axes = percentages.plot.bar(
        rot=0, color=colours(genotype_counts.index), figsize=(6, 3.2), ylim=(0, 100)
    )
    axes.set_ylabel("Percent of the class's genotypes")
    axes.legend(title=None)
    for bars in axes.containers:
        axes.bar_label(bars, fmt="{:.1f}")
    out.figure("fig10_genotypes", axes, "Genotypes of cases and controls (Fig. 10).")


def decide(ledger: Ledger, variants: Variants) -> None:
    """Record the verdicts on the case count, the top genes and heterozygosity."""
    top = _find_top_genes(variants)
    ledger.decide("cases", int((variants.cohort.y == "case").sum()))
    ledger.decide("top_gene", float(top["share"].max()), rows=top)
    if variants.loci["chromosome"].notna().any():
        shares = top.groupby("chromosome")[["share"]].sum()
        ledger.decide("no_dominant_chromosome", shares["share"].max(), rows=shares)
    if heterozygous := _estimate_heterozygosity(variants):
        rows = pd.DataFrame(heterozygous.items(), columns=["class", "heterozygous"])
        ledger.decide("heterozygous", heterozygous["case"] - heterozygous["control"], rows=rows)
