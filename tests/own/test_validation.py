"""``validate`` reads new files as the training files were read, and checks them alike."""

import json
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

from oncobench import load_model, validate
from oncobench.errors import UserError
from oncobench.own import wording
from oncobench.tasks.registry import TASKS


@pytest.fixture(scope="module")
def get_model(make_study):
    return cache(lambda task, **options: make_study(task).compare(**options).model)


def list_codes(result):
    return [finding.code for finding in result.findings]


@pytest.mark.parametrize(
    ("prepare", "change", "options"),
    [
        (None, lambda X: X.round(1), {}),
        (None, lambda X: X.drop(columns="G0"), {}),
        (lambda X: (X > 1) * 1, lambda X: X, {}),
        (None, lambda X: X.round(2), {"panel": 7}),
    ],
    ids=["rounded", "gene absent", "binary", "panel"],
)
@pytest.mark.parametrize("renamed", [False, True])
def test_training_samples_are_never_scored(make_study, prepare, change, options, renamed):
    study = make_study("classes", 60, effect=0, genes=500)
    study.X = prepare(study.X) if prepare else study.X
    model = study.compare(models=["lr"], **options).model
    study.X = change(study.X)
    if renamed:
        study.X, study.labels = (table.add_prefix("N", axis=0) for table in (study.X, study.labels))
    with pytest.raises(UserError, match=r"trained on \(60\)"):
        study.validate(model)


def test_standardised_superset_scores_only_its_new_samples(make_study, get_model):
    study, training = make_study("classes", 30, seed=1), make_study("classes")
    study.X = pd.concat([training.X, study.X]) * 3 + 7
    study.labels = pd.concat([training.labels, study.labels])
    result = study.validate(get_model("classes"), standardise=True)
    assert result.left_out == {"samples that the model was trained on": 120}
    assert result.test.sample_count == 30


def test_partly_recognised_training_samples_withhold_the_score(make_study):
    study = make_study("classes", 80, genes=300)
    study.X = (study.X > 1) * 1
    study.X.iloc[:20] = 0  # Nothing can identify a tumour without mutations.
    model = study.compare().model
    study.X, study.labels = (
        table.add_prefix("N", axis=0)[10:60] for table in (study.X, study.labels)
    )
    result = study.validate(model)
    assert ("overlap.partial" in list_codes(result), result.quotable) == (True, False)


@pytest.mark.parametrize(("training_count", "quotable"), [(0, True), (3, False)])
def test_high_score_is_withheld_only_if_training_samples_may_be_unrecognised(
    make_study, training_count, quotable
):
    training = make_study("classes", 80, genes=1000)
    training.X = (training.X > 0.5) * 1
    training.X.iloc[:10] = 0
    model = replace(training.compare().model, score=[0.2, 0.1, 0.3])
    assert 0.5 < model.sketch.identified_fraction < 1
    study = make_study("classes", 60, genes=1000, seed=1)
    study.X = (study.X > 0.5) * 1
    study.X.iloc[:training_count] = training.X.iloc[40 : 40 + training_count].to_numpy()
    result = study.validate(model, group="none")
    assert (list_codes(result), result.quotable) == (["overlap.score_excess"], quotable)


def test_known_gene_that_ranks_the_new_outcome_exactly_is_no_leak(make_study):
    training, new = make_study("continuous"), make_study("continuous", 30, seed=1)
    new.X["G0"] = (new.outcome - 50) / 10
    training.X = training.X.rename(columns={"G0": "KNTC2"})
    new.X = new.X.rename(columns={"G0": "NDC80"})
    result = new.validate(training.compare().model)
    assert result.quotable
    assert "marker.separates" in list_codes(result)


def test_known_gene_that_bins_the_new_outcome_is_a_leak(make_study):
    training, new = make_study("continuous"), make_study("continuous", seed=1)
    new.X["G0"] = pd.qcut(new.outcome, 4, labels=False) - 1.5
    training.X = training.X.rename(columns={"G0": "NDC80"})
    new.X = new.X.rename(columns={"G0": "NDC80"})
    result = new.validate(training.compare().model)
    assert "giveaway.in_model" in list_codes(result)
    assert not result.quotable


def test_times_are_converted_between_named_units(make_study, get_model):
    study, model = make_study("survival", seed=1), get_model("survival", metric="integrated_brier")
    expected = study.validate(model).score.value
    study.labels["os_days"] = study.labels["v17"] = study.labels["months"] * 365.25 / 12
    converted = study.validate(model, time=["os_days"])
    assert (converted.score.value, converted.findings) == (pytest.approx(expected), [])
    unnamed = study.validate(model, time=["v17"])
    assert (list_codes(unnamed), unnamed.quotable) == (["outcome.other_unit"], False)
    by_rank = study.validate(get_model("survival"), time=["v17"])
    assert (by_rank.has_same_unit, by_rank.quotable) == (False, True)


