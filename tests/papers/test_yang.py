"""Notebook 05's verdicts, on simulated predictions with planted effects."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

from oncobench import Results
from oncobench.data import Cohort, Cohorts, Source
from oncobench.errors import UserError
from oncobench.evaluation.fit_result import FitResult
from oncobench.evaluation.folds import Fold
from oncobench.evaluation.results import Run
from oncobench.models.registry import resolve_models
from oncobench.papers.yang import verdicts
from oncobench.papers.yang.cohorts import join_by_cancer
from oncobench.papers.yang.metrics import count_top_scores
from oncobench.report import Ledger, Output

SAMPLE_COUNT = 400
CANCERS = ("LIHC", "BRCA", "COAD")
RESAMPLERS = ("none", "smote", "under", "nearmiss", "tomek", "cost")
NAMED_MODELS = ("weka_sgd", "weka_logistic", "weka_ibk", "weka_votedperceptron")
PAPER_PARAMETERS = {"models": ["weka"], "variance": 0.95}
NOT_UPHELD = {"not_supported", "no_material_effect"}


def make_matrix(cancer, modality, classes=("Normal", "Tumour"), **source):
    ids = pd.Index([f"{cancer}{index}" for index in range(SAMPLE_COUNT)])
    X = pd.DataFrame({"x": np.zeros(SAMPLE_COUNT, "f")}, ids)
    y = pd.Series(np.resize(classes, SAMPLE_COUNT), ids)
    return Cohort(modality, X, y, ids.to_series(), Source(cancer, modality, **source))


@cache
def make_cohorts(cancers, modalities):
    matrices = [make_matrix(cancer, modality) for cancer in cancers for modality in modalities]
    return join_by_cancer(Cohorts(matrices), None)


@cache
def make_template_run(cohort, error_count):
    """Return a run that misclassifies the first ``error_count`` samples, or is not applicable."""
    fold = Fold(np.empty(0, int), np.empty(0, int), np.arange(SAMPLE_COUNT))
    result = FitResult("not_applicable", "too few samples")
    if error_count is not None:
        predicted = np.where(fold.test < error_count, 1 - cohort.targets, cohort.targets)
        result = FitResult("ok", "", 1.0, {}, predicted, np.eye(2)[predicted])
    return Run("", cohort, "", resolve_models(["lr"])[0], [fold], {0: result})


def compute_ledger(
    count_errors,
    models=NAMED_MODELS,
    cancers=CANCERS,
    modalities=("RNA-seq", "CNV"),
    protocols=("leak-free",),
    **parameters,
):
    """Decide the claims, given ``count_errors(cancer, model, resampler)``."""
    cohorts = make_cohorts(cancers, modalities)
    runs = []
    for cohort in cohorts:
        for model in resolve_models(models):
            for resampler in RESAMPLERS:
                error_count = count_errors(cohort.source.cancer, model.name, resampler)
                template = make_template_run(cohort, error_count)
                for protocol in protocols:
                    runs.append(
                        replace(template, protocol=protocol, model=model, resampler=resampler)
                    )
                    if not template.failure:  # Equal predictions share one bootstrap.
                        vars(runs[-1])["test"] = template.test
    output = Output("05_resampling_comparison", "smoke", Source())
    ledger = Ledger(output, parameters=PAPER_PARAMETERS | parameters)
    verdicts.decide(ledger, Results(runs), cohorts)
    return ledger.build_table().set_index("id")


@pytest.mark.parametrize(("sign", "expected"), [(1, "supported"), (-1, "not_supported")])
def test_resampler_verdicts_follow_planted_effects(sign, expected):
    better = {"smote": 2, "none": 50, "tomek": 50, "cost": 50, "under": 90, "nearmiss": 90}
    worse = {"smote": 90, "none": 50, "tomek": 90, "cost": 2, "under": 2, "nearmiss": 2}

    def count_errors(cancer, model, resampler):
        # Colon has the opposite effects, and must be ignored, as in the paper's Tables 2 to 8.
        return (better if (sign > 0) == (cancer != "COAD") else worse)[resampler]

    ledger = compute_ledger(count_errors)
    claims = ledger.filter(regex="^(smote_(best|most|helps)|under|nearmiss|tomek)", axis=0)
    assert len(claims) == 9
    assert {*claims["verdict"], ledger["verdict"]["smote_raises_auc"]} == {expected}
    assert claims["confirmatory"].all()
    assert ledger["robustness"]["smote_best_accuracy"] == "robust"


@pytest.mark.parametrize(("raised_count", "expected"), [(14, "supported"), (7, "not_supported")])
def test_auc_count_is_number_of_improved_classifiers(raised_count, expected):
    improved = [model.name for model in resolve_models(["weka"])][:raised_count]
    ledger = compute_ledger(
        lambda cancer, model, resampler: 40 * (resampler != "smote") * (model in improved),
        models=["weka"],
        cancers=("LIHC",),
    )
    row = ledger.loc["smote_raises_auc_lihc"]
    assert (row["leak_free"], row["verdict"]) == (raised_count, expected)


@pytest.mark.parametrize(
    ("sgd_errors", "other_errors", "expected"), [(0, 40, "supported"), (40, 0, "not_supported")]
)
def test_classifier_verdicts_follow_planted_effects(sgd_errors, other_errors, expected):
    ledger = compute_ledger(
        lambda cancer, model, resampler: sgd_errors if model == "weka_sgd" else other_errors
    )
    claims = ledger.filter(regex="^(sgd_(best|high|over)|perceptron|ibk)", axis=0)
    assert len(claims) == 11
    assert set(claims["verdict"]) == {expected}
    assert ledger["leak_free"]["sgd_auc_lihc"] == pytest.approx(1 - sgd_errors / SAMPLE_COUNT)
    assert ledger["verdict"]["tables10_to_12"] == "not_tested"


def test_best_classifier_claim_fails_on_one_cancer():
    ledger = compute_ledger(
        lambda cancer, model, resampler: 20 * ((model == "weka_sgd") == (cancer == "BRCA"))
    )
    assert ledger.loc["sgd_best", ["leak_free", "verdict"]].tolist() == [2, "not_supported"]


def test_perfect_scores_tie_in_both_protocols():
    ledger = compute_ledger(lambda *_: 0, protocols=("as published", "leak-free"))
    for column in ("verdict", "verdict_as_published"):
        assert set(ledger[column][["sgd_best", "sgd_high_accuracy"]]) == {"supported"}
        assert set(ledger[column][["smote_best_accuracy", "smote_raises_auc_lihc"]]) <= NOT_UPHELD


def test_claims_without_completed_fits_are_not_tested():
    ledger = compute_ledger(
        lambda cancer, model, resampler: None if model == "weka_sgd" or resampler == "under" else 9
    )
    untested = ["sgd_best", "sgd_high_accuracy", "smote_best_accuracy", "under_lowers_accuracy"]
    assert set(ledger["verdict"][untested]) == {"not_tested"}
    assert ledger["verdict"]["tomek_changes_little"] == "supported"


def test_verdicts_need_paper_parameters_and_new_data_to_be_confirmatory():
    options = {"models": ["weka_sgd"], "cancers": ("LIHC",), "modalities": ("miRNA", "CNV")}
    row = compute_ledger(lambda *_: 9, **options).loc["tomek_changes_little"]
    assert (row["verdict"], row["confirmatory"]) == ("supported", False)
    assert set(compute_ledger(lambda *_: 9, **options, variance=0.5)["verdict"]) == {"not_tested"}


def test_count_top_scores_counts_ties():
    scores = np.array([[1.0, 0.9, 0.8], [1.0, 0.7, 0.9], [0.5, 0.9, 0.9], [0.5, 0.5, 0.5]])
    assert count_top_scores(scores).tolist() == [2, 2, 2, 0]


@pytest.mark.parametrize("subtype", [None, "d"])
def test_join_by_cancer_rejects_invalid_subtype(subtype):
    with pytest.raises(UserError, match=r"subtype is .* a, b, c"):
        join_by_cancer(Cohorts([make_matrix("BRCA", "miRNA", ("a", "b", "c"))]), subtype)
