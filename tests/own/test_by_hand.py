"""Interactive use of the notebook, and the report on edge-case cohorts."""

import warnings

import matplotlib.pyplot as plt
import nbformat
import numpy as np
import pytest
from nbformat.v4 import new_code_cell, new_notebook
from statsmodels.stats.proportion import proportion_confint

from oncobench import compare, load_model
from oncobench.own import wording
from oncobench.paths import NOTEBOOKS
from oncobench.report import Output, output
from oncobench.report.samples import plot_confusion_matrix
from oncobench.runner import notebooks
from oncobench.stats.class_predictions import ClassPredictions
from oncobench.stats.cross_validation import estimate_cv_score


@pytest.fixture
def outputs(tmp_path, monkeypatch):
    monkeypatch.setattr(output, "get_output_directory", lambda: tmp_path)
    plt.switch_backend("agg")
    return tmp_path / "interactive"


def run_notebook_setup(**parameters):
    """Run your_cohort until it has saved its results."""
    cells = nbformat.read(NOTEBOOKS / "your_cohort.ipynb", 4).cells
    sources = [cell.source for cell in cells if cell.cell_type == "code"]
    imports, defaults, computation, saving = sources[:4]
    namespace = {}
    exec(f"{imports}\n{defaults}", namespace)
    namespace |= parameters | {"models": ["gnb"]}
    exec(f"{computation}\n{saving}", namespace)
    return namespace


def test_notebook_moves_earlier_results_aside_for_another_cohort(outputs, expression):
    first = run_notebook_setup()
    first["out"].table("only_first", first["comparison"].leaderboard, "")
    assert run_notebook_setup()["model_directory"] == first["model_directory"]
    assert [path.name for path in outputs.iterdir()] == ["your_cohort"]
    X, y = expression()
    X.join(y).to_csv(matrix := outputs.parent / "mine.csv")
    second = run_notebook_setup(matrix_files=[str(matrix)], target="subtype")
    assert load_model(second["model_directory"]).classes == sorted(set(y))
    (backup,) = outputs.glob("*/tables/only_first.csv")
    assert backup.parts[-3] == "your_cohort.earlier-1"


def test_output_labels_interactive_runs_as_interactive(outputs, simulate):
    assert Output("06_receptor_statistics", "open", simulate()).profile == "interactive"


def test_figure_abbreviates_long_and_unsupported_names(outputs, expression):
    X, y = expression()
    labels = (y == "LumA").map({True: "腎細胞がん", False: "Kidney renal papillary cell carcinoma"})
    result = compare(X, labels, models=["gnb"])
    metadata_records = []
    out = Output(
        "your_cohort",
        "",
        result.cohort,
        display_hook=lambda _, metadata: metadata_records.append(metadata),
    )
    with warnings.catch_warnings(action="error"):
        figure = plot_confusion_matrix(result.winner.test.compute_confusion_matrix())
        out.figure("confusion", figure, "Predictions.")
    assert [t.get_text() for t in figure.axes[0].get_xticklabels()] == ["Kidney renal… [1]", "[2]"]
    assert figure.axes[0].get_ylabel() == "True class"
    assert (
        "[1] is Kidney renal papillary cell carcinoma. [2] is 腎細胞がん."
        in metadata_records[0]["caption"]
    )


def test_answer_reports_tie(expression):
    text = " ".join(wording.answer(compare(*expression(signal=6), models=["lr", "gnb"])))
    assert text.startswith("Logistic regression and Gaussian NB tied as the best of 2")
    assert "did best" not in text


def test_cross_validated_interval_reflects_small_class_size():
    label = np.repeat([0, 1], [200, 11])
    ids = np.arange(len(label))
    test = ClassPredictions(["common", "rare"], ids, ids, ids * 0, label, label, np.eye(2)[label])
    low = proportion_confint(11, 11, method="jeffreys")[0]
    assert estimate_cv_score(test, "precision", positive="rare").low == pytest.approx(low)
    for metric in ("f1", "auc"):
        assert estimate_cv_score(test, metric, positive="rare").low < 0.85


def test_execute_removes_edited_parameter_defaults(tmp_path, monkeypatch):
    edited_source = 'files: list[str] = [\n    "private/é.csv",\n]  # yours\nseed: int = 3'
    cells = [
        new_code_cell(edited_source, metadata={"tags": ["parameters"]}),
        new_code_cell("files, seed"),
    ]
    metadata = {"language_info": {"name": "python"}}
    nbformat.write(new_notebook(cells=cells, metadata=metadata), tmp_path / "edited.ipynb")
    monkeypatch.setattr(notebooks, "NOTEBOOKS", tmp_path)
    notebooks.execute_notebook("edited", {"files": ["other.csv"]}, tmp_path / "report.ipynb")
    first, _, last = nbformat.read(tmp_path / "report.ipynb", 4).cells
    assert first.source == "files: list[str]  # yours\nseed: int = 3"
    assert last.outputs[0].data["text/plain"] == "(['other.csv'], 3)"
