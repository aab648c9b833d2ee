"""The verdicts of notebooks 06 and 07, on simulated data with a planted effect."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
import yaml
from statsmodels.duration.survfunc import survdiff

from oncobench import Results
from oncobench.data import Cohort, Source
from oncobench.data.metabric import RECEPTORS
from oncobench.errors import UserError
from oncobench.evaluation.fit_result import FitResult
from oncobench.evaluation.folds import Fold
from oncobench.evaluation.results import Run
from oncobench.evaluation.votes import VOTE
from oncobench.models.registry import Model
from oncobench.papers.banupriya import hazards, hybrid_verdicts, replication, survival
from oncobench.papers.banupriya.parameters import validate_hybrid_parameters
from oncobench.papers.banupriya.scores import CLASSIFIERS, read_reported_scores
from oncobench.paths import PARAMS
from oncobench.report import Ledger, Output
from oncobench.report.claims import read_claims, rounds_to

OWN_DATA = Source(substitute=False)
CLAIMS = read_claims(PARAMS / "claims/07_hybrid_omniseq.yaml")
PAPER_PARAMETERS = {"variance": 0.75, "inputs[-1]": "both"}
PATIENT_COUNT = 200


def compute_ledger(notebook, decide, *evidence, parameters=PAPER_PARAMETERS):
    ledger = Ledger(Output(notebook, "smoke", Source()), parameters=parameters)
    ledger.claims = {
        name: claim for name, claim in ledger.claims.items() if claim.needs and name != "patients"
    }
    decide(ledger, *evidence)
    return ledger.build_table().set_index("id")


def simulate_patients(early_ratio, late_ratio, follow_up_months=260):
    """Give positive patients these hazard ratios before and after five years."""
    negative_months = -np.log((np.arange(600) + 0.5) / 600) * 150
    excess_hazard = negative_months - 60 * early_ratio
    positive_months = np.where(
        excess_hazard < 0, negative_months / early_ratio, 60 + excess_hazard / late_ratio
    )
    months = np.r_[negative_months, positive_months]
    patients = pd.DataFrame({"months": months.clip(0, follow_up_months)})
    patients["died"] = 1 * (months < follow_up_months)
    return patients.assign(
        **dict.fromkeys(["er", "her2"], np.repeat(["Negative", "Positive"], 600))
    )


def decide_association(patients):
    periods = {hazards.EARLY_PERIOD: (0, 60), hazards.LATE_PERIOD: (60, np.inf)}
    ratios = pd.DataFrame(
        {"endpoint": "Overall survival", "model": "Unadjusted", "period": name}
        | survival.fit_cox_model(survival.select_period(patients, "died", *limits), "er", "died")
        for name, limits in periods.items()
    ).merge(pd.Series(["ER", "HER2"], name="receptor"), "cross")
    table = compute_ledger("06_receptor_statistics", hazards.decide, patients, ratios, OWN_DATA)
    return table.loc["association_er"]


@pytest.mark.parametrize(("ratio", "expected"), [(2, "reproduced"), (1, "not_reproduced")])
def test_association_verdict_follows_constant_hazard_ratio(ratio, expected):
    row = decide_association(simulate_patients(ratio, ratio))
    assert (row["verdict"], row["robustness"]) == (expected, "robust")
    assert "cross" not in row["note"]


def test_crossing_curves_make_association_sensitive_and_p_values_are_unadjusted():
    patients = simulate_patients(0.4, 1.3)
    row = decide_association(patients)
    assert (row["verdict"], row["robustness"]) == ("not_reproduced", "sensitive")
    assert "The curves then cross" in row["note"]
    _, p_value = survdiff(patients["months"], patients["died"], patients["er"].to_numpy(str))
    assert 0.001 < p_value < 0.5  # Holm's correction for two receptors would double it.
    assert f"{p_value:.4f}" in row["robustness_note"]


@pytest.mark.parametrize("covariates", [["age", "age"], ["constant"]])
def test_cox_model_rejects_collinear_covariates(covariates):
    patients = simulate_patients(1, 1).assign(age=np.arange(1200) % 50, constant=1)
    with pytest.raises(UserError, match=r"covariates is \["):
        survival.fit_cox_model(patients, "er", "died", covariates)


@pytest.mark.parametrize(
    ("covariates", "expected"),
    [
        ([], ["No model has covariates", "no model adjusts for it"]),
        (["age"], ["models include age,", "no model adjusts for it"]),
        (["age", "chemotherapy"], ["include age, chemotherapy,", "adjusting for chemotherapy "]),
    ],
)
def test_limits_follow_covariates(covariates, expected):
    displayed = []
    out = Output("06_receptor_statistics", "smoke", OWN_DATA, display_hook=displayed.append)
    hazards.show_limits(out, simulate_patients(1, 1), covariates, OWN_DATA)
    assert [text for text in expected if text not in displayed[0].data] == []


@cache
def make_cohort(target):
    ids = pd.Index([str(number) for number in range(PATIENT_COUNT)])
    y = pd.Series(np.resize(["Negative", "Positive"], PATIENT_COUNT), ids)
    X = pd.DataFrame({"x": np.zeros(PATIENT_COUNT, "f")}, ids)
    return Cohort(target, X, y, ids.to_series(), Source(configuration=target))


def make_run(target, model, accuracy, protocol="leak-free", seconds=1.0):
    """Return a run of two folds, in which each class has the recall ``accuracy``."""
    rows = np.arange(PATIENT_COUNT)
    predicted = np.where(rows // 2 < round(accuracy * PATIENT_COUNT / 2), rows % 2, 1 - rows % 2)
    tests = np.split(rows, 2)
    folds = [Fold(rows[:0], rows[:0], test) for test in tests]
    fits = {
        index: FitResult("ok", "", seconds, {}, predicted[test], np.eye(2)[predicted[test]])
        for index, test in enumerate(tests)
    }
    return Run(protocol, make_cohort(target), "none", Model(model, None), folds, fits)


def make_results(accuracy, targets=("ER",), protocol="leak-free", **model_accuracies):
    return Results(
        make_run(target, model, model_accuracies.get(model, accuracy), protocol)
        for target in targets
        for model in [*CLASSIFIERS, VOTE.name, "majority"]
    )


def make_ablations(stage, effect, variant_effect, targets=("ER",)):
    baseline = make_results(0.8, targets)
    return {
        inputs: {"nothing": make_results(0.8 + gain, targets), stage: baseline}
        for inputs, gain in {"forecast only": effect, "with components": variant_effect}.items()
    }


def decide_hybrid(decide, *evidence, **options):
    return compute_ledger("07_hybrid_omniseq", decide, *evidence, **options)


@pytest.mark.parametrize(
    ("stage", "claim"),
    [("forecast", "forecast_gain"), ("BC-VM", "bc_vm_helps"), ("BC-MSA", "bc_msa_helps")],
)
@pytest.mark.parametrize(
    ("effect", "expected"), [(0.1, ("supported", "robust")), (-0.1, ("not_supported", "sensitive"))]
)
def test_stage_verdict_follows_first_inputs(stage, claim, effect, expected):
    table = decide_hybrid(hybrid_verdicts.decide_stages, make_ablations(stage, effect, 0.1))
    assert tuple(table.loc[claim, ["verdict", "robustness"]]) == expected
    assert table.loc[claim, "leak_free"] == pytest.approx(effect)


def test_forecast_gain_averages_receptors_and_fails_if_printed_gain_is_excluded():
    ablations = make_ablations("forecast", 0, 0, ["ER", "HER2"])
    ablations["forecast only"]["nothing"] = make_results(0.81) + make_results(0.8, ["HER2"])
    table = decide_hybrid(hybrid_verdicts.decide_stages, ablations)
    row = table.loc["forecast_gain"]
    assert row["leak_free"] == pytest.approx(0.005)
    assert row["low"] <= 0 < row["high"]
    assert (row["verdict"], row["includes_published"]) == ("not_supported", False)
    assert table.loc["forecast_er", "leak_free"] == pytest.approx(0.01)
    assert table.loc["forecast_er_ihc", "verdict"] == "not_tested"


def test_stage_that_changes_no_prediction_is_not_tested():
    table = decide_hybrid(hybrid_verdicts.decide_stages, make_ablations("BC-VM", 0, 0))
    assert table.loc["bc_vm_helps", "verdict"] == "not_tested"


@pytest.mark.parametrize("change", [{"variance": 0.99}, {"inputs[-1]": "clinical"}])
def test_claim_is_not_tested_with_another_setting(change):
    ablations = make_ablations("forecast", 0.1, 0.1)
    parameters = PAPER_PARAMETERS | change
    table = decide_hybrid(hybrid_verdicts.decide_stages, ablations, parameters=parameters)
    assert set(table["verdict"]) == {"not_tested"}


@pytest.mark.parametrize(
    ("accuracies", "supported"),
    [
        (
            {"lr": 0.95, "rf": 0.75},
            {"lr_and_rf_lead", "lr_leads", "lr_and_rf_beat_vote", "informative_er"},
        ),
        ({"lr": 0.6, "rf": 0.9}, {"rf_leads"}),
    ],
)
def test_classifier_verdicts_follow_each_named_member(accuracies, supported):
    ablations = {"forecast only": {"nothing": make_results(0.8, **accuracies)}}
    verdicts = decide_hybrid(hybrid_verdicts.decide_classifiers, ablations)["verdict"]
    tested = verdicts[verdicts != "not_tested"]
    assert len(tested) == 5
    assert set(tested.index[tested == "supported"]) == supported
    assert set(tested.drop(supported)) == {"not_supported"}


@pytest.mark.parametrize(("seconds", "expected"), [(0.5, "supported"), (1.5, "not_supported")])
def test_run_time_verdict_follows_effect(seconds, expected):
    results = Results(
        make_run("ER", model, 0.8, seconds=seconds if model == "lr" else 1) for model in CLASSIFIERS
    )
    table = decide_hybrid(hybrid_verdicts.decide_run_times, results)
    assert table.loc["lr_fastest", "verdict"] == expected


@pytest.mark.parametrize(
    ("accuracy", "variant_accuracy", "expected"),
    [(0.9, 0.5, "supported"), (0.5, 0.9, "not_supported")],
)
def test_printed_scores_are_decided_as_published_on_first_inputs(
    accuracy, variant_accuracy, expected
):
    comparison = replication.compare_with_reported(
        {
            (inputs, variant): make_results(score, protocol="as published")
            for inputs, score in {"z first": accuracy, "a second": variant_accuracy}.items()
            for variant in ("hybrid", "no forecast")
        }
    )
    table = decide_hybrid(replication.decide, comparison, OWN_DATA)
    rows = table.loc[["printed_scores", "accuracy_lr_er", "auc_rf_er", "table10"]]
    assert set(rows["verdict"]) == set(rows["verdict_as_published"]) == {expected}
    assert set(rows["robustness"]) == {"sensitive"}
    assert rows["leak_free"].isna().all()
    assert " of 37 with z first; " in table.loc["printed_scores", "note"]


@pytest.mark.parametrize(
    ("hybrid", "baseline", "expected"),
    [
        (0.92, 1.0, ["on its baseline", "5 of 5", "+0.112"]),
        (0.5, 0.89, ["on its hybrid", "0 of 5"]),
    ],
)
def test_table10_note_names_side_that_disagrees(hybrid, baseline, expected):
    comparison = replication.compare_with_reported(
        {("all", "hybrid"): make_results(hybrid), ("all", "no forecast"): make_results(baseline)}
    )
    note = decide_hybrid(replication.decide, comparison, OWN_DATA).loc["table10", "note"]
    assert [text for text in expected if text not in note] == []


def test_published_effects_follow_from_printed_tables():
    accuracy = read_reported_scores().query("metric == 'accuracy'")
    accuracy = accuracy.pivot(index=["variant", "model"], columns="target", values="printed")
    hybrid = accuracy.loc["hybrid"]
    gains = (hybrid - accuracy.loc["no forecast"]).mean()
    leads = hybrid.mean(axis=1) - hybrid.drop(["lr", "rf"]).mean(axis=None)
    expected = {f"forecast_{code}": gains[title] for code, title in RECEPTORS.items()}
    expected |= {"forecast_gain": gains.mean(), "lr_and_rf_lead": leads[["lr", "rf"]].mean()}
    expected |= {"lr_leads": leads["lr"], "rf_leads": leads["rf"]}
    assert [
        name for name, value in expected.items() if not rounds_to(value, CLAIMS[name].published)
    ] == []


def test_each_central_claim_has_conclusions():
    paper = yaml.safe_load((PARAMS / "claims/papers/banupriya.yaml").read_bytes())
    assert set(paper["conclusions"]) == {name for name, claim in CLAIMS.items() if claim.central}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("targets", []), ("inputs", []), ("folds", 1), ("forecast_folds", 1)],
        *[("variance", 1.0), ("patients", 10), ("patients", 2000)],
    ],
)
def test_parameter_out_of_range_is_named(name, value):
    values = yaml.safe_load((PARAMS / "starter/07_hybrid_omniseq.yaml").read_bytes())
    validate_hybrid_parameters(values, patient_count=1904)
    with pytest.raises(UserError, match=f"^{name} is"):
        validate_hybrid_parameters(values | {name: value}, patient_count=1904)
