"""Notebook 08's verdicts and counts, on simulated fits with planted effects."""

import numpy as np
import pandas as pd
import pytest
import yaml

from oncobench import Estimate
from oncobench.data import Cohort, Source
from oncobench.papers.gupta import sweeps, verdicts
from oncobench.papers.gupta.dead_units import ProbedDenseClassifier
from oncobench.paths import PARAMS
from oncobench.report import Ledger, Output

SETTINGS = [
    *("SGD", "RMSProp", "AdaGrad"),
    *(f"Adam, rate {rate}" for rate in ("1", "0.1", "0.01", "0.001", "0.0001", "0.00001")),
    *(f"Adam, decay {decay}" for decay in (0.1, 0.01, 0.001, 0.0001)),
]
POOR_SETTINGS = sweeps.REPORTED_POOR_SETTINGS
GOOD_SETTINGS = [setting for setting in SETTINGS if setting not in POOR_SETTINGS]
NONINFERIORITY_CLAIMS = ["highest_good_rate", "second_lowest_good_rate", "lowest_good_rate"]
COLLAPSED_ACCURACY = 0.375


def make_fits(accuracies, inputs="raw"):
    """Simulate six seeds. A setting scores 0.9, unless ``accuracies`` gives one value or six."""
    return pd.DataFrame(
        {"count": 100, "inputs": inputs, "setting": setting, "seed": seed, "dead_units": 0.5}
        | {"accuracy": Estimate(score, score, score, np.full(20, score))}
        | {"one_class": score == COLLAPSED_ACCURACY, "why_not": ""}
        for setting in SETTINGS
        for seed, score in enumerate(np.broadcast_to(accuracies.get(setting, 0.9), 6))
    )


def make_collapsed_fits(settings, inputs="raw"):
    return make_fits(dict.fromkeys(settings, COLLAPSED_ACCURACY), inputs)


def decide_claims(raw_fits, standardised_fits=None, name="open-origin/rnaseq", substitute=True):
    if standardised_fits is None:
        standardised_fits = raw_fits.assign(inputs="standardised")
    labels = pd.Series(["a", "b"])
    X = pd.DataFrame({"x": np.zeros(2, "f")})
    data = Cohort(name, X, labels, labels, Source(substitute=substitute))
    ledger = Ledger(Output("08_optimizer_study", "smoke", data))
    verdicts.decide_claims(ledger, pd.concat([raw_fits, standardised_fits]), data)
    return ledger.build_table().set_index("id")


def test_raw_inputs_decide_verdicts_and_standardised_inputs_decide_robustness():
    table = decide_claims(make_collapsed_fits(POOR_SETTINGS), make_fits({}, "standardised"))
    assert table["verdict"].pop("smallest_decay_score") == "not_tested"
    table = table.drop("smallest_decay_score")
    assert set(table["verdict"]) == {"supported"}
    assert set(table["robustness"].drop(NONINFERIORITY_CLAIMS)) == {"sensitive"}
    assert set(table["robustness"][NONINFERIORITY_CLAIMS]) == {"robust"}
    assert table["confirmatory"].all()
    assert table["evidence"].ne("").all()
    paper = yaml.safe_load((PARAMS / "claims/papers/gupta.yaml").read_bytes())
    assert list(paper["conclusions"]) == list(table.index[table["central"]])


def test_reversed_pattern_supports_no_claim():
    accuracies = dict.fromkeys(GOOD_SETTINGS, COLLAPSED_ACCURACY) | {"Adam, rate 0.001": 0.6}
    table = decide_claims(make_fits(accuracies), name="starter/BRCA/rnaseq_log")
    assert set(table["verdict"].drop("smallest_decay_score")) == {"not_supported"}
    assert not table["confirmatory"].any()


def test_claim_fails_if_one_named_setting_loses_although_their_mean_wins():
    accuracies = {"Adam, decay 0.1": 0.95, "Adam, decay 0.01": 0.6, "Adam, decay 0.001": 0.5}
    table = decide_claims(make_fits(accuracies))
    claims = ["middle_decay_worse", "middle_decay_worse_0_1", "middle_decay_worse_0_001"]
    assert list(table["verdict"][claims]) == ["not_supported", "supported", "not_supported"]
    assert table.loc["middle_decay_worse", "leak_free"] == pytest.approx(-0.1)


def test_higher_accuracy_supports_noninferiority_and_mixed_seeds_are_inconclusive():
    accuracies = {"Adam, rate 0.00001": 1.0, "SGD": [COLLAPSED_ACCURACY, 1.0] * 3}
    actual = decide_claims(make_fits(accuracies))["verdict"]
    assert actual["lowest_good_rate"] == "supported"
    assert set(actual[["sgd_worse", "sgd_fails"]]) == {"inconclusive"}


@pytest.mark.parametrize(
    ("accuracies", "expected"), [([0.6, *[0.95] * 5], "supported"), (0.95, "not_supported")]
)
def test_printed_score_is_compared_with_single_runs(accuracies, expected):
    table = decide_claims(make_fits({"Adam, decay 0.0001": accuracies}), substitute=False)
    assert table.loc["smallest_decay_score", "verdict"] == expected


def test_tables_count_each_collapsed_fit_once(tmp_path, monkeypatch):
    out = Output("08_optimizer_study", "smoke", Source(), display_hook=lambda *_, **__: None)
    out.folder = tmp_path
    monkeypatch.setattr(out, "figure", lambda *_: None)
    monkeypatch.setattr(sweeps.figures, "intervals", lambda *_, **__: None)
    fits = make_collapsed_fits(["SGD", "Adam, rate 0.001"])
    fits.loc[fits["setting"] == "SGD", "why_not"] = "diverged"
    sweeps.show_collapse(out, fits)
    sweeps.show_convergence(out, fits)
    totals = pd.read_csv(tmp_path / "tables/answer.csv", index_col="paper")
    assert totals[["one_class", "fits"]].to_numpy().tolist() == [[6, 42], [6, 36]]
    assert pd.read_csv(tmp_path / "tables/convergence.csv")["collapsed"].sum() == 12


@pytest.mark.parametrize(("exception_count", "expected"), [(0, True), (2, True), (3, False)])
def test_fit_is_collapsed_if_one_class_has_99_percent_of_predictions(
    exception_count, expected, monkeypatch
):
    predicted = (np.arange(200) < exception_count).astype(int)
    monkeypatch.setattr(ProbedDenseClassifier, "predict", lambda self, X: predicted)
    network = ProbedDenseClassifier((2,), epochs=1).fit(np.ones((200, 1)), np.arange(200) % 2)
    assert network.report_["one_class"] is expected


def test_subsampling_step_repeats_no_gene():
    selected = sweeps.make_subsampling_step(50, 40, seed=0).fit_transform(np.arange(50)[None])
    assert len(np.unique(selected)) == 40
