"""Notebook 04's tables, figures and verdicts: deep networks against classical classifiers."""

from collections.abc import Mapping

import pandas as pd

from oncobench.evaluation.results import AS_PUBLISHED, LEAK_FREE
from oncobench.papers.abbasi.benchmark import show_paired_tests
from oncobench.papers.abbasi.fit_scores import (
    decide_contrast,
    estimate_paired_differences,
    exclude_label_selected,
    keep_shared_fits,
    keep_shared_folds,
    list_cohorts,
    score_winners,
    select_confirmatory_fits,
    select_winners,
    substitute_variants,
)
from oncobench.papers.abbasi.model_variants import VARIANT_TITLES, describe_forms
from oncobench.report import Ledger, Output, figures
from oncobench.stats.comparisons import compute_contrasts, drop_interval_if_few_cancers
from oncobench.stats.estimates import Estimate

_EACH_MATRIX = "the best on each shared matrix"


def select_family_candidates(fits: pd.DataFrame) -> pd.DataFrame:
    """Select the matrices that both families ran, and the folds that they share in each cancer."""
    fits = exclude_label_selected(fits[fits["family"].isin(["ml", "dl"])])
    fits = fits[fits.groupby("cohort")["family"].transform("nunique") == 2]
    return keep_shared_fits(keep_shared_fits(fits), "family", ["fold"])


