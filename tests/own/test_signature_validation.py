"""``validate`` tests a published signature as it is, through the path of a saved model."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from sklearn.metrics import roc_auc_score
from statsmodels.stats.multitest import multipletests

from oncobench import validate
from oncobench.errors import UserError
from oncobench.io.signatures import Signature
from oncobench.tasks.registry import TASKS

SIGNAL_GENES = ("G0", "G1", "G2", "G3", "G4")
WEIGHTS = (1.0, 0.8, 0.6, 0.4, 0.2)
WEIGHTED = Signature("risk", SIGNAL_GENES, WEIGHTS)
REVERSED = Signature("reversed", SIGNAL_GENES, tuple(-weight for weight in WEIGHTS))


def run_validation(signature, study, **options):
    positive = {"positive": "b"} if "b" in study.labels.to_numpy(object) else {}
    return validate(signature, study.X, study.labels, **study.options | positive | options)


@pytest.mark.parametrize("task", TASKS)
def test_signature_holds_and_its_reversal_fails(make_study, task, tmp_path):
    study = make_study(task, genes=200)
    study.labels["age"] = np.random.default_rng(5).normal(60, 8, 120).round(1)
    result = run_validation(WEIGHTED, study, covariates=["age"], out=tmp_path)
    assert (result.holds, result.beats_chance) == (True, True)
    assert result.summary["gain_low"] > 0
    assert json.loads((tmp_path / "summary.json").read_bytes()) == result.summary
    assert len(list((tmp_path / "figures").glob("*.png"))) == 2
    scores = pd.read_csv(tmp_path / "validation.csv", index_col="sample")["score"]
    expected = study.X[list(SIGNAL_GENES)] @ WEIGHTS
    assert scores.to_numpy() == pytest.approx((expected - expected.mean()).to_numpy(), abs=1e-4)

    reversal = run_validation(REVERSED, study, covariates=["age"])
    assert (reversal.holds, reversal.beats_chance) == (False, False)
    assert reversal.score.value - reversal.chance == pytest.approx(
        result.chance - result.score.value
    )
    assert reversal.random_p_value > 0.95
    assert reversal.summary["gain"] == 0
    assert "opposite to its weights" in repr(reversal)


def test_standardise_scales_each_gene_before_weighting(make_study):
    study = make_study("continuous")
    study.X["G0"] *= 5
    scores = run_validation(WEIGHTED, study, standardise=True).scores
    expected = stats.zscore(study.X[list(SIGNAL_GENES)], ddof=1) @ WEIGHTS
    assert scores.to_numpy() == pytest.approx(np.asarray(expected), abs=1e-4)


@pytest.mark.parametrize("positive", ["a", "b"])
def test_list_holds_in_either_direction(make_study, positive):
    study = make_study("classes", genes=200)
    result = run_validation(Signature("list", SIGNAL_GENES), study, positive=positive)
    assert (result.holds, result.beats_chance) == (True, True)
    assert (result.score.value > 0.5) == (positive == "b")
    assert result.score.value == pytest.approx(
        roc_auc_score(study.labels["y"] == positive, result.scores)
    )


def test_associated_signature_fails_if_random_genes_do_as_well(make_study):
    rng = np.random.default_rng(3)
    risk = rng.normal(size=120)
    study = make_study("continuous", risk=risk, genes=200, effect=0)
    study.X += 0.6 * risk[:, None]
    study.X[list(SIGNAL_GENES)] -= 0.2 * risk[:, None]
    result = run_validation(WEIGHTED, study)
    assert result.association.p_value < 1e-4
    assert (result.beats_chance, result.holds) == (True, False)
    assert "did not beat random gene sets" in repr(result)


def test_signature_that_only_beats_random_genes_fails(make_study):
    study = make_study("continuous", genes=200, effect=0)
    outcome = stats.zscore(study.labels["y"].to_numpy())[:, None]
    # No gene has any sample correlation with the outcome, except a slight one in the signature.
    study.X -= outcome * (outcome.T @ study.X.to_numpy()) / 120
    study.X[list(SIGNAL_GENES)] += 0.03 * outcome
    result = run_validation(WEIGHTED, study)
    assert result.random_p_value < 0.01 < 0.3 < result.association.p_value
    assert not result.holds


def test_gmt_signatures_are_corrected_for_their_number(make_study, tmp_path):
    gene_sets = {"signal": SIGNAL_GENES, "absent": ("X1", "X2"), "partial": ("G0", "X1", "X2")}
    gene_sets |= {f"noise{i}": [f"G{10 * i + j}" for j in range(5)] for i in range(1, 5)}
    path = tmp_path / "sets.gmt"
    path.write_text("".join(f"{name}\tna\t{'\t'.join(g)}\n" for name, g in gene_sets.items()))
    run_validation(path, make_study("survival", genes=200), out=tmp_path / "out")
    summary = json.loads((tmp_path / "out/summary.json").read_bytes())
    table = pd.DataFrame(summary["signatures"]).set_index("winner")
    joint_p_values = table[["association_p_value", "random_p_value"]].max(axis=1)
    assert table["q_value"].tolist() == pytest.approx(
        multipletests(joint_p_values, method="fdr_bh")[1]
    )
    assert table.index[table["holds"]].tolist() == ["signal"]
    assert (list(summary["untested"]), "score" in summary) == (["absent", "partial"], False)
    saved = pd.read_csv(tmp_path / "out/tables/signatures.csv").set_index("signature")
    assert saved["q"].to_dict() == pytest.approx(table["q_value"].to_dict())


def test_repeated_patients_get_cluster_robust_inference(make_study):
    study = make_study("continuous", 60, genes=200, effect=0.2)
    single = run_validation(WEIGHTED, study)
    study.labels["patient_id"] = [f"P{index}" for index in range(60)]
    study.X, study.labels = (
        pd.concat([table.add_suffix(f"r{copy}", axis=0) for copy in range(3)])
        for table in (study.X, study.labels)
    )
    study.X += np.random.default_rng(0).normal(0, 0.1, study.X.shape).round(4)
    result = run_validation(WEIGHTED, study)
    score = result.scores[study.X.index]
    patients = pd.factorize(study.labels["patient_id"])[0]
    fit = sm.OLS(study.labels["y"], sm.add_constant(score / score.std())).fit(
        cov_type="cluster", cov_kwds={"groups": patients}, use_t=True
    )
    effect = result.association.effect
    assert result.summary["association_test"] == "robust Wald"
    assert [effect.low, effect.high] == pytest.approx(fit.conf_int().iloc[-1].tolist(), rel=0.01)
    single_effect = single.association.effect
    assert effect.high - effect.low > 0.75 * (single_effect.high - single_effect.low)


def test_batch_that_explains_the_score_withholds_it(make_study):
    batches = np.repeat([-1.5, 1.5], 60)
    study = make_study("classes", risk=batches, genes=200)
    study.labels.iloc[::10, 0] = study.labels.iloc[::-10, 0].to_numpy()
    study.labels["plate"] = np.where(batches > 0, "p1", "p2")
    result = run_validation(WEIGHTED, study, batch="plate")
    assert result.joint_p_value < 0.05
    assert (result.quotable, result.holds) == (False, False)


def test_missing_genes_warn_and_then_refuse(make_study):
    study = make_study("continuous")
    study.X = study.X.drop(columns="G0")
    result = run_validation(WEIGHTED, study)
    assert (result.summary["genes"], result.summary["genes_matched"]) == (5, 4)
    assert "67% of its absolute weight" in repr(result)
    study.X = study.X.drop(columns="G1")
    with pytest.raises(UserError, match=r"Only 3 of the 5 genes(?s:.*)--force"):
        run_validation(WEIGHTED, study)
    assert run_validation(WEIGHTED, study, force=True).summary["genes_matched"] == 3


def test_samples_without_most_genes_are_counted_apart(make_study):
    study = make_study("continuous")
    study.X.iloc[:4, :3] = np.nan
    result = run_validation(WEIGHTED, study)
    assert (list(result.left_out.values()), result.summary["samples"]) == ([4], 116)


def test_positive_class_is_stated_or_conventional(make_study, expression):
    study = make_study("classes")
    with pytest.raises(UserError, match="--positive"):
        validate(WEIGHTED, study.X, study.labels)
    labels = study.labels.replace({"a": "Non-responder", "b": "Responder"})
    assert validate(WEIGHTED, study.X, labels).positive == "Responder"
    X, y = expression()
    signature = Signature("list", ("GENE0", "GENE1", "GENE2"))
    with pytest.raises(UserError, match="--positive"):
        validate(signature, X, y)
    result = validate(signature, X, y, positive="her2")
    assert result.score.value == pytest.approx(roc_auc_score(y == "Her2", result.scores))


def test_only_one_matrix_may_have_the_genes(make_study):
    study = make_study("continuous")
    expected = run_validation(WEIGHTED, study).summary
    rna = study.X
    study.X = {"other": rna.rename(columns=lambda name: f"P{name}x") + 1, "rna": rna}
    assert run_validation(WEIGHTED, study).summary == expected
    study.X = {"cnv": rna * 2, "rna": rna}
    with pytest.raises(UserError, match="Several matrices"):
        run_validation(WEIGHTED, study)


def test_command_scores_a_file_and_reports_a_mistake_in_one_message(make_study, tmp_path):
    study = make_study("survival", genes=200)
    study.X.T.to_csv(tmp_path / "rna.csv")
    study.labels.to_csv(tmp_path / "clinical.csv")
    (tmp_path / "genes.txt").write_text("\n".join(SIGNAL_GENES))

    def run_command(signature_file):
        options = "rna.csv --labels clinical.csv --time months --event dead --no-report --out out"
        command = [sys.executable, "-m", "oncobench", "validate", signature_file, *options.split()]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)

    failure = run_command("gene.txt")
    assert (failure.returncode, len(failure.stderr.splitlines())) == (1, 2)
    assert failure.stderr.startswith("gene.txt does not exist")
    assert "The signature 'genes' holds" in run_command("genes.txt").stdout
    assert json.loads((tmp_path / "out/summary.json").read_bytes())["random_p_value"] < 0.05
