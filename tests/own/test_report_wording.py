"""A conclusion and its methods paragraph say only what ran, and offer only what was shown."""

import errno
import re
from dataclasses import replace

import numpy as np
import pytest

from oncobench import compare
from oncobench.diagnostics import Diagnostic, Severity
from oncobench.errors import UserError
from oncobench.own import manuscript, result_tables, results_directory, wording
from oncobench.stats.class_predictions import ClassPredictions
from oncobench.stats.cross_validation import estimate_cv_score

TASKS = ["classes", "survival", "continuous"]
QUICK_OPTIONS = {"folds": 2, "repeats": 1, "jobs": 1}


@pytest.mark.parametrize("task", TASKS)
def test_panel_is_not_offered_for_noise(task, make_study, tmp_path):
    study = make_study(task, 60, effect=0)
    result = study.compare(panel=4, out=tmp_path, no_report=True, **QUICK_OPTIONS)
    assert result.panel.empty
    assert not result.offers_coefficients
    assert not (tmp_path / "panel.csv").exists()
    assert "No panel is offered: no model was shown" in " ".join(wording.answer(result))
    assert "learning" not in " ".join(manuscript.checklist(result)["answer"])


def test_panel_is_not_offered_for_a_signal_in_the_covariates_alone(make_study):
    risk = np.random.default_rng(5).normal(size=80)
    study = make_study("continuous", 80, risk=risk, effect=0)
    study.labels["age"] = (60 + 10 * risk + np.random.default_rng(6).normal(0, 6, 80)).round(1)
    result = study.compare(panel=4, covariates=["age"], **QUICK_OPTIONS)
    (panel_run,) = result.results.where(model="auto")
    result = replace(result, winner=panel_run)
    assert result.has_signal
    assert result.has_panel
    features = ["clinical:age", *panel_run.cohort.X.columns[-4:]]
    assert result_tables.tabulate_panel(result, features).empty
    assert "only the clinical variables were shown" in " ".join(wording.answer(result))
    # The steps of the panel's model are not attributed to the clinical model.
    methods = manuscript.methods(result)
    assert "For Auto, a panel of 4 features was chosen" in methods
    assert "For Clinical regression, features were standardised" in methods


def test_methods_omit_the_steps_of_a_model_without_a_score(make_study):
    study = make_study("classes", 60)  # Complement NB does not apply to its negative values.
    methods = manuscript.methods(study.compare(models=["gnb", "cnb"], **QUICK_OPTIONS))
    assert "We evaluated Gaussian NB by stratified 2-fold" in methods
    assert "No score was obtained for Complement NB." in methods
    assert not re.search("standardis|missing|panel|resampl|Auto|Holm|ounts|clinical", methods)
    assert "Bonferroni" in methods


def test_methods_describe_sites_and_withhold_an_unquotable_score(make_study):
    study = make_study("classes", 60)
    study.labels["hospital"] = np.resize(["A", "B", "C"], 60)
    result = study.compare(models=["gnb"], site="hospital", jobs=1)
    methods = manuscript.methods(result)
    assert "leave-one-site-out cross-validation over 3 sites" in methods
    assert "Bonferroni" not in methods
    assert f"{result.score.value:.3f}" in methods
    withheld = replace(result, diagnostics=[Diagnostic("batch.control", Severity.WITHHOLD, "")])
    assert f"{result.score.value:.3f}" not in manuscript.methods(withheld)


def test_added_value_names_both_models_and_their_scores(make_study):
    study = make_study("survival", 80)
    study.labels["age"] = np.random.default_rng(0).normal(60, 10, 80).round(1)
    result = study.compare(covariates=["age"], **QUICK_OPTIONS)
    scores = result.added_value.set_index("model")["score"].map(float)
    expected = (
        f"{scores['clinical']:.3f} for the clinical model and {scores['combined']:.3f} for Auto on "
        f"both together, a gain of {scores['combined'] - scores['clinical']:+.3f}"
    )
    assert expected in wording.answer(result)[-1]
    assert result.roles.set_index("column")["role"]["age"] == "covariate"
    assert not [note for note in wording.read_and_dropped(result) if re.search(r"\bage\b", note)]


@pytest.mark.parametrize(
    ("metric", "training_score", "verdict", "sign"),
    [
        ("r2", [-0.5, -0.55, -0.45], "is significantly better", "+"),
        ("r2", [0.99, 0.98, 1], "is significantly worse", "-"),
        ("rmse", [30, 29, 31], "is significantly better", "-"),
    ],
)
def test_validation_names_its_model_and_the_direction_of_change(
    panel_validation, metric, training_score, verdict, sign
):
    criterion = replace(panel_validation.criterion, metric=metric)
    result = replace(
        panel_validation,
        model=replace(panel_validation.model, metric=metric, score=training_score),
        criterion=criterion,
        score=criterion.estimate(panel_validation.test),
    )
    text = " ".join(result.answer())
    assert re.search(rf"{verdict} than .* the change is \{sign}", text)
    assert "The model is Ridge regression, which predicts 'y' from a panel of 4 features" in text
    assert all(name in text for name in result.model.features)


@pytest.fixture(scope="module")
def panel_validation(make_study):
    model = make_study("continuous", 60).compare(models=["lr"], panel=4, **QUICK_OPTIONS).model
    return make_study("continuous", 60, seed=1).validate(model)


def test_f1_interval_of_a_small_class_agrees_with_recall_and_precision():
    label = np.repeat([0, 1], [16, 3])
    ids = np.arange(len(label))
    test = ClassPredictions(["common", "rare"], ids, ids, ids * 0, label, label, np.eye(2)[label])
    recall, f1 = (estimate_cv_score(test, metric, positive="rare") for metric in ("recall", "f1"))
    assert 0.4 < recall.low < 0.5
    assert f1.low == pytest.approx(recall.low)


def test_full_disk_error_names_the_output_directory(panel_validation, tmp_path, monkeypatch):
    def fail_writing(table, path):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(results_directory, "write_csv", fail_writing)
    directory = tmp_path / "results"
    with (
        pytest.raises(UserError, match=re.escape(f"{directory}: No space left")),
        results_directory.stage_validation(directory, include_report=False) as write_result,
    ):
        write_result(panel_validation)
    assert not directory.exists()


def test_mistyped_column_gives_only_one_message(make_study, tmp_path, capsys):
    study = make_study("classes", 20)
    with pytest.raises(UserError, match="yy"):
        compare(study.X, study.labels, target="yy", out=tmp_path / "results")
    assert capsys.readouterr() == ("", "")
