"""Abbasi's verdicts, on tables of fit scores with a planted positive, negative or null effect."""

from functools import cache
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import yaml

from oncobench import Grid
from oncobench.data import Cohort, Cohorts, Source, catalogue, source
from oncobench.evaluation.fit_result import FitResult
from oncobench.evaluation.folds import Fold
from oncobench.evaluation.results import Run
from oncobench.models.registry import MODELS
from oncobench.papers.abbasi import (
    classifiers,
    configurations,
    modalities,
    model_families,
    size_effects,
)
from oncobench.papers.abbasi.benchmark import Benchmark, describe_folds
from oncobench.papers.abbasi.fit_scores import build_fit_table, keep_shared_fits, score_winners
from oncobench.papers.abbasi.model_variants import resolve_paper_models
from oncobench.papers.abbasi.saved_scores import build_fold_score_table
from oncobench.paths import PARAMS
from oncobench.report import Ledger, Output
from oncobench.report.claims import read_claims
from oncobench.runner import parameters

CANCERS = ["ACC", "B", "C", "D", "E", "F", "G"]
parametrize_sign = pytest.mark.parametrize(
    ("sign", "expected"), [(1, "supported"), (-1, "not_supported")]
)


@cache
def make_cohort(name, sample_count=4, **fields):
    ids = pd.Index(map(str, range(sample_count)))
    y = pd.Series(np.resize(["a", "b"], sample_count), ids)
    X = pd.DataFrame({"x": np.zeros(sample_count, "f")}, ids)
    return Cohort(name, X, y, ids.to_series(), Source(**fields))


def make_fits(models, matrices=None, variant="", fold_count=1, **columns):
    """Return fits that score 0.6 plus the shifts in ``models`` and ``matrices``, with noise.

    The keys of ``matrices`` are (modality, configuration).
    """
    rng = np.random.default_rng(0)
    rows = []
    for cancer in CANCERS:
        for (modality, configuration), shift in (
            matrices or {("RNA-seq", "rnaseq_log"): 0}
        ).items():
            cohort = make_cohort(f"open/{cancer}/{configuration}")
            run = SimpleNamespace(cohort=cohort, test=SimpleNamespace(chance=0.25))
            labels = {"cancer": cancer, "modality": modality, "configuration": configuration}
            labels |= {"cohort": cohort.name, "variant": variant, "run": run}
            rows += [
                labels
                | {"model": model, "family": MODELS[model].family, "fold": fold}
                | {"test": 0.6 + shift + model_shift + rng.normal(0, 0.005)}
                for model, model_shift in models.items()
                for fold in range(fold_count)
            ]
    fits = pd.DataFrame(rows)
    defaults = {"label_selected": False, "defines_labels": False, "brier": 0.0, "features": 500.0}
    return fits.assign(validation=fits["test"], gap=1 - fits["test"], **(defaults | columns))


def decide_claims(notebook, module, *evidence):
    ledger = Ledger(Output(notebook, "smoke", Source()))
    module.decide_claims(ledger, *evidence)
    return ledger.build_table().set_index("id")


def test_winners_share_folds_and_leak_free_winner_ignores_test_score():
    matrices = {("CNV", "first"): 0, ("CNV", "second"): 0}
    classical = make_fits({"lr": 0}, matrices, fold_count=2).assign(test=0.5, validation=0.9)
    networks = make_fits({"mlp": 0}, matrices, fold_count=2).assign(test=0.7, validation=0.1)
    fits = pd.concat([classical, networks.query("fold == 0 or configuration == 'first'")])
    scores = score_winners(keep_shared_fits(fits.reset_index(drop=True)), "configuration")
    # The network competes in the first fold only, and logistic regression keeps both folds.
    assert scores.loc["as published"].to_numpy() == pytest.approx(0.6)
    assert scores.loc["leak-free"].to_numpy() == pytest.approx(0.5)


@parametrize_sign
def test_configuration_verdicts_follow_effect(sign, expected):
    thresholded = "cnv_gistic" if sign > 0 else "cnv_binned_thresholded"
    shifts = {"cnv_continuous": 0.1 * sign, thresholded: 0, "rppa": 0.1 * sign, "rppa_rbn": 0}
    shifts |= dict.fromkeys(["rnaseq_centred", "rnaseq_percentile"], 0.1 * (sign < 0))
    matrices = {("", name): shift for name, shift in (shifts | {"rnaseq_log": 0}).items()}
    claims = decide_claims(
        "01_configuration_choice", configurations, make_fits({"lr": 0, "rf": 0}, matrices)
    ).loc[["cnv_continuous", "rppa_unnormalised", "rnaseq_centred", "rnaseq_percentile"]]
    assert claims["verdict"].eq(expected).all()
    assert claims["confirmatory"].tolist() == [False, False, True, True]


