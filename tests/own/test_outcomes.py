"""Time to an event and continuous outcomes, from files to predictions."""

import numpy as np
import pandas as pd
import pytest

from oncobench import compare, load_model, validate
from oncobench.data.own_cohort import read_cohort
from oncobench.errors import UserError
from oncobench.models.auto.numeric import AutoCox
from oncobench.own import manuscript, wording
from oncobench.stats.survival import make_survival_target

SURVIVAL = {"time": ["os_months"], "event": "os_status"}


def simulate_patients(count=160, effect=1.0, seed=0):
    """Age and the first five genes each carry half of the risk."""
    rng, ids = np.random.default_rng(seed), [f"P{seed}x{i:03}" for i in range(count)]
    latent_risk, age = rng.normal(size=count), rng.normal(60, 10, count).round()
    X = np.linspace(4, 12, 40) + rng.normal(size=(count, 40))
    X[:, :5] += effect * latent_risk[:, None]
    death = rng.exponential(50 * np.exp(-latent_risk - (age - 60) / 10))
    censoring_time = rng.uniform(10, 150, count)
    table = {
        "os_months": np.minimum(death, censoring_time).round(1),
        "os_status": (death < censoring_time) * 1,
    }
    table |= {"age": age, "purity": (latent_risk + rng.normal(size=count) / 2).round(3)}
    frames = pd.DataFrame(X.round(3), ids).add_prefix("GENE"), pd.DataFrame(table, ids)
    return [frame.rename_axis("sample") for frame in frames]


@pytest.mark.parametrize(
    ("censored", "event"),
    [("0:LIVING", "1:DECEASED"), ("Alive", "Dead"), ("FALSE", "TRUE"), ("no", "Yes"), ("0", "1.0")],
)
def test_read_cohort_parses_common_event_codings(censored, event):
    X, table = simulate_patients()
    expected = make_survival_target(table["os_status"] == 1, table["os_months"])
    table["os_status"] = np.where(table["os_status"], event, censored)
    reading = read_cohort(X, table, **SURVIVAL)
    assert reading.cohort.targets["event"].tolist() == expected["event"].tolist()
    assert reading.cohort.targets["time"] == pytest.approx(expected["time"])
    assert f"the event is {event}; censored is {censored}." in " ".join(reading.notes)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.assign(os_months=t["os_months"] - 5), "negative time"),
        (lambda t: t.assign(os_status=0), "no patients with the event"),
        (lambda t: t.assign(os_status=(np.arange(len(t)) < 4) * 1), "at least 10"),
        (lambda t: t.assign(os_status=t["os_status"] + 1), "not clear which value"),
        (lambda t: t.assign(os_months="soon"), "a number is expected"),
    ],
)
def test_read_cohort_rejects_unusable_follow_up(change, message):
    X, table = simulate_patients()
    with pytest.raises(UserError, match=message):
        read_cohort(X, change(table), **SURVIVAL)


def test_censoring_column_requires_stated_event_value():
    X, table = simulate_patients()
    table["censored"] = 1 - table.pop("os_status")
    with pytest.raises(UserError, match="not clear which value"):
        read_cohort(X, table, time=["os_months"], event="censored")
    cohort = read_cohort(X, table, time=["os_months"], event="censored=0").cohort
    assert cohort.task.find_censored(cohort.y).equals(table["censored"] == 1)


@pytest.mark.parametrize("names", [("os_months", "os_status"), ("months", "died")])
def test_read_cohort_rejects_status_as_class_beside_follow_up(names):
    X, table = simulate_patients()
    table.columns = [*names, "age", "purity"]
    with pytest.raises(UserError, match=f"--time {names[0]} --event {names[1]}"):
        read_cohort(X, table, target=names[1])
    assert len(read_cohort(X, table, target=names[1], task="classes").cohort.classes) == 2


def test_other_outcomes_are_excluded_from_features():
    X, table = simulate_patients()
    both = X.join(table[["os_months", "os_status"]]).assign(pfs_months=table["os_months"] * 0.8)
    assert read_cohort(both, **SURVIVAL).cohort.X.columns.equals(X.columns)


def test_survival_model_is_compared_saved_and_validated(tmp_path):
    result = compare(*simulate_patients(), covariates=["age"], **SURVIVAL)
    assert result.beats_chance
    assert set(result.leaderboard["status"]) == {"ok"}
    assert "Omics adds to the clinical variables (age)" in wording.answer(result)[-1]
    assert "the time to 'os_status'" in manuscript.methods(result)
    result.model.save(tmp_path)
    X, table = simulate_patients(300, seed=1)
    predictions = load_model(tmp_path).predict([X[:200], table[["age"]]], times=[12, 60])
    assert list(predictions) == ["sample", "risk", "risk_group", "survival_12", "survival_60"]
    assert len(predictions) == 200
    assert (predictions["survival_12"] > predictions["survival_60"]).all()
    assert predictions["risk"].corr(predictions["survival_60"], method="spearman") < -0.99
    validation = validate(tmp_path, X, table, **SURVIVAL)
    assert result.score.low < validation.score.value < result.score.high
    with pytest.raises(UserError, match="the longest follow-up"):
        result.model.predict(X, times=[1000])


def test_survival_always_has_clinical_baseline():
    result = compare(*simulate_patients(effect=0), models=["auto"], **SURVIVAL)
    assert result.leaderboard.set_index("model").loc["clinical", "c_index"] > 0.65
    assert not result.beats_chance
    assert "was not shown to do better than" in wording.answer(result)[-1]


def test_noise_omics_adds_no_value_and_small_loss():
    result = compare(*simulate_patients(effect=0), covariates=["age"], models=["auto"], **SURVIVAL)
    gain = result.added_value.set_index("model").loc["combined", "gain_over_clinical"]
    assert gain.low < 0
    assert gain.value > -0.03


def test_auto_cox_handles_missing_modality():
    X, table = simulate_patients()
    X[::3] = np.nan
    inputs = np.c_[table["age"], X]
    y = make_survival_target(table["os_status"] == 1, table["os_months"])
    risk = AutoCox().fit(inputs, y, blocks={"clinical": 1, "rna": 40}).predict(inputs)
    assert np.corrcoef(risk[::3], table["age"][::3])[0, 1] > 0.999
    assert np.corrcoef(risk[1::3], table["purity"][1::3])[0, 1] > 0.3


@pytest.mark.parametrize("effect", [0, 1])
def test_continuous_outcome_is_compared_and_validated(effect):
    result = compare(*simulate_patients(effect=effect), target="purity", task="continuous")
    assert set(result.leaderboard["status"]) == {"ok"}
    assert result.beats_chance == bool(effect)
    if effect:
        validation = validate(result.model, *simulate_patients(400, seed=1), target="purity")
        assert result.score.low < validation.score.value < result.score.high
