"""Notebook 09's subsampling, its checks of the printed scores, and its verdicts."""

from functools import cache
from types import SimpleNamespace

import nbformat
import numpy as np
import pandas as pd
import pytest

from oncobench.data import Cohort, Source
from oncobench.data.variants import Variants
from oncobench.errors import UserError
from oncobench.papers.senthil_kumar import effects, score_consistency, scores, verdicts
from oncobench.papers.senthil_kumar.training_sets import limit_imbalance
from oncobench.paths import NOTEBOOKS
from oncobench.report import Ledger, Output
from oncobench.report.claims import classify_verdict
from oncobench.runner.interactive import apply_parameters
from oncobench.stats.class_predictions import ClassPredictions

OVERSAMPLERS = ["adasyn", "smote_enn", "borderline_smote"]
PAPER_PARAMETERS = {"features": 10, "dropout": [0.6, 0.7, 0.8], "imbalance": 1.6}
TEST_SETS = [scores.REAL_HOLDOUT, scores.RESPLIT_TEST, scores.OVERSAMPLED_TEST, "leak-free"]


@cache
def make_predictions(recall):
    """Return predictions of 200 variants, with the same ``recall`` for both classes."""
    index = np.arange(200)
    label = index % 2
    predicted = np.where(index // 2 < round(100 * recall), label, 1 - label)
    proba = np.eye(2)[predicted]
    return ClassPredictions(["case", "control"], index, index, 0 * index, label, predicted, proba)


def make_evaluation(all_features=0.7, unbalanced=0.7, oversampled=0.7, oversamplers=OVERSAMPLERS):
    recalls = {"all_features": all_features, "none": unbalanced}
    recalls |= dict.fromkeys(oversamplers, oversampled)
    by_model = {name: make_predictions(recall) for name, recall in recalls.items()}
    titles = {name: name for name in recalls}
    set_names = ["none", *oversamplers]
    return scores.EvaluationPredictions(dict.fromkeys(TEST_SETS, by_model), titles, set_names)


def compute_ledger(evaluation=None, tuned=None, **parameters):
    output = Output("09_germline_oversampling", "smoke", Source())
    ledger = Ledger(output, parameters=PAPER_PARAMETERS | parameters)
    if evaluation:
        verdicts.decide(ledger, evaluation, tuned or {})
        ledger.claims = {name: claim for name, claim in ledger.claims.items() if claim.needs}
    else:
        score_consistency.decide(ledger)
    return ledger.build_table().set_index("id")


@pytest.mark.parametrize(
    ("oversampled", "higher", "as_good", "lower"),
    [
        (0.85, "holds", "holds", "fails"),
        (0.55, "fails", "fails", "holds"),
        (0.7, "fails", "holds", "fails"),
    ],
)
def test_oversampling_verdicts_follow_planted_effect(oversampled, higher, as_good, lower):
    ledger = compute_ledger(make_evaluation(oversampled=oversampled))
    actual = ledger["verdict"].map(classify_verdict)
    assert set(actual.filter(regex="^hypothesis(?!_non)|^(auc|precision)_gain")) == {higher}
    assert set(actual.filter(regex="^f1_gain|noninferior")) == {as_good}
    assert set(actual.filter(like="recall_loss")) == {lower}


@pytest.mark.parametrize(("unbalanced", "expected"), [(0.85, "supported"), (0.55, "not_supported")])
def test_ten_features_verdict_is_noninferiority(unbalanced, expected):
    ledger = compute_ledger(make_evaluation(unbalanced=unbalanced))
    assert ledger["verdict"]["ten_features"] == expected


@pytest.mark.parametrize(("tuned_recall", "expected"), [(0.7, "robust"), (0.85, "sensitive")])
def test_hypothesis_is_sensitive_if_tuned_threshold_matches_gain(tuned_recall, expected):
    tuned = {"all_features": make_predictions(tuned_recall)}
    row = compute_ledger(make_evaluation(oversampled=0.85), tuned).loc["hypothesis"]
    assert (row["verdict"], row["robustness"]) == ("supported", expected)


def test_claims_are_not_tested_with_other_feature_count_or_missing_oversampler():
    evaluation = make_evaluation(oversampled=0.85, oversamplers=["adasyn"])
    actual = compute_ledger(evaluation)["verdict"]
    assert actual[["hypothesis", "hypothesis_adasyn"]].tolist() == ["not_tested", "supported"]
    assert set(compute_ledger(evaluation, features=3)["verdict"]) == {"not_tested"}


def test_contributions_separate_selection_from_oversampling():
    evaluation = make_evaluation(all_features=0.6, unbalanced=0.75, oversampled=0.8)
    runs = [SimpleNamespace(resampler="adasyn", failure=None, test=make_predictions(0.62))]
    actual = effects.estimate_contributions(evaluation, runs, "balanced_accuracy")
    assert {step: change.value for step, change in actual.items()} == pytest.approx(
        {
            "Both together": 0.2,
            "Feature selection alone": 0.15,
            "Oversampling added to feature selection": 0.05,
            "Oversampling alone": 0.02,
            "Feature selection added to oversampling": 0.18,
        }
    )


PRINTED_CLAIMS = ["printed_test_sets", "printed_real_test_rows", "printed_oversampling_gain"]


def test_printed_scores_fit_no_stated_test_set():
    assert set(compute_ledger()["verdict"][PRINTED_CLAIMS]) == {"not_reproduced"}


def test_scores_of_real_holdout_reproduce_printed_claims(monkeypatch):
    def compute_scores(fn, fp):
        tp = 364 - fn  # The real 30% has 364 cases in 591 rows.
        values = (591 - fn - fp) / 591, tp / (tp + fp), tp / 364
        return *(round(value, 4) for value in values), "0.99"

    planted = {name: compute_scores(5, 2) for name in ("ADASYN", "SMOTE-ENN", "Borderline-SMOTE")}
    planted["Unbalanced"] = compute_scores(3, 19)
    monkeypatch.setattr(score_consistency, "_FIG7_SCORES", planted)
    assert set(compute_ledger()["verdict"][PRINTED_CLAIMS]) == {"reproduced"}


def make_variants(case_count, control_count):
    y = pd.Series(["case"] * case_count + ["control"] * control_count).rename(str)
    cohort = Cohort("variants", pd.DataFrame({"x": 0.0}, y.index), y, y.index.to_series())
    return Variants(cohort, pd.DataFrame(), pd.Series(), y.to_frame("label"))


@pytest.mark.parametrize(
    ("counts", "expected"), [((50, 350), [50, 80]), ((350, 50), [80, 50]), ((50, 60), [50, 60])]
)
def test_limit_imbalance_subsamples_larger_class(counts, expected):
    variants = limit_imbalance(make_variants(*counts), 1.6)
    assert variants.cohort.y.value_counts().sort_index().tolist() == expected
    assert variants.loci.index.equals(variants.cohort.y.index)
    assert sum(variants.cohort.dropped.values()) == sum(counts) - sum(expected)


def test_limit_imbalance_is_seeded():
    first, repeated, other = (
        limit_imbalance(make_variants(50, 350), 1.6, seed).cohort.y.index for seed in (0, 0, 1)
    )
    assert first.equals(repeated)
    assert not first.equals(other)


def test_limit_imbalance_rejects_ratio_below_one():
    with pytest.raises(UserError, match=r"imbalance is 0\.5"):
        limit_imbalance(make_variants(50, 60), 0.5)


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ('resamplers = ["smot"]', "resampler.*smot"),
        ("hidden = [32, 16]", "hidden has 2 layers, and dropout has 3"),
        ("dropout = [0.5, 0.5, 1.0]", "dropout is"),
        ("features = 0", "features is 0"),
    ],
)
def test_notebook_names_invalid_parameter(assignment, message):
    cells = nbformat.read(NOTEBOOKS / "09_germline_oversampling.ipynb", 4).cells
    _, parameters, checks, *_ = (cell.source for cell in cells if cell.cell_type == "code")
    namespace = {"apply_parameters": apply_parameters, "UserError": UserError}
    with pytest.raises(UserError, match=message):
        exec(f"{parameters}\n{assignment}\n{checks}", namespace)
