"""Notebook 06's survival tables, and its verdicts on the paper's conclusion."""

from collections.abc import Sequence

import pandas as pd
from statsmodels.duration.survfunc import survdiff

from oncobench.data import Source
from oncobench.data.metabric import RECEPTORS
from oncobench.papers.banupriya import receptors, survival
from oncobench.papers.banupriya.survival_curves import plot_survival_curves
from oncobench.report import Ledger, Output, figures

ENDPOINTS = {"died": "Overall survival", "died_of_disease": "Disease-specific survival"}
EARLY_PERIOD = "First five years"
LATE_PERIOD = "After five years"
FULL_PERIOD = "Whole follow-up"
_PRIMARY_ANALYSIS = "Overall survival", "Unadjusted"
_SIGNIFICANCE_LEVEL = 0.05
_TREATMENTS = ("hormone_therapy", "chemotherapy", "radiotherapy")


def _compute_log_rank_p_value(patients: pd.DataFrame, column: str, event: str) -> float:
    complete_cases = patients.dropna(subset=[column, event])
    return survdiff(
        complete_cases["months"], complete_cases[event], complete_cases[column].to_numpy(str)
    )[1]


def _pivot_hazard_ratios(hazards: pd.DataFrame) -> pd.DataFrame:
    return hazards.set_index(["endpoint", "model", "receptor", "period"])["hazard_ratio"].unstack()


def _compute_period_tests(hazards: pd.DataFrame) -> pd.DataFrame:
    ratios = _pivot_hazard_ratios(hazards)
    tests = map(survival.compare_periods, ratios[EARLY_PERIOD], ratios[LATE_PERIOD], strict=True)
    return pd.DataFrame(tests, ratios.index)


def _describe_survival(patients: pd.DataFrame, column: str) -> str:
    """Compare overall survival by ``column`` at 5 and 20 years, and say if the curves cross."""
    curves = [
        survival.fit_kaplan_meier(group["months"], group["died"])
        for _, group in patients.groupby(column)
    ]
    (negative_early, positive_early), (negative_late, positive_late) = (
        [survival.get_survival_at(curve, 12 * years).value for curve in curves] for years in (5, 20)
    )
    text = (
        f"For {RECEPTORS[column]}, overall survival at five years is {negative_early:.2f} in "
        f"negative patients and {positive_early:.2f} in positive ones."
    )
    if (negative_early - positive_early) * (negative_late - positive_late) < 0:
        text += (
            f" The curves then cross ({negative_late:.2f} and {positive_late:.2f} at twenty "
            "years), which weakens any test that pools the whole follow-up."
        )
    return text


def show_curves(
    out: Output, patients: pd.DataFrame, receptor_titles: dict[str, str], data: Source
) -> None:
    """Show Kaplan–Meier curves and survival estimates for each endpoint and receptor."""
    rows = []
    for event in patients.columns.intersection(ENDPOINTS):
        label = ENDPOINTS[event]
        figure = plot_survival_curves(patients, receptor_titles, event, label, landmark=5)
        name = "kaplan_meier_" + label.split()[0].lower().replace("-", "_")
        out.figure(name, figure, f"{label}, with pointwise 95% intervals.", data=data)
        for column, title in receptor_titles.items():
            for status, group in patients.dropna(subset=event).groupby(column):
                curve = survival.fit_kaplan_meier(group["months"], group[event])
                rows.append(
                    {"endpoint": label, "receptor": title, "status": status, "patients": len(group)}
                    | {
                        "events": int(group[event].sum()),
                        "median age": round(group["age"].median()),
                    }
                    | {
                        f"at {years} years": survival.get_survival_at(curve, 12 * years)
                        for years in (5, 10, 20)
                    }
                    | {"log-rank p-value": _compute_log_rank_p_value(patients, column, event)}
                )
    out.table("survival", pd.DataFrame(rows), "Kaplan–Meier estimates of survival.", data=data)
    out.bullets(_describe_survival(patients, column) for column in receptor_titles)


def show_hazard_ratios(out: Output, hazards: pd.DataFrame, data: Source) -> None:
    """Show the hazard ratio of each endpoint, receptor, model and period."""
    table = hazards.rename(columns={"hazard_ratio": "hazard ratio", "p": "p-value"})
    caption = "Hazard of death in positive patients, relative to negative ones."
    out.table("hazard_ratios", table, caption, data=data)
    figure = figures.intervals(
        hazards.assign(row=hazards["receptor"] + ", " + hazards["period"].str.lower()),
        "hazard_ratio",
        "row",
        hue="model",
        columns=1,
        panel="endpoint",
        chance=1,
        chance_label="no difference",
        xlabel="Hazard ratio, positive relative to negative (log scale)",
    )
    ticks = [0.25, 0.5, 1, 2, 4]
    figure.axes[0].set_xscale("log")
    figure.axes[0].set_xticks(ticks, map(str, ticks))
    figure.axes[0].minorticks_off()
    out.figure("hazard_ratios", figure, "Cox hazard ratios, with 95% intervals.", data=data)