def test_renamed_classes_withhold_the_score(make_study):
    def make_three_classes(seed):
        study = make_study("classes", seed=seed)
        study.labels["y"] = study.labels["y"].mask(study.X["G9"] + study.X["G8"] > 1, "Lum A")
        return study

    model, study = make_three_classes(0).compare().model, make_three_classes(1)
    assert study.validate(model).quotable
    study.labels = study.labels.replace("Lum A", "Luminal A")
    result = study.validate(model)
    assert (list_codes(result), result.quotable) == (["outcome.renamed_classes"], False)
    assert study.validate(model, exclude_labels=["Luminal A"]).quotable


def test_missing_feature_is_judged_by_its_weight(make_study):
    def make_one_gene(seed):
        study = make_study("continuous", seed=seed, effect=0)
        study.X["KNTC2"] = (study.outcome - 50) / 10 + study.X.pop("G0") / 3
        return study

    model, study = make_one_gene(0).compare().model, make_one_gene(1)
    X, expected = study.X, study.validate(model).score.value
    study.X = X.rename(columns={"KNTC2": "NDC80"})
    assert study.validate(model).score.value == expected
    study.X = X.drop(columns=["G7", "G8", "G9"])
    assert "features.missing" not in list_codes(study.validate(model))
    study.X = X.drop(columns="KNTC2")
    result = study.validate(model)
    assert (list_codes(result), result.quotable) == (["features.missing"], False)
    with pytest.raises(UserError, match=r"weight: KNTC2"):
        model.predict(study.X)


@pytest.mark.parametrize(("name", "new_name"), [("age", "Age"), ("age>=18", "age>=18")])
@pytest.mark.parametrize("table", ["X", "labels"])
def test_covariate_is_found_in_any_table_and_spelling(make_study, name, new_name, table):
    training, study = make_study("survival", effect=0), make_study("survival", seed=1, effect=0)
    training.labels[name] = 60 + 10 * np.random.default_rng(0).normal(size=120).round(1)
    ages = 60 + 10 * np.random.default_rng(1).normal(size=120).round(1)
    model = training.compare(covariates=[name]).model
    expected = model.predict([study.X, pd.DataFrame({name: ages}, study.X.index)])["risk"]
    getattr(study, table)[new_name] = ages
    result = study.validate(model)
    assert result.test.predicted == pytest.approx(expected.to_numpy())
    assert result.score.value > 0.65


def test_saved_roles_read_the_new_files(make_study, tmp_path):
    def make_long_table(seed):
        study = make_study("survival", seed=seed)
        table = study.labels.rename(columns={"months": "v1", "dead": "v2"})
        table = table.assign(v2=2 - table["v2"], v3="OS", v4=np.arange(120) % 3)
        table["v5"] = [f"{seed}-{index // 2}" for index in range(120)]
        study.labels = pd.concat([table, table.assign(v1=table["v1"] / 2, v3="PFS")]).reset_index()
        study.options = {}
        return study

    options = {"time": "v1", "event": "v2=1", "filter": {"v3": "OS"}, "batch": "v4", "group": "v5"}
    make_long_table(0).compare(**options).model.save(tmp_path / "model")
    study = make_long_table(1)
    result = validate(
        tmp_path / "model", study.X, study.labels, out=tmp_path / "out", no_report=True
    )
    assert (
        result.score.value
        == make_study("survival", seed=1).validate(tmp_path / "model").score.value
    )
    assert result.cohort.groups.nunique() == 60
    assert result.controls["control"].tolist() == ["The batch 'v4'"]
    roles = pd.read_csv(tmp_path / "out/tables/column_roles.csv").set_index("column")["role"]
    assert roles[["v1", "v2", "v4", "v5", "G0"]].tolist() == [
        "outcome",
        "outcome",
        "batch",
        "patient_id",
        "feature",
    ]


def test_model_of_format_2_says_that_overlap_is_unchecked(format_2):
    model = load_model(format_2 / "continuous_enet")
    assert json.loads((format_2 / "continuous_enet/model.json").read_bytes())["format"] == 2
    X = pd.read_csv(format_2 / f"{model.preprocessing[0]['name']}.csv", index_col=0)
    X = pd.concat([X.add_suffix(f"x{n}", axis=0) * (1 + n / 100) for n in range(1, 16)])
    labels = pd.Series(np.random.default_rng(0).normal(size=len(X)), X.index)
    assert "overlap.unchecked" in list_codes(validate(model, X, labels, group="none"))