def build_variant_fits(fits: pd.DataFrame, variants: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Return the candidates of each robustness check, by its label."""
    linear = variants[variants["variant"] == "linear"]
    networks = variants[variants["family"] == "dl"]
    checks = {VARIANT_TITLES["linear"]: substitute_variants(fits, linear)}
    for label in networks["variant"].unique():
        candidates = [substitute_variants(fits, networks), variants[variants["family"] == "ml"]]
        title = f"{VARIANT_TITLES[label]} against tuned classical classifiers"
        checks[title] = pd.concat(candidates, ignore_index=True)
    return checks


def _score_families(fits: pd.DataFrame) -> pd.DataFrame:
    return score_winners(select_family_candidates(fits), "family")


def _score_each_matrix(fits: pd.DataFrame) -> pd.DataFrame:
    """Average each family's best score over a matrix's shared folds, and then over matrices."""
    fits = exclude_label_selected(fits)
    fits = fits[fits.groupby("cohort")["family"].transform("nunique") > 1]
    shared_fits = keep_shared_folds(fits)
    winners = select_winners(shared_fits, "cohort", "family")
    keys = ["protocol", "cancer", "family"]
    return winners.groupby([*keys, "cohort"])["test"].mean().groupby(keys).mean().unstack()


def _count_wins(scores: pd.DataFrame) -> pd.DataFrame:
    """Count the cancers that each family wins in ``scores``, with a row for each protocol."""
    rows = []
    leads = compute_contrasts(scores, ["dl"], ["ml"]).dropna().round(6)
    for protocol, values in leads.groupby("protocol"):
        rows.append(
            {"protocol": protocol, "cancers": len(values)}
            | {"deep wins": (values > 0).sum(), "classical wins": (values < 0).sum()}
            | {"ties": (values == 0).sum()}
            | {"lead": drop_interval_if_few_cancers(Estimate.from_cancers(values))}
        )
    return pd.DataFrame(rows)


def show_differences(out: Output, fits: pd.DataFrame) -> None:
    """Show each cancer's best network minus its best classical classifier, with paired tests."""
    candidates = select_family_candidates(fits)
    table = estimate_paired_differences(candidates, "family", "dl", "ml")
    if table.empty:
        out.say("The families share no matrix whose features were chosen without the labels.")
        return
    data = list_cohorts(candidates["run"])
    figure = figures.intervals(
        table,
        "difference",
        "cancer",
        hue="protocol",
        chance=0,
        chance_label="no difference",
        xlabel="Balanced accuracy: best network − best classical classifier",
    )
    forms = describe_forms(run.model for run in candidates["run"])
    caption = "Paired differences. Two winners that make the same errors have no interval."
    out.figure("family_differences", figure, f"{caption} {forms}", data=data)
    leak_free = table[table["protocol"] == LEAK_FREE]
    differences = dict(zip(leak_free["cancer"], leak_free["difference"], strict=True))
    caption = "The leak-free differences (deep − classical)."
    show_paired_tests(out, "family_tests", differences, caption, data=data)


def show_wins(out: Output, fits: pd.DataFrame, checks: Mapping[str, pd.DataFrame]) -> None:
    """Show each family's wins and the mean difference, for ``fits`` and for each of ``checks``."""
    tables = {"each cancer's best (Table 5)": _score_families(fits)}
    tables[_EACH_MATRIX] = _score_each_matrix(fits)
    tables |= {label: _score_families(candidates) for label, candidates in checks.items()}
    wins = pd.concat({label: _count_wins(scores) for label, scores in tables.items()})
    caption = (
        "Cancers won by each family. The lead is the best network's balanced accuracy minus the "
        "best classical classifier's, averaged over cancers."
    )
    data = list_cohorts(select_family_candidates(fits)["run"])
    out.table("wins", wins.droplevel(1).rename_axis("comparison"), caption, data=data)


def show_cost(out: Output, fits: pd.DataFrame) -> None:
    """Show each classifier's mean score beside its CPU time, on the fits that all of them ran."""
    fits = keep_shared_fits(fits.assign(scope=""), "model", ["cohort", "fold"], within="scope")
    fits = fits[fits["test"].notna().groupby(fits["model"]).transform("all")]
    if fits.empty:
        out.say("No classifier has a score on all the matrices that the classifiers share.")
        return
    keys = ["family", "classifier"]
    cost = fits.groupby([*keys, "cancer"])[["test", "seconds"]].mean().groupby(keys).mean()
    cost = cost.sort_values("test", ascending=False).reset_index()
    cost = cost.rename(columns={"test": "balanced accuracy"})
    out.save_table("accuracy_and_time", cost)
    matrices = fits.drop_duplicates("cohort")
    chance_levels = pd.Series([run.test.chance for run in matrices["run"]], matrices["cancer"])
    figure = figures.plot_scores_and_times(cost, chance_levels.groupby("cancer").mean().mean())
    forms = describe_forms(run.model for run in fits["run"])
    caption = (
        "Mean score and processor time, on the matrices and folds that every classifier ran. A "
        "classifier that is inapplicable to any of them is left out."
    )
    out.figure("accuracy_and_time", figure, f"{caption} {forms}")


def decide_claims(ledger: Ledger, fits: pd.DataFrame, checks: Mapping[str, pd.DataFrame]) -> None:
    """Record the verdicts on the best network's lead over the best classical classifier."""
    scores = _score_families(fits)
    if (wins := _count_wins(scores)).empty:
        return
    counts = wins.set_index("protocol")["deep wins"]
    note = (
        f"A network wins {counts[AS_PUBLISHED]} of {wins['cancers'].max()} cancers as published, "
        f"and {counts[LEAK_FREE]} leak-free."
    )
    variants = {label: _score_families(candidates) for label, candidates in checks.items()}
    decide_contrast(
        ledger,
        "dl_wins_most",
        {"": scores},
        ["dl"],
        ["ml"],
        variants={_EACH_MATRIX: _score_each_matrix(fits)} | variants,
        data=list_cohorts(select_family_candidates(fits)["run"]),
        note=note,
    )
    rnaseq_fits = select_confirmatory_fits(fits, "rnaseq_log")
    decide_contrast(
        ledger,
        "dl_wins_rnaseq",
        {"": _score_families(rnaseq_fits)},
        ["dl"],
        ["ml"],
        variants={
            label: _score_families(select_confirmatory_fits(candidates, "rnaseq_log"))
            for label, candidates in checks.items()
        },
        data=list_cohorts(select_family_candidates(rnaseq_fits)["run"]),
    )
