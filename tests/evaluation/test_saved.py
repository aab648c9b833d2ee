import pandas as pd
import pytest

from oncobench import Grid, Holdout, KFold, evaluate, winners
from oncobench.data import load_cohorts
from oncobench.errors import UserError
from oncobench.models.steps import TopFeatures
from oncobench.papers.abbasi.saved_scores import build_fold_score_table, read_saved_scores
from oncobench.report import Output
from oncobench.report.tables import expand_estimates
from oncobench.run_context import RunContext, use_run_context


@pytest.fixture(params=[Holdout(), KFold(3, validation=0.2)], ids=["holdout", "kfold"])
def results_and_saved_scores(request, tmp_path):
    data = load_cohorts(["starter/BRCA/mirna", "starter/BRCA/rnaseq_centred", "starter/SRBCT/*"])
    results = evaluate(data, Grid(["lr", "gnb", "cnb"], steps=[TopFeatures(20)]), request.param)
    with use_run_context(RunContext(output_directory=tmp_path / "01_configuration_choice")):
        output = Output("01_configuration_choice", "mine", data)
    output.table("cohorts", data.summary(), "")
    output.table("fold_scores", build_fold_score_table(results), "")
    profile, _, saved = read_saved_scores(tmp_path)
    assert profile == "mine"
    return results, saved


def test_saved_scores_reproduce_tables_and_winners(results_and_saved_scores):
    results, saved = results_and_saved_scores
    assert "not_applicable" in set(results.statuses()["status"])
    pd.testing.assert_frame_equal(saved.statuses(), results.statuses())
    pd.testing.assert_frame_equal(
        saved.scores().drop(columns="seconds"), results.scores().drop(columns="seconds"), atol=1e-4
    )
    for report in (None, "precision_recall_gap"):
        actual, expected = (
            expand_estimates(winners(source, ["cancer"], report=report))
            for source in (saved, results)
        )
        # The gap's interval is not saved, and that of a mean over folds needs the patients.
        if report or len(results.runs[0].folds) > 1:
            assert actual.query("protocol == 'leak-free'")["score_low"].isna().all()
            actual, expected = (
                table.drop(columns=["score_low", "score_high"]) for table in (actual, expected)
            )
        pd.testing.assert_frame_equal(actual, expected, atol=1e-4)


def test_reading_scores_rejects_directory_without_them(tmp_path):
    with pytest.raises(UserError, match="such as outputs/open"):
        read_saved_scores(tmp_path)