def make_sites(make_study, task, site_effect, patient_effect):
    """Return a study of six sites, whose risk differs, and whose genes follow either risk."""
    rng, sites = np.random.default_rng(0), np.arange(240) // 40
    site_risk, patient_risk = np.where(sites % 2, 1.5, -1.5), rng.normal(size=240) * patient_effect
    study = make_study(task, 240, 3, site_risk + patient_risk, effect=0)
    study.X.iloc[:, :5] += (site_effect * site_risk + 2 * patient_risk)[:, None]
    study.labels["hospital"] = np.array(["Leeds", "Paris", "Oslo", "Rome", "Bonn", "Graz"])[sites]
    return study


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("site", [None, "hospital"])
def test_score_that_sites_explain_is_never_offered(make_study, task, site):
    result = make_sites(make_study, task, 1, 0).compare(site=site)
    assert not (result.quotable and result.beats_chance)
    assert "The batch 'hospital'" in result.controls["control"].tolist()


@pytest.mark.parametrize("task", TASKS)
def test_score_that_holds_within_sites_is_offered(make_study, task):
    result = make_sites(make_study, task, 2, 1.2).compare(site="hospital")
    assert result.quotable and result.beats_chance
    assert result.controls.iloc[0, 1].value - result.chance > 0.15


def test_site_names_ignore_letter_case(make_study):
    study = make_sites(make_study, "classes", 1, 1)
    expected = study.compare(site="hospital").score.value
    study.labels.iloc[::3, -1] = study.labels["hospital"].iloc[::3].str.upper()
    result = study.compare(site="hospital")
    assert (len(result.sites), result.score.value) == (6, expected)


def test_follow_up_columns_are_no_batches(make_study):
    study = make_study("survival")
    days = (study.labels["months"] * 30.44).round()
    study.labels["days_on_study"] = days
    study.labels["date_last_seen"] = pd.Timestamp("2012-01-01") + pd.to_timedelta(days, "D")
    result = study.compare()
    assert (result.quotable, len(result.controls)) == (True, 0)


def test_panel_is_empty_when_the_clinical_model_wins(make_study, tmp_path):
    study = make_study("survival", effect=0)
    study.labels["age"] = 60 + 10 * np.random.default_rng(0).normal(size=120).round(1)
    result = study.compare(covariates=["age"], panel=10, out=tmp_path, no_report=True)
    assert (result.winner.model.name, len(result.panel)) == ("clinical", 0)
    assert "the saved model has none" in " ".join(wording.answer(result))
    assert load_model(tmp_path).features == ["clinical:age"]


def test_stated_event_applies_only_to_the_same_levels(make_study, get_model):
    training, study = make_study("survival"), make_study("survival", seed=1)
    expected = study.validate(get_model("survival")).score.value
    for item in (training, study):
        item.labels["status"] = 1 - item.labels.pop("dead")
    model = training.compare(event="status=0").model
    assert study.validate(model, event="status").score.value == pytest.approx(expected, abs=0.02)
    study.labels["status"] += 1
    with pytest.raises(UserError, match="not clear which value"):
        study.validate(model, event="status")


def test_saved_filter_refuses_another_endpoint(make_study):
    training, study = make_study("survival"), make_study("survival", seed=1)
    training.labels["v17"], study.labels["v17"] = "OS", "PFS"
    model = training.compare(filter={"v17": "OS"}).model
    with pytest.raises(UserError, match="no row with v17=OS"):
        study.validate(model)
    assert study.validate(model, filter={"v17": "PFS"}).test.sample_count == 120


def test_mostly_missing_features_withhold_the_score(make_study, get_model):
    study = make_study("continuous", seed=1)
    study.X.iloc[3:, :4] = np.nan
    assert "features.missing" in list_codes(study.validate(get_model("continuous")))


@pytest.mark.parametrize("seed", range(3))
def test_small_mutation_panel_is_recognised_with_lost_genes(make_study, seed):
    def make_calls(seed):
        study = make_study("classes", 80, seed, effect=0, genes=40)
        study.X = (study.X > 1) * 1
        return study

    study, independent = make_calls(seed), make_calls(seed + 10)
    model = study.compare(models=["lr"]).model
    study.X, study.labels = (table.add_prefix("N", axis=0) for table in (study.X, study.labels))
    for item in (study, independent):
        item.X = item.X.drop(columns=["G0", "G1", "G2"])
    with pytest.raises(UserError, match="trained on"):
        study.validate(model, force=True)
    assert "samples that the model was trained on" not in independent.validate(model).left_out


@pytest.mark.parametrize(
    ("training_form", "new_form"),
    [("GENE{0} ({0}7)", "GENE{0}"), ("cg{0:08}", "cg{0:08}_TC21")],
)
def test_predict_matches_features_across_suffixes(make_study, training_form, new_form):
    training, X = make_study("continuous"), make_study("continuous", seed=1).X
    training.X.columns = X.columns = [training_form.format(index + 1) for index in range(30)]
    model = training.compare().model
    renamed = X.set_axis([new_form.format(index + 1) for index in range(30)], axis=1)
    table = model.predict(renamed)
    pd.testing.assert_frame_equal(table, model.predict(X))
    assert "Matched 30 features under other names" in " ".join(table.attrs["notes"])
