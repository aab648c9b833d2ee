"""The test for a signal and the repeated folds, through ``compare`` and ``validate``."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score

from oncobench.errors import UserError
from oncobench.own.result import UNCERTAIN_ACCURACY
from oncobench.stats.cross_validation import get_variance_factor
from oncobench.tasks.registry import TASKS


@pytest.fixture(scope="module")
def small_comparison(make_study):
    return make_study("classes", size=40).compare(models=["gnb"], repeats=5)


@pytest.mark.parametrize("task", TASKS)
def test_p_value_tells_signal_from_noise_in_compare_and_validate(make_study, task):
    comparison = make_study(task, size=80).compare()
    assert comparison.summary["p_value"] == comparison.p_value <= 0.005
    assert comparison.beats_chance
    noise = make_study(task, size=80, seed=1, effect=0)
    for result in (noise.compare(), noise.validate(comparison.model, force=True)):
        assert result.summary["p_value"] > 0.025
        assert not result.beats_chance
    assert make_study(task, size=80, seed=2).validate(comparison.model).p_value <= 0.005


def test_p_value_ignores_an_association_that_is_only_between_sites(make_study):
    sites = np.arange(90) % 6
    study = make_study("continuous", size=90, risk=sites)
    study.labels["centre"] = [f"centre{site}" for site in sites]
    assert study.compare(group="none").p_value <= 0.005
    by_site = study.compare(site="centre", group="none")
    assert by_site.interval_excludes_chance
    assert by_site.p_value > 0.005
    assert not by_site.quotable


def test_small_cohort_is_scored_over_five_different_partitions(small_comparison):
    rows = small_comparison.repeated_predictions.query("model == 'gnb'")
    folds = rows.pivot(index="repeat", columns="sample", values="fold")
    assert folds.shape == folds.drop_duplicates().dropna().shape == (5, 40)
    scores = [
        balanced_accuracy_score(repeat["label"], repeat["predicted"])
        for _, repeat in rows.groupby("repeat")
    ]
    assert small_comparison.score.value == pytest.approx(np.mean(scores))


def test_predictions_file_has_each_sample_once(small_comparison, tmp_path):
    small_comparison.save(tmp_path, report=False)
    predictions = pd.read_csv(tmp_path / "predictions.csv")
    repeated = pd.read_csv(tmp_path / "repeated_predictions.csv")
    first_repeat = repeated.query("repeat == 0").drop(columns="repeat")
    pd.testing.assert_frame_equal(predictions, first_repeat)
    assert not predictions.duplicated(["sample", "model"]).any()
    assert json.loads((tmp_path / "summary.json").read_text())["repeats"] == 5


def test_repeats_narrow_the_interval_by_the_variance_factor_alone(small_comparison):
    test, criterion = small_comparison.test, small_comparison.criterion
    single = replace(test, other_repeats=())
    one, five = (
        criterion.estimate(held_out)
        for held_out in (single, replace(single, other_repeats=(single,) * 4))
    )
    assert five.value == pytest.approx(one.value)
    assert (five.high - five.low) / (one.high - one.low) == pytest.approx(0.6**0.5, abs=0.03)


def test_bootstrap_interval_of_a_small_cohort_is_widened(make_study):
    test = make_study("continuous", size=40).compare().test
    five = replace(test, other_repeats=(test,) * 4)
    assert get_variance_factor(five, is_bootstrap=True) == pytest.approx(1.5 * (1 + 15 / 40))
    assert get_variance_factor(test, is_bootstrap=True) == 2.5


@pytest.mark.usefixtures("default_fits")
def test_only_small_cohorts_are_repeated_unless_requested(make_study):
    assert make_study("classes", size=150).compare(models=["gnb"]).repeat_count == 5
    study = make_study("classes", size=151)
    comparison = study.compare(models=["gnb"])
    assert comparison.repeat_count == 1
    assert comparison.repeated_predictions.empty
    assert study.compare(models=["gnb"], repeats=2).repeat_count == 2


@pytest.mark.parametrize("options", [{"repeats": 0}, {"repeats": 2, "site": "centre"}])
def test_invalid_repeats_are_refused(make_study, options):
    with pytest.raises(UserError, match="repeats"):
        make_study("classes").compare(**options)


@pytest.mark.parametrize(
    ("p_value", "value", "low", "beats_chance", "expected"),
    [
        (0.01, 0.7, 0.55, True, "it beats chance (p = 0.01)"),
        (0.01, 0.6, 0.45, True, UNCERTAIN_ACCURACY),
        (0.01, 0.48, 0.3, False, "associated with the outcome (p = 0.01), but no model"),
        (0.04, 0.7, 0.51, False, "not significant (p = 0.04)"),
    ],
)
def test_conclusion_separates_the_signal_from_the_accuracy(
    small_comparison, p_value, value, low, beats_chance, expected
):
    score = replace(small_comparison.score, value=value, low=low, high=0.85)
    comparison = replace(small_comparison, p_value=p_value, score=score)
    text = " ".join(repr(comparison).split())
    assert comparison.beats_chance == beats_chance
    assert expected in text
    assert (UNCERTAIN_ACCURACY in text) == (expected == UNCERTAIN_ACCURACY)