@parametrize_sign
def test_single_cancer_verdict_follows_paired_bootstrap(sign, expected):
    runs = []
    for name, error_count in (("array_u133a", 40 - 20 * sign), ("array_agilent", 40)):
        cohort = make_cohort(f"open/LUSC/{name}", 400, cancer="LUSC", configuration=name)
        predicted = cohort.targets ^ (np.arange(400) % 200 < error_count)
        fit = FitResult("ok", "", 1.0, {}, predicted, np.eye(2)[predicted])
        fold = Fold(np.empty(0, int), np.arange(200), np.arange(200, 400))
        runs.append(Run("leak-free", cohort, "none", MODELS["lr"], [fold], {0: fit}))
    claims = decide_claims("01_configuration_choice", configurations, build_fit_table(runs))
    assert claims.loc["array_lusc", "leak_free"] == pytest.approx(0.1 * sign)
    assert claims.loc["array_lusc", ["verdict", "confirmatory"]].tolist() == [expected, True]
    assert claims.loc["array_lusc", "robustness"] == "robust"


@parametrize_sign
def test_modality_verdicts_follow_effect(sign, expected):
    shifts = {"miRNA": 3, "RNA-seq": 2, "Exon": 2, "CNV": 2, "Methylation": 1}
    shifts |= {"Array": 0, "RPPA": -1, "Mutation": -2}
    matrices = {(name, name): 0.05 * sign * shift for name, shift in shifts.items()}
    claims = decide_claims("02_modality_bias", modalities, make_fits({"lr": 0}, matrices))
    assert claims["verdict"].eq(expected).all()
    assert f"best in {7 * (sign > 0)} of its 7 cancers" in claims.loc["mirna_best", "note"]


def test_modality_verdict_is_sensitive_to_defining_modality():
    shifts = {"RNA-seq": 0.3, "CNV": -0.1, "RPPA": 0}
    fits = make_fits({"lr": 0}, {(name, name): shift for name, shift in shifts.items()})
    fits["defines_labels"] = fits["modality"] == "RNA-seq"
    claim = decide_claims("02_modality_bias", modalities, fits).loc["modality_groups"]
    assert claim[["verdict", "robustness"]].tolist() == ["supported", "sensitive"]


def test_network_competes_if_it_ran_on_one_matrix_of_each_modality():
    primary = {("CNV", "continuous"): 0, ("Methylation", "panel"): 0}
    classical = make_fits({"lr": 0}, primary | {("CNV", "thresholded"): 0})
    networks = make_fits({"mlp": 0}, primary | {("CNV", "continuous"): 0.2})
    fits = pd.concat([classical, networks], ignore_index=True)
    claims = decide_claims("02_modality_bias", modalities, fits)
    assert claims.loc["cnv_over_methylation", "leak_free"] == pytest.approx(0.2, abs=0.01)


def test_optimism_is_measured_where_every_classifier_ran():
    classical = make_fits({"lr": 0}, {("CNV", "continuous"): 0, ("CNV", "thresholded"): 0})
    networks = make_fits({"mlp": 0.2}, {("CNV", "continuous"): 0}).assign(validation=0.0)
    tables = []
    output = SimpleNamespace(table=lambda name, table, caption: tables.append(table))
    configurations.show_optimism(output, pd.concat([classical, networks], ignore_index=True))
    assert tables[0]["optimism"].item().value == pytest.approx(0.2, abs=0.01)


def test_open_profile_runs_networks_on_every_cancer_and_modality():
    values = parameters.read_profile("open")["01_configuration_choice"]
    grid = Grid([], only=values["only"])
    names = catalogue.match_names(values["cohorts"])
    pairs = {name: (source(name).cancer, source(name).modality) for name in names}
    covered = {pair for name, pair in pairs.items() if grid.should_run(MODELS["nn"], name)}
    assert covered == set(pairs.values())


def make_tier_shifts(sign):
    tiers = {
        3: ["svm", "nn"],
        2: ["lr", "hgb", "xgb", "rf", "mlp", "cnn", "resnet18"],
        0: ["knn", "rnn"],
        -2: ["gb", "lgbm", "qda", "resnet101", "resnet152"],
        -3: [name for name in MODELS if name.startswith("densenet")],
    }
    return {name: 0.05 * sign * tier for tier, names in tiers.items() for name in names}


@parametrize_sign
def test_classifier_verdicts_follow_effect(sign, expected):
    fits = make_fits(make_tier_shifts(sign))
    claims = decide_claims("03_classifier_reliability", classifiers, fits, fits[:0])
    assert claims["verdict"].drop(["fig5", "svm_score", "nn_score"]).eq(expected).all()
    assert claims.index[claims["confirmatory"]].tolist() == ["svm_first_rnaseq"]
    assert claims.loc["svm_score", "as_published"] == pytest.approx(0.6 + 0.15 * sign, abs=0.01)


