"""The figures and tables of a report name what they show, and their data is saved."""

import html
from dataclasses import replace
from types import SimpleNamespace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from oncobench import compare, validate
from oncobench.data.own_cohort import read_cohort
from oncobench.own import (
    cohort_sections,
    feature_sections,
    model_sections,
    overview,
    validation_sections,
    wording,
)
from oncobench.own.report_tables import make_file_stems
from oncobench.report import Output
from oncobench.run_context import RunContext, use_run_context

QUICK_OPTIONS = {"models": ["auto"], "folds": 2, "repeats": 1, "jobs": 1}


class RecordingOutput(Output):
    """Records the displayed text and each figure's labels, without drawing."""

    def __init__(self, cohort):
        self.text, self.labels = "", {}
        super().__init__("report", "", cohort, display_hook=self.record_text)

    def record_text(self, value, metadata=None):
        self.text += html.unescape(value.data)

    def figure(self, name, figure, caption):
        self.labels[name] = " | ".join(text.get_text() for text in figure.findobj(Text))
        self.text += caption
        plt.close(figure)

    def read_table(self, name):
        return pd.read_csv(self.folder / f"tables/{name}.csv")


@pytest.fixture
def render(tmp_path):
    def render_section(section, result, *arguments):
        out = RecordingOutput(result.cohort)
        section(out, result, *arguments)
        return out

    plt.switch_backend("agg")
    with plt.rc_context(), use_run_context(RunContext(output_directory=tmp_path)):
        yield render_section


@pytest.fixture(scope="module")
def multimodal():
    """The majority class is positive. RNA has a batch effect, an outlier and absent samples."""
    rng = np.random.default_rng(0)
    ids = pd.Index([f"S{index:03}x" for index in range(120)])
    is_responder, plates = rng.random(120) < 0.65, rng.integers(0, 3, 120)
    rna = pd.DataFrame(rng.normal(8, 1, (120, 60)), ids).add_prefix("GENE")
    rna.iloc[:, :5] += 2 * is_responder[:, None]
    rna["GENE5"] -= 2 * is_responder
    rna += rng.normal(size=(3, 60))[plates]
    rna.iloc[7] += rng.normal(0, 4, 60)
    protein = pd.DataFrame(rng.normal(size=(120, 30)), ids).add_prefix("P")
    labels = pd.DataFrame({"response": np.where(is_responder, "R", "NR")}, ids)
    labels["plate"] = [f"plate {plate}" for plate in plates]
    matrices = {"rna": rna[:90], "protein": protein}
    options = {"target": "response", "positive": "R", "batch": "plate"}
    return compare(matrices, labels, **options, **QUICK_OPTIONS)


def test_curves_follow_the_positive_class(multimodal, render):
    out = render(model_sections.show_best_model, multimodal)
    for name in ("roc", "precision_recall", "calibration"):
        assert "for R |" in out.labels[name]
        assert "NR" not in out.labels[name]
        assert set(out.read_table(name)["class"]) == {"R"}
    assert "probability of R" in out.labels["decision_curve"]
    roc, predictions = out.read_table("roc"), multimodal.predictions.query("model == 'auto'")
    area = np.trapezoid(roc["true_positive_rate"], roc["false_positive_rate"])
    assert area == pytest.approx(roc_auc_score(predictions["label"] == "R", predictions["p_R"]))


def test_validation_curves_follow_the_positive_one_of_three_classes(expression, render):
    model = compare(*expression(), positive="Her2", **QUICK_OPTIONS).model
    result = validate(model, *expression(seed=1))
    out = render(validation_sections.show_evidence, result, 0.9, None)
    assert "ROC for Her2" in out.labels["roc"]
    assert set(out.read_table("calibration")["class"]) == {"Her2"}
    assert "hazard" not in render(validation_sections.show_limits, result).text


def test_overview_finds_the_batch_effect_and_the_outlier_in_their_matrix(multimodal, render):
    out = render(cohort_sections.show_overview, multimodal)
    explained = out.read_table("pca_explained").set_index(["matrix", "variable"])[["pc1", "pc2"]]
    assert explained.loc["rna", "plate"].min() > 0.8
    assert explained.drop(("rna", "plate")).max(axis=None) < 0.15
    assert list(out.labels) == ["pca", "pca_protein"]
    assert f"explains {explained['pc1']['rna', 'plate']:.0%} of PC1" in out.labels["pca"]
    assert "plate 2" in out.labels["pca"]
    assert out.read_table("pca")["matrix"].value_counts().to_dict() == {"rna": 90, "protein": 120}
    outliers = out.read_table("outliers")
    assert outliers[["sample", "matrix"]].to_numpy().tolist() == [["S007x", "rna"]]