def show_period_tests(out: Output, hazards: pd.DataFrame, data: Source) -> None:
    """Show Wald's tests for association, and for a change in hazard ratio between periods."""
    period_tests = _compute_period_tests(hazards)
    ratios = _pivot_hazard_ratios(hazards)
    titles = {"p_association": "p-value of association", "p_change": "p-value of change"}
    caption = "Wald's tests on the two periods, without adjustment for multiple testing."
    out.table("period_tests", period_tests.rename(columns=titles), caption, data=data)
    endpoint = ENDPOINTS["died"]
    sentences = []
    for model, title in hazards[["model", "receptor"]].drop_duplicates().itertuples(index=False):
        test, ratio = period_tests.loc[endpoint, model, title], ratios.loc[endpoint, model, title]
        association = "is" if test["p_association"] < _SIGNIFICANCE_LEVEL else "is not detectably"
        changes = "changes" if test["p_change"] < _SIGNIFICANCE_LEVEL else "does not clearly change"
        sentences.append(
            f"{model}: {title} {association} associated with overall survival (p = "
            f"{test['p_association']:.2g}). Its hazard ratio {changes} with time: it is "
            f"{ratio[EARLY_PERIOD]:.2f} in the first five years, {ratio[LATE_PERIOD]:.2f} after "
            f"them, and {ratio[FULL_PERIOD]:.2f} over the whole follow-up."
        )
    out.bullets(sentences)


def show_death_rates(
    out: Output,
    patients: pd.DataFrame,
    receptor_titles: dict[str, str],
    hazards: pd.DataFrame,
    data: Source,
) -> None:
    """Show crude death rates by period, with the corresponding hazard ratios."""
    months = patients["months"]
    died = patients["died"] == 1
    rows = []
    for column, title in receptor_titles.items():
        for period, deaths, months_at_risk in (
            (EARLY_PERIOD, died & (months <= 60), months.clip(upper=60)),
            (LATE_PERIOD, died & (months > 60), (months - 60).clip(lower=0)),
        ):
            status = patients[column]
            rate = 1200 * deaths.groupby(status).sum() / months_at_risk.groupby(status).sum()
            rows.append(
                {"receptor": title, "period": period, **rate}
                | {"rate ratio": rate["Positive"] / rate["Negative"]}
                | {
                    "hazard ratio": _pivot_hazard_ratios(hazards).loc[
                        (*_PRIMARY_ANALYSIS, title), period
                    ]
                }
            )
    caption = "Deaths from any cause per 100 patient-years, beside the unadjusted hazard ratio."
    out.table("death_rates", pd.DataFrame(rows), caption, data=data, digits=2)


def show_limits(
    out: Output, patients: pd.DataFrame, covariates: Sequence[str], data: Source
) -> None:
    """Show the limits that depend on ``covariates`` and on the columns of ``patients``."""
    if covariates:
        limits = [
            f"The adjusted models include {', '.join(covariates)}, and omit patients for whom a "
            "value is missing. Other factors may still confound the associations."
        ]
    else:
        limits = ["No model has covariates, so age may confound the associations."]
    if treatments := [name for name in covariates if name in _TREATMENTS]:
        limits.append(
            f"Treatment follows from receptor status, so adjusting for {', '.join(treatments)} "
            "removes part of the receptor's own association. It was not randomised, so the "
            "adjusted ratios are not causal effects."
        )
    else:
        limits.append("Treatment follows from receptor status, and no model adjusts for it.")
    if missing_titles := [title for column, title in RECEPTORS.items() if column not in patients]:
        limits.append(
            f"{data.data} lacks {' and '.join(missing_titles)}, so they are tested only on the "
            "paper's counts."
        )
    if "died_of_disease" in patients:
        limits.append(
            "Censoring other deaths estimates the cause-specific hazard. One minus a "
            "disease-specific curve overstates the risk of dying of the cancer, since those deaths "
            "compete with it."
        )
    else:
        limits.append("The table has no cause of death, so only overall survival is analysed.")
    out.bullets(limits)


def decide(ledger: Ledger, patients: pd.DataFrame, hazards: pd.DataFrame, data: Source) -> None:
    """Record each receptor's association with survival, by Fisher's test.

    The tests of survival times are ours, so they are variants. No p-value is adjusted for
    multiple testing, since each claim is decided alone.
    """
    period_p_values = _compute_period_tests(hazards)["p_association"][ENDPOINTS["died"]]
    for column in patients.columns.intersection(RECEPTORS):
        counts = receptors.count_patients(patients[column], patients["died"])
        fisher_p_value = receptors.compute_fisher_p_values(counts)["fisher_two_sided"]
        variants = {"our log-rank test": _compute_log_rank_p_value(patients, column, "died")}
        for model, p_value in period_p_values.xs(RECEPTORS[column], level="receptor").items():
            variants[f"our Cox test on two periods ({model[0].lower()}{model[1:]})"] = p_value
        p_values = {"Fisher's exact test, as in the paper": fisher_p_value} | variants
        ledger.decide(
            f"association_{column}",
            fisher_p_value,
            variants=variants,
            rows=pd.DataFrame(p_values.items(), columns=["test", "p_value"]),
            data=data,
            note=f"Fisher's test ignores survival times. {_describe_survival(patients, column)}",
        )