def test_kernel_is_reading_and_shrinkage_is_variant_and_one_member_fails_tier():
    fits = make_fits({"svm": -0.1, "lr": 0.1, "rf": -0.2, "knn": 0.1, "qda": -0.2})
    variants = pd.concat(
        [make_fits({"svm": 0.2}, variant="linear"), make_fits({"qda": 0.2}, variant="shrunk")],
        ignore_index=True,
    )
    claims = decide_claims("03_classifier_reliability", classifiers, fits, variants)
    assert claims.loc["svm_first", "verdict"] == "depends_on_reading"
    assert claims.loc["weak_qda", ["verdict", "robustness"]].tolist() == ["supported", "sensitive"]
    verdicts = claims["verdict"][["reliable_lr", "reliable_ml"]]
    assert verdicts.tolist() == ["supported", "not_supported"]


@pytest.mark.parametrize(
    ("effect", "expected", "robustness"),
    [
        (0.1, "supported", "sensitive"),
        (-0.1, "not_supported", "robust"),
        (0, "no_material_effect", "robust"),
    ],
)
def test_family_verdict_follows_lead(effect, expected, robustness):
    fits = make_fits({"svm": 0, "cnn": effect})
    checks = model_families.build_variant_fits(fits, make_fits({"cnn": -0.1}, variant="adapted"))
    claims = decide_claims("04_ml_vs_dl", model_families, fits, checks)
    claims = claims.loc[["dl_wins_most", "dl_wins_rnaseq"]]
    assert claims["verdict"].eq(expected).all()
    assert claims["robustness"].eq(robustness).all()
    assert claims["confirmatory"].tolist() == [False, True]


@parametrize_sign
def test_size_verdicts_follow_change_in_lead(sign, expected):
    small = {"svm": 0, "cnn": -0.2 - 0.1 * sign}
    large = {"svm": 0.1, "cnn": -0.1}
    size_fits = pd.concat(
        [
            make_fits(small, variant=size_effects.FEWER_PATIENTS),
            make_fits(small, variant=size_effects.TWO_CLASSES),
            make_fits(small, variant="500 features"),
            make_fits({"svm": 0, "cnn": 0.3}, variant="4000 features", features=4000.0),
            make_fits(large, variant="all features", features=20_531.0),
        ],
        ignore_index=True,
    )
    pairs = size_effects.pair_sizes(make_fits(large), size_fits)
    claims = decide_claims("04_ml_vs_dl", size_effects, pairs)
    claims = claims.loc[["dl_features", "dl_samples", "dl_classes"]]
    assert claims["verdict"].eq(expected).all()
    class_change = -0.2 / (1 - 0.25) - small["cnn"] / (1 - 0.5)
    expected_changes = [0.1 * sign, 0.1 * sign, class_change]
    assert claims["leak_free"].tolist() == pytest.approx(expected_changes, abs=0.015)
    narrow_pairs = size_effects.pair_sizes(make_fits(large), size_fits.query("features < 20_000"))
    claims = decide_claims("04_ml_vs_dl", size_effects, narrow_pairs)
    assert claims.loc["dl_features", "verdict"] == "not_tested"


@pytest.mark.parametrize("has_form_column", [True, False])
def test_saved_scores_are_labelled_with_their_form(has_form_column, simulate, tmp_path):
    name = "starter/SRBCT/array"
    data = Cohorts([simulate(name=name, **vars(source(name)))])
    results = Benchmark("custom", data).evaluate(Grid(resolve_paper_models(["qda"])))
    table = build_fold_score_table(results)
    tables_directory = tmp_path / "01_configuration_choice" / "tables"
    tables_directory.mkdir(parents=True)
    data.summary().assign(profile="custom").to_csv(tables_directory / "cohorts.csv")
    table = table if has_form_column else table.drop(columns="form")
    table.to_csv(tables_directory / "fold_scores.csv")
    benchmark = Benchmark.load("", [], str(tmp_path))
    assert benchmark.has_adapted_models != has_form_column
    assert ("QDA is shrunk" in describe_folds(benchmark.saved)) != has_form_column


def test_every_central_claim_has_conclusion():
    paper = yaml.safe_load((PARAMS / "claims" / "papers" / "abbasi.yaml").read_bytes())
    central_ids = {
        name
        for path in (PARAMS / "claims").glob("0[0-4]_*.yaml")
        for name, claim in read_claims(path).items()
        if claim.central
    }
    assert central_ids == set(paper["conclusions"])