def test_outlier_does_not_hide_batch_effect_from_principal_components():
    samples = [f"S{index:02}x" for index in range(36)]
    X = pd.DataFrame(np.random.default_rng(0).normal(8, 1, (36, 60)), samples).add_prefix("GENE")
    batch = pd.Series(np.arange(36) % 2, samples)
    X.iloc[:, :10] += 3 * batch.to_numpy()[:, None]
    X.iloc[0, :30] += 60
    cohort = read_cohort(X, ["a", "a", "b"] * 12, values=["as-is"]).cohort
    (matrix,) = overview.iter_matrix_overviews(SimpleNamespace(cohort=cohort))
    assert matrix.samples.query("is_outlier").index.tolist() == ["S00x"]
    assert matrix.compute_explained_fractions(batch)["pc1"] > 0.8


def test_patterns_expose_the_score_without_the_informative_matrix(multimodal, render):
    predictions = multimodal.predictions.query("model == 'auto' and sample >= 'S090'")
    expected = balanced_accuracy_score(predictions["label"], predictions["predicted"])
    out = render(model_sections.show_breakdowns, multimodal)
    table = out.read_table("modality_patterns").set_index("missing")
    assert table["samples"].to_dict() == {"nothing": 90, "rna": 30}
    assert table["score"]["rna"] == pytest.approx(expected)
    assert table["score"]["nothing"] > multimodal.score.value > expected
    assert f"In the 30 that lack only rna, it is {expected:.2f}" in " ".join(
        wording.answer(multimodal)
    )


@pytest.mark.parametrize("task", ["survival", "continuous"])
def test_patterns_with_few_patients_have_no_score(task, make_study):
    study = make_study(task, 80)
    matrices = {"rna": study.X.iloc[:60, :15], "protein": study.X.iloc[3:, 15:]}
    result = compare(matrices, study.labels, **study.options, **QUICK_OPTIONS)
    scores = result.modality_patterns.set_index("missing")["score"]
    assert scores.isna().to_dict() == {"nothing": False, "rna": False, "protein": True}


@pytest.mark.parametrize("has_importance", [True, False])
def test_every_feature_is_ranked_and_signed(multimodal, render, has_importance):
    result = replace(multimodal, importance=multimodal.importance if has_importance else None)
    assert (result.importance is not None) == has_importance
    out = render(feature_sections.show_ranked_features, result)
    table = out.read_table("top_features")
    assert sorted(table["feature"]) == sorted(result.cohort.X.columns)
    assert ("importance" in table) == has_importance
    ranked = pd.read_csv(out.folder / "tables/ranked_rna_r.rnk", sep="\t", header=None, index_col=0)
    assert len(ranked) == 60
    assert ranked[1].is_monotonic_decreasing
    assert set(ranked.index[:5]) == {f"GENE{index}" for index in range(5)}
    assert ranked.index[-1] == "GENE5"


def test_checklist_is_saved_and_not_displayed(multimodal, render):
    out = render(model_sections.show_methods, multimodal)
    assert set(out.read_table("checklist")["guideline"]) == {"TRIPOD+AI", "DOME"}
    assert "fairness" not in out.text


@pytest.mark.parametrize(("column", "unit"), [("months", "months"), ("time", "units of 'time'")])
def test_survival_figures_state_unit_and_horizon(make_study, render, column, unit):
    study = make_study("survival", 80)
    labels = study.labels.rename(columns={"months": column})
    result = compare(study.X, labels, time=[column], event="dead", **QUICK_OPTIONS)
    out = render(model_sections.show_best_model, result)
    assert f"Time ({unit})" in out.labels["risk_groups"]
    assert f"Time ({unit})" in out.labels["auc_over_time"]
    horizon = f"{result.test.horizon:.4g} {unit}"
    assert horizon in out.labels["calibration"]
    assert f"The horizon is {horizon}." in out.text
    curves = out.read_table("risk_groups").groupby("group")
    assert curves["at_risk"].first()["high risk"] == result.high_risk.sum()
    assert curves["survival"].is_monotonic_decreasing.all()
    assert out.read_table("calibration")["samples"].sum() == 80
    assert len(out.read_table("auc_over_time")) > 5


def test_validation_labels_time_in_the_unit_that_it_converted_to(make_study, render):
    model = make_study("survival", 80).compare(**QUICK_OPTIONS).model
    study = make_study("survival", 80, seed=1)
    study.labels["days"] = study.labels.pop("months") * 30.44
    result = study.validate(model, time=["days"])
    out = render(validation_sections.show_evidence, result, 0.9, None)
    assert "Time (months)" in out.labels["risk_groups"]
    assert out.read_table("risk_groups")["time"].max() < 101


def test_file_stems_are_distinct_and_contain_no_path():
    stems = make_file_stems(["ER+", "er-", "../a/b", "腎"])
    assert stems == ["er", "er-2", "a_b", "unnamed"]
