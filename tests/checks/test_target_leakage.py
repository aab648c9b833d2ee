"""Target leakage is detected from the values, under uninformative column names."""

import numpy as np
import pandas as pd
import pytest

RNG = np.random.default_rng(0)
SAMPLE_COUNT = 150
UNIFORM, NOISE = RNG.random(SAMPLE_COUNT), RNG.normal(size=SAMPLE_COUNT)


def get_relapse_months(table):
    return (table["months"] * np.where(UNIFORM < 0.4, 0.2 + 2 * UNIFORM, 1)).round(2)


LEAKS = {
    "classes": {
        "copy": lambda table: table["y"].map({"a": "good", "b": "poor"}),
        "copy with errors": lambda table: (table["y"] == "a") ^ (UNIFORM < 0.02),
        "finer copy": lambda table: (table["y"] == "a") * 2 + (UNIFORM < 0.5),
        "score": lambda table: (table["y"] == "a") + 0.1 * NOISE,
        "measured in one class": lambda table: pd.Series(NOISE, table.index).where(
            table["y"] == "a"
        ),
        "row number": lambda table: np.arange(SAMPLE_COUNT) + 500,
    },
    "continuous": {
        "other unit": lambda table: table["y"] * -2.54,
        "logarithm": lambda table: np.log(table["y"]),
        "median split": lambda table: np.where(table["y"] > table["y"].median(), "high", "low"),
        "top tenth": lambda table: table["y"] > table["y"].quantile(0.9),
        "deciles": lambda table: pd.qcut(table["y"], 10, labels=False),
        "both tails": lambda table: abs(table["y"] - 50) > 10,
        "capped": lambda table: table["y"].clip(upper=table["y"].median()),
        "part of it": lambda table: table["y"] * (0.4 + 0.6 * UNIFORM),
    },
    "survival": {
        "weeks": lambda table: (table["months"] * 4.35).round(1),
        "relapse time": get_relapse_months,
        "relapse time in days": lambda table: (get_relapse_months(table) * 30.44).round(),
        "logarithm": lambda table: np.log1p(table["months"] * UNIFORM),
        "always earlier": lambda table: table["months"] * (0.1 + 0.9 * UNIFORM),
        "always later": lambda table: table["months"] + np.where(UNIFORM < 0.5, 0, 60 * UNIFORM),
        "time of death": lambda table: table["months"].where(table["dead"] == 1),
        "status": lambda table: 1 - table["dead"],
        "cause of death": lambda table: np.where(
            table["dead"], np.where(UNIFORM < 0.6, "x", "y"), "z"
        ),
        "death from cancer": lambda table: table["dead"] * (UNIFORM < 0.7),
        "alive at two years": lambda table: table["months"] > 24,
        "died within two years": lambda table: (table["months"] < 24) & (table["dead"] == 1),
    },
}


@pytest.mark.parametrize(("task", "name"), [(task, name) for task in LEAKS for name in LEAKS[task]])
def test_leakage_check_excludes_leak_in_covariates_or_matrix(make_study, task, name):
    study = make_study(task, SAMPLE_COUNT)
    genes, leak = list(study.X), LEAKS[task][name](study.labels)
    study.labels["v17"], study.labels["age"] = leak, RNG.integers(30, 90, SAMPLE_COUNT)
    loaded = study.read(covariates=["v17", "age"])
    assert list(loaded.leaking_columns) == ["clinical:v17"]
    assert loaded.cohort.blocks == {"clinical": 1, "matrix": len(genes)}
    assert loaded.roles.set_index("column").loc["v17", "role"] == "unused"
    assert not study.read(covariates=["v17"], keep=["v17"]).leaking_columns
    study.X["v17"] = study.labels.pop("v17")
    assert list(study.read().cohort.X) == genes


@pytest.mark.parametrize("name", ["weeks", "relapse time", "always earlier", "time of death"])
def test_leakage_check_excludes_leak_named_as_gene(make_study, name):
    study = make_study("survival", SAMPLE_COUNT)
    study.X["TTR"] = LEAKS["survival"][name](study.labels)
    assert list(study.read().leaking_columns) == ["TTR"]


def test_leakage_check_excludes_status_and_time_of_earlier_endpoint(make_study):
    study = make_study("survival", SAMPLE_COUNT)
    columns = {"v1": NOISE, "v2": get_relapse_months(study.labels), "v3": UNIFORM < 0.45}
    study.X = pd.DataFrame(columns | {"v4": RNG.choice(["x", "y"], SAMPLE_COUNT)}, study.X.index)
    assert list(study.read().cohort.X) == ["v1", "v4=x", "v4=y"]


@pytest.mark.parametrize("task", LEAKS)
@pytest.mark.parametrize("seed", range(8))
def test_leakage_check_keeps_strong_predictors(make_study, task, seed):
    size = [40, 80, 300, 600][seed % 4]
    risk = np.random.default_rng(seed + 100).normal(size=size)
    study = make_study(task, size, seed, risk, effect=2)
    noisy = risk + 0.5 * np.random.default_rng(seed + 200).normal(size=size)
    clinical = {"v1": 60 + 10 * noisy, "v2": np.exp(-noisy), "v3": np.digitize(noisy, [-1, 0, 1])}
    study.labels = study.labels.assign(**clinical)
    study.X = np.exp(-study.X) if seed > 3 else study.X
    assert study.read(covariates=list(clinical)).leaking_columns == {}


def test_leakage_check_excludes_status_and_time_of_later_endpoint(make_study):
    study = make_study("survival", SAMPLE_COUNT)
    has_event = study.labels["dead"] == 1
    later = study.labels["months"] + has_event * 30 * UNIFORM
    columns = {"v1": NOISE, "v2": later, "v3": np.where(has_event, UNIFORM < 0.8, UNIFORM < 0.2)}
    study.X = pd.DataFrame(columns | {"v4": NOISE > 0}, study.X.index)
    assert list(study.read().cohort.X) == ["v1", "v4"]


def test_leakage_check_excludes_age_at_last_contact(make_study):
    study, ages = make_study("survival", SAMPLE_COUNT), 60 + 10 * NOISE
    columns = {"v1": ages, "v2": ages + study.labels["months"] / 12, "v3": UNIFORM}
    study.X = pd.DataFrame(columns, study.X.index).round(1)
    assert list(study.read().cohort.X) == ["v1", "v3"]


def test_leakage_check_keeps_stage_with_event_free_level(make_study):
    study = make_study("survival", SAMPLE_COUNT)
    is_early = (study.labels["dead"] == 0) & (UNIFORM < 0.6)
    study.labels["stage"] = np.where(is_early, 1, 2 + (NOISE > 0))
    assert study.read(covariates="stage").leaking_columns == {}


def test_leakage_check_accepts_cohort_without_censoring(make_study):
    study = make_study("survival")
    study.labels["dead"] = 1
    assert (study.read().cohort.y > 0).sum() == 120
