"""A result is plain data, and its report is rendered from it without a further fit."""

import matplotlib.pyplot as plt
import nbformat
import pandas as pd
import pytest

from oncobench import compare
from oncobench.evaluation.fitting import Learner
from oncobench.own import comparison, wording
from oncobench.own.evaluation_context import EvaluationContext
from oncobench.report import output


@pytest.fixture
def interactive_directory(tmp_path, monkeypatch):
    monkeypatch.setattr(output, "get_output_directory", lambda: tmp_path)
    plt.switch_backend("agg")
    with plt.rc_context():
        yield tmp_path / "interactive"


def run_notebook(path, **parameters):
    """Execute every code cell, with ``parameters`` replacing those that the notebook assigns."""
    namespace = {}
    for cell in nbformat.read(path, 4).cells:
        if cell.cell_type == "code":
            exec(cell.source, namespace)
            if {"parameters", "injected-parameters"} & set(cell.metadata.get("tags", [])):
                namespace |= parameters
    return namespace


def test_result_is_read_and_saved_without_fitting(expression, tmp_path, monkeypatch):
    X, y = expression(signal=2)
    result = compare({"rna": X.iloc[:, :30], "other": X.iloc[:, 30:]}, y, models=["auto"], folds=2)
    monkeypatch.delattr(EvaluationContext, "evaluate_grid")
    monkeypatch.delattr(Learner, "fit")
    monkeypatch.delattr(comparison, "read_cohort")
    for name in dir(result):
        getattr(result, name)
    assert (len(result.modalities), len(result.learning_curve)) == (2, 4)

    with plt.rc_context({"font.size": 31}):
        result.save(tmp_path)
        assert plt.rcParams["font.size"] == 31
    assert len(pd.read_csv(tmp_path / "tables/learning_curve.csv")) == 4
    notebook = nbformat.read(tmp_path / "report.ipynb", 4)
    nbformat.validate(notebook)
    assert any("comparison = compare(" in cell.source for cell in notebook.cells)


def test_report_reruns_with_changed_parameters(
    expression, tmp_path, interactive_directory, monkeypatch
):
    X, y = expression()
    X.join(y).to_csv(tmp_path / "cohort.csv")
    compare(
        tmp_path / "cohort.csv", target="subtype", models=["gnb"], folds=2, out=tmp_path / "out"
    )
    monkeypatch.chdir(tmp_path / "out")
    result = run_notebook("report.ipynb", models=["lr"])["comparison"]
    assert (result.winner.model.name, result.fold_count) == ("lr", 2)
    assert (interactive_directory / "your_cohort/figures/leaderboard.png").exists()


@pytest.mark.parametrize("task", ["classes", "survival", "continuous"])
def test_released_notebooks_still_run(
    task, released_notebooks, make_study, tmp_path, interactive_directory
):
    for name, seed in ("training", 0), ("new", 1):
        study = make_study(task, 80, seed)
        study.X.join(study.labels).to_csv(tmp_path / f"{name}.csv")
    namespace = run_notebook(
        released_notebooks / "your_cohort.ipynb",
        matrix_files=[str(tmp_path / "training.csv")],
        models=["auto"],
        folds=2,
        **study.options,
    )
    assert "beats chance" in wording.answer(namespace["comparison"])[0]
    namespace = run_notebook(
        released_notebooks / "your_validation.ipynb",
        model_folder=str(interactive_directory / "your_cohort"),
        matrix_files=[str(tmp_path / "new.csv")],
        **study.options,
    )
    assert namespace["validation"].beats_chance
    assert list((interactive_directory / "your_validation/figures").glob("*.png"))
