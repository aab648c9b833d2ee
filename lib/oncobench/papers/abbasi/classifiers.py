"""Notebook 03's tables, figures and verdicts: comparisons within a model family."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from oncobench.evaluation.results import LEAK_FREE, Results
from oncobench.models.registry import MODELS
from oncobench.papers.abbasi.benchmark import describe_folds, truncate_to_shared_folds
from oncobench.papers.abbasi.fit_scores import (
    average_fits,
    decide_contrast,
    decide_lead,
    exclude_label_selected,
    keep_shared_fits,
    keep_shared_folds,
    list_cohorts,
    score_winners,
    select_confirmatory_fits,
    stack_readings,
    substitute_variants,
)
from oncobench.papers.abbasi.model_variants import VARIANT_TITLES, describe_forms
from oncobench.report import Ledger, Output, figures
from oncobench.stats.comparisons import (
    MIN_CANCERS,
    Ranking,
    drop_interval_if_few_cancers,
    estimate_means,
)
from oncobench.stats.estimates import Estimate

_PANEL_LETTERS = {"ml": "a", "dl": "b"}
# The family, the classifiers that the paper groups, and their comparators, or None for the rest of
# the family. Each classifier has its own claim, whose id is the prefix and its name.
_TIERS: list[tuple[str, str, list[str], list[str] | None]] = [
    ("ml", "reliable_", ["lr", "svm", "hgb", "xgb", "rf"], None),
    ("ml", "weak_", ["gb", "lgbm"], None),
    ("ml", "weak_", ["qda"], None),
    ("dl", "reliable_", ["nn", "mlp", "cnn", "resnet18"], None),
    ("dl", "weak_", [f"densenet{depth}" for depth in (121, 161, 169, 201, 264)], None),
    ("dl", "deeper_", ["resnet101", "resnet152"], ["resnet18"]),
]

type ScoreTables = dict[str, pd.DataFrame]


def show_tiers(out: Output, results: Results) -> None:
    """Show Fig. 4 and Tables 3 and 4. Quartiles and tiers need ``MIN_CANCERS`` cancers."""
    families = dict.fromkeys(run.model.family for run in results)
    results = Results(
        run for family in families for run in truncate_to_shared_folds(results.where(family=family))
    )
    scores = results.scores(["balanced_accuracy"], intervals=[]).query("status == 'ok'")
    keys = ["family", "classifier", "modality"]
    cancer_scores = scores.groupby([*keys, "cancer"])["balanced_accuracy"].mean().groupby(keys)
    summary = cancer_scores.agg(cancers="count", median="median")
    has_enough_cancers = summary["cancers"] >= MIN_CANCERS
    summary["median_low"] = cancer_scores.quantile(0.25).where(has_enough_cancers)
    summary["median_high"] = cancer_scores.quantile(0.75).where(has_enough_cancers)
    summary = summary.assign(iqr=summary["median_high"] - summary["median_low"]).reset_index()
    chance = summary.query("classifier == 'Majority class'").set_index("modality")["median"]
    summary["chance"] = summary["modality"].map(chance)

    tiers = summary.query("family != 'baseline'").rename(
        columns={"median_low": "q1", "median_high": "q3"}
    )
    family_medians = tiers.groupby(["family", "modality"])[["median", "iqr"]].transform("median")
    conditions = [
        tiers["iqr"].isna(),
        tiers["median"] < family_medians["median"],
        tiers["iqr"] <= family_medians["iqr"],
    ]
    tiers["tier"] = np.select(conditions, ["too few cancers", "low", "top"], "moderate")
    out.save_table("fig4_medians", tiers.round(5))
    for family in (name for name in families if name != "baseline"):
        table = tiers[tiers["family"] == family]
        if table.empty:
            continue
        letter = _PANEL_LETTERS.get(family, "")
        table_number = 4 if family == "dl" else 3
        plotted = summary[
            (summary["family"] == family) | (summary["classifier"] == "Shuffled labels")
        ]
        plotted = plotted.assign(order=plotted.groupby("classifier")["median"].transform("mean"))
        cancer_counts = plotted.groupby("modality")["cancers"].transform("max").astype(str)
        plotted = plotted.assign(panel=plotted["modality"] + "\n(cancers: " + cancer_counts + ")")
        plotted = plotted.sort_values(["order", "modality"], ascending=[False, True])
        figure = figures.intervals(
            plotted, "median", "classifier", hue="family", panel="panel", chance="chance"
        )
        figure.set_figwidth(8)
        note = describe_folds(results.where(family=family))
        caption = f"Median over cancers and, from five cancers, its quartiles (Fig. 4{letter})."
        out.figure(f"fig4{letter}_{family}", figure, f"{caption} {note}")
        tier_table = table.pivot(index="classifier", columns="modality", values="tier")
        caption = f"Tiers (Table {table_number}). A dash means never applicable. {note}"
        out.table(f"table{table_number}_tiers_{family}", tier_table, caption)


def score_best_matrices(fits: pd.DataFrame) -> pd.DataFrame:
    """Score each classifier on its best matrix of each cancer, in the folds that all share."""
    return score_winners(keep_shared_fits(keep_shared_folds(fits)), "model")


def _score_all_matrices(fits: pd.DataFrame) -> pd.DataFrame:
    # Complement NB's mean would cover only the modalities without negative values.
    inapplicable_fractions = fits["test"].isna().groupby(fits["model"]).transform("mean")
    return average_fits(keep_shared_folds(fits[inapplicable_fractions <= 0.1]), "model")


def _score_confirmatory_matrices(fits: pd.DataFrame) -> pd.DataFrame:
    return _score_all_matrices(select_confirmatory_fits(fits, "rnaseq_log"))


def show_best_scores(out: Output, fits: pd.DataFrame) -> None:
    """Show Fig. 5."""
    rows = []
    for family, family_fits in fits.groupby("family", sort=False):
        titles = dict(zip(family_fits["model"], family_fits["classifier"], strict=True))
        table = score_best_matrices(family_fits).rename(columns=titles)
        if table.empty:
            continue
        scores = table.rename_axis(columns="classifier").melt(
            value_name="score", ignore_index=False
        )
        rows.append(scores.assign(family=family))
        letter = _PANEL_LETTERS.get(str(family), "")
        order = table.loc[LEAK_FREE].mean().sort_values(ascending=False).index
        panels = {
            protocol: table.loc[protocol, order] for protocol in table.index.unique("protocol")
        }
        figure = figures.heatmaps(panels, "Balanced accuracy", stacked=True)
        forms = describe_forms(run.model for run in family_fits["run"])
        caption = (
            f"Each classifier on its best matrix of each cancer (Fig. 5{letter}). The matrices and "
            f"folds are those that its whole family ran. {forms}"
        )
        out.figure(f"fig5{letter}_{family}", figure, caption)
    if rows:
        out.save_table("fig5_best", pd.concat(rows).dropna().round(5))


def show_ranks(out: Output, ranking: Ranking, note: str) -> None:
    """Show the mean ranks and the critical-difference diagram. ``note`` ends captions."""
    registered_models = {name: MODELS[name] for name in ranking.ranks.index if name in MODELS}
    ranks = ranking.ranks.rename({name: model.title for name, model in registered_models.items()})
    table = ranks.rename_axis("classifier").to_frame("mean rank")
    out.table("mean_ranks", table, f"Mean rank over cancers (1 is best). {note}", digits=1)
    if np.isnan(ranking.p_value):
        out.say("Friedman's test needs at least two cancers and three classifiers.")
        return
    families = {model.title: model.family for model in registered_models.values()}
    figure = figures.plot_critical_difference(replace(ranking, ranks=ranks), families)
    caption = f"Critical-difference diagram (Nemenyi's test at the 5% level). {note}"
    out.figure("critical_difference", figure, caption)
    worse_count = (ranks - ranks.iloc[0] > ranking.critical_difference).sum()
    out.say(
        f"Friedman's test over {ranking.blocks} cancers gives p = {ranking.p_value:.2g}. "
        f"{ranks.index[0]} ranks first, and {worse_count} of the other {len(ranks) - 1} "
        "are significantly behind it."
    )


def show_variants(out: Output, fits: pd.DataFrame, variants: pd.DataFrame) -> None:
    """Show each variant beside the model that it replaces, on the same matrices and folds."""
    base_scores = fits[["cohort", "model", "fold", "test"]].rename(columns={"test": "base"})
    pairs = exclude_label_selected(variants).merge(base_scores).dropna(subset=["base", "test"])
    if pairs.empty:
        out.say("No variant ran on a matrix whose features were chosen without the labels.")
        return
    rows = []
    for (title, family), group in pairs.groupby(["classifier", "family"], sort=False):
        means = group.groupby("cancer")[["base", "test"]].mean()
        difference = Estimate.from_cancers(means["test"] - means["base"])
        rows.append(
            {"classifier": title, "family": family, "cancers": len(means)}
            | {"main form": means["base"].mean(), "variant": means["test"].mean()}
            | {"difference": drop_interval_if_few_cancers(difference)}
        )
    data = list_cohorts(pairs["run"])
    comparison = pd.DataFrame(rows)
    caption = "Each variant's balanced accuracy minus the main form's, averaged over cancers."
    out.table("other_readings", comparison, caption, data=data)
    figure = figures.intervals(
        comparison,
        "difference",
        "classifier",
        hue="family",
        chance=0,
        chance_label="no difference",
        xlabel="Difference in balanced accuracy",
    )
    out.figure("other_readings", figure, caption, data=data)


def _score_forms(
    fits: pd.DataFrame, variants: pd.DataFrame, score: Callable[[pd.DataFrame], pd.DataFrame]
) -> ScoreTables:
    """Apply ``score`` to ``fits``, under the label "", and to each kind of ``variants``."""
    return {"": score(fits)} | {
        VARIANT_TITLES[str(label)]: score(substitute_variants(fits, group))
        for label, group in variants.groupby("variant")
    }


def _split_readings(tables: ScoreTables, model: str) -> tuple[ScoreTables, ScoreTables]:
    """Return the readings and the variants of a claim about ``model``.

    The paper names no kernel, so a claim about the SVM has two readings.
    """
    variants = dict(tables)
    main_scores = variants.pop("")
    linear = VARIANT_TITLES["linear"]
    if model == "svm" and linear in variants:
        return {"RBF SVM": main_scores, linear: variants.pop(linear)}, variants
    return {"": main_scores}, variants


def decide_claims(ledger: Ledger, fits: pd.DataFrame, variant_fits: pd.DataFrame) -> None:
    """Record the verdicts on the classifiers, and their robustness under ``variant_fits``."""
    for family, leader in (("ml", "svm"), ("dl", "nn")):
        family_fits = exclude_label_selected(fits[fits["family"] == family])
        family_variants = exclude_label_selected(variant_fits[variant_fits["family"] == family])
        data = list_cohorts(family_fits["run"])
        means = _score_forms(family_fits, family_variants, _score_all_matrices)
        for tier_family, prefix, members, comparators in _TIERS:
            if tier_family != family:
                continue
            others = comparators or [name for name in means[""].columns if name not in members]
            for name in members:
                readings, variants = _split_readings(means, name)
                decide_contrast(
                    ledger, prefix + name, readings, [name], others, variants=variants, data=data
                )

        best = _score_forms(family_fits, family_variants, score_best_matrices)
        readings, variants = _split_readings(best, leader)
        decide_lead(ledger, f"{leader}_first", readings, leader, variants=variants, data=data)
        leader_scores = {
            label: table.reindex(columns=[leader]) for label, table in readings.items()
        }
        evidence = {label: estimate_means(table[leader]) for label, table in leader_scores.items()}
        rows = stack_readings(leader_scores)
        ledger.decide_readings(f"{leader}_score", evidence, rows=rows, data=data)
        if family == "ml":
            rnaseq = _score_forms(family_fits, family_variants, _score_confirmatory_matrices)
            readings, variants = _split_readings(rnaseq, leader)
            data = list_cohorts(select_confirmatory_fits(family_fits, "rnaseq_log")["run"])
            decide_lead(ledger, "svm_first_rnaseq", readings, leader, variants=variants, data=data)
