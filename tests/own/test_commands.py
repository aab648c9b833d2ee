"""``oncobench compare`` and ``oncobench predict``, on files."""

import errno
import html
import json
import re
import subprocess
import sys
import time
import warnings

import nbformat
import numpy as np
import pandas as pd
import pytest

from oncobench import cli, load_model
from oncobench.errors import NotebookError
from oncobench.own import comparison, reporting

NAMES = ("=1+1", "<b>ER</b> $x$", 'Lüm "A" {0}')
MATRIX = "rna {x} 'a'.csv"


@pytest.fixture(scope="module")
def files(tmp_path_factory, expression):
    directory = tmp_path_factory.mktemp("private_place")
    X, y = expression(names=NAMES, signal=2)
    X.iloc[1] = X.iloc[0]
    X.T.to_csv(directory / MATRIX)
    y.to_frame().assign(batch=["b1"] * 20 + ["b1", "b2", "b2"] * 13 + ["b2"]).to_csv(
        directory / "labels.csv"
    )
    expression(signal=2, seed=1)[0].rename({"S1-000": "@id"}).to_csv(directory / "new.csv")
    return directory


@pytest.fixture
def run_command(files, monkeypatch, capsys):
    """Run a command in this process, and return its message if it fails, else its output."""
    monkeypatch.chdir(files)

    def run_command(*arguments, fails=False):
        monkeypatch.setattr(sys, "argv", ["oncobench", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        assert bool(stop.value.code) == fails, stop.value.code
        return str(stop.value.code) if fails else capsys.readouterr().out

    return run_command


COMPARE = ["compare", MATRIX, "--labels", "labels.csv", "--models", "knn, cnb", "--folds", "3"]


def read_files(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def test_compare_report_starts_with_conclusion_and_reruns(run_command, files, monkeypatch):
    out = files / "results"
    assert "Balanced accuracy" in run_command(*COMPARE[:4], "--models", "knn,svm", "--out", out)
    page = (out / "report.html").read_text(encoding="utf-8")
    body = page.partition("<body>")[2]
    text = " ".join(html.unescape(re.sub(r"<[^>]+>", " ", body)).split())
    assert re.match(r"Which model works best on this cohort\? (KNN|SVM) did best of 2", text)
    for expected in (
        "batch' is confounded",
        "identical or nearly",
        "shares patients' data",
        *NAMES,
    ):
        assert expected in text
    for unexpected in ("private_place", "Profile", "substitute", "import ", "matrix_files"):
        assert unexpected not in text
    assert "<b>ER" not in page
    for anchor in ("principal-components-and-outliers", "ranked-features", "limits"):
        assert f'<a href="#{anchor}">' in page
    assert page.count('src="data:image/png') == 7
    assert not re.search(r'(src|href)="(?!data:|#)', page)

    # Jupyter runs it in the output directory, from the input files.
    notebook = nbformat.read(out / "report.ipynb", 4)
    assert "private_place" not in nbformat.writes(notebook)
    cells = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
    monkeypatch.chdir(out)
    exec("\n".join(cells[:4]), namespace := {})
    assert f"{namespace['comparison'].score.value:.3f} (95% interval" in text


def test_output_files_have_expected_columns_and_escape_formulas(run_command, tmp_path):
    run_command(*COMPARE, "--no-report", "--out", tmp_path)
    run_command("predict", tmp_path, "new.csv", "--out", tmp_path / "new.csv")
    leaderboard, held_out, new = (
        pd.read_csv(tmp_path / f"{name}.csv") for name in ("leaderboard", "predictions", "new")
    )
    scores = "balanced_accuracy balanced_accuracy_low balanced_accuracy_high macro_f1 mcc auc"
    assert list(leaderboard) == f"model resampler status reason {scores} seconds".split()
    classes = [f"p_{name}" for name in sorted(NAMES)]
    first = ["sample", "fold", "model", "resampler", "label", "predicted"]
    assert list(held_out) == [*first, *classes]
    assert list(new) == ["sample", "predicted", *classes]
    assert set(held_out["label"]) == set(new["predicted"]) == {"'=1+1", *NAMES[1:]}
    assert new["sample"][0] == "'@id"
    assert load_model(tmp_path).classes == sorted(NAMES)
    assert not list(tmp_path.glob("report.*"))


def test_compare_rerun_keeps_user_files_and_removes_stale_results(run_command, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    run_command(*COMPARE, "--models", "gnb", "--no-report", "--out", tmp_path)
    assert len(pd.read_csv(tmp_path / "leaderboard.csv")) == 5
    run_command(*COMPARE[:4], "--models", "lgbm", "--folds", "2", "--no-report", "--out", tmp_path)
    assert (tmp_path / "model" / "lightgbm.txt").exists()
    run_command(*COMPARE, "--no-report", "--out", tmp_path)
    assert not (tmp_path / "model" / "lightgbm.txt").exists()
    assert (tmp_path / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("name", ["leaderboard.csv", "report.html", "model"])
def test_compare_rejects_file_conflict_before_reading(run_command, tmp_path, monkeypatch, name):
    monkeypatch.delattr(comparison, "read_cohort")
    (tmp_path / name).write_text("mine")
    (tmp_path / ".oncobench.json").write_text("{")
    before = read_files(tmp_path)
    assert "did not write" in run_command(*COMPARE, "--out", tmp_path, fails=True)
    assert read_files(tmp_path) == before


def test_compare_failure_preserves_earlier_results(run_command, tmp_path, monkeypatch):
    def fail_rendering(*arguments):
        raise NotebookError("rendering failed")

    run_command(*COMPARE, "--no-report", "--out", tmp_path)
    before = read_files(tmp_path)
    monkeypatch.setattr(reporting, "write_page", fail_rendering)
    assert run_command(*COMPARE, "--seed", "1", "--out", tmp_path, fails=True) == "rendering failed"
    assert read_files(tmp_path) == before


def test_predict_overwrites_only_its_own_files(run_command, tmp_path, files):
    run_command(*COMPARE, "--no-report", "--out", tmp_path)
    for _ in range(2):
        assert "0.0% of the" in run_command(
            "predict", tmp_path, "new.csv", "--out", tmp_path / "a.csv"
        )
    before = read_files(tmp_path) | read_files(files)
    for existing_path in (
        "new.csv",
        tmp_path / "predictions.csv",
        tmp_path / "model/estimators.skops",
    ):
        assert "did not write" in run_command(
            "predict", tmp_path, "new.csv", "--out", existing_path, fails=True
        )
    assert read_files(tmp_path) | read_files(files) == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["compare", "absent.csv", "--target", "subtype"], "absent.csv"),
        (["compare", "new.csv"], "There are no labels"),
        (["compare", "new.csv", "--labels", "labels.csv"], "shares no sample"),
        (["compare", "new.csv", "--target", "GENE1"], "continuous"),
        ([*COMPARE, "--id-column", "barcode"], "no column 'barcode'"),
        ([*COMPARE, "--models", "svn"], "Did you mean 'svm'"),
        (["predict", ".", "new.csv"], "holds no saved model"),
    ],
)
def test_command_reports_user_error_and_writes_nothing(run_command, tmp_path, arguments, message):
    assert message in run_command(*arguments, "--out", tmp_path / "out", fails=True)
    assert not list(tmp_path.iterdir())


def test_mistyped_column_gives_one_message(run_command, tmp_path, capsys):
    message = run_command(*COMPARE, "--target", "subtpe", "--out", tmp_path / "out", fails=True)
    assert message.endswith("Did you mean 'subtype'?")
    assert capsys.readouterr() == ("", f"Reading {MATRIX}\n")


def test_full_disk_gives_one_message_with_the_path(run_command, tmp_path, monkeypatch):
    def raise_disk_full(*arguments, **options):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setenv("ONCOBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(np, "savez", raise_disk_full)
    message = run_command(*COMPARE, "--no-report", "--out", tmp_path / "out", fails=True)
    assert message.startswith(f"There is no room left to write in {tmp_path / 'cache'}")
    assert not (tmp_path / "out").exists()


def test_long_class_names_give_no_warning(run_command, tmp_path, expression):
    names = [f"{name}, with a description that is far too long for an axis. " * 3 for name in "AB"]
    X, y = expression((10, 10), genes=12, names=names)
    X.join(y).to_csv(tmp_path / "cohort.csv")
    options = ["--target", "subtype", "--models", "gnb", "--folds", "2", "--out", tmp_path / "out"]
    with warnings.catch_warnings(record=True) as caught_warnings:
        warnings.simplefilter("always", UserWarning)
        run_command("compare", tmp_path / "cohort.csv", *options)
    assert [str(item.message) for item in caught_warnings if item.category is UserWarning] == []


@pytest.mark.parametrize("arguments", [["compare", "--help"], ["predict", "--fource"]])
def test_help_and_usage_errors_import_no_numerical_library(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "oncobench", *arguments]
    completed = subprocess.run(command, capture_output=True, text=True)
    assert "Usage:" in completed.stdout + completed.stderr
    assert not re.search(r"\| +(numpy|pandas)$", completed.stderr, re.MULTILINE)


def test_compare_applies_read_options_and_writes_summary(run_command, tmp_path):
    options = ["--ignore", "GENE1,GENE2", "--ignore", "GENE3", "--exclude-labels", NAMES[0]]
    run_command(
        *COMPARE, *options, "--values", "as-is", "--group", "none", "--no-report", "--out", tmp_path
    )
    summary = json.loads((tmp_path / "summary.json").read_bytes())
    keys = "format task metric samples winner score low high chance beats_chance quotable findings"
    assert set(keys.split()) <= set(summary)
    assert (summary["samples"], summary["chance"], summary["quotable"]) == (40, 0.5, True)
    assert len(load_model(tmp_path).features) == 57


def test_save_rejects_directory_of_other_result_type(run_command, tmp_path):
    run_command(*COMPARE, "--no-report", "--out", tmp_path / "results")
    load_model(tmp_path / "results").save(tmp_path / "alone")
    before = read_files(tmp_path)
    with pytest.raises(ValueError, match="results of another kind"):
        load_model(tmp_path / "alone").save(tmp_path / "results")
    assert "another kind" in run_command(*COMPARE, "--out", tmp_path / "alone", fails=True)
    assert read_files(tmp_path) == before


def test_compare_backs_up_edited_file(run_command, tmp_path):
    for text in ("mine", "mine again", None):
        run_command(*COMPARE, "--no-report", "--out", tmp_path)
        if text:
            (tmp_path / "leaderboard.csv").write_text(text)
    backups = {path.name: path.read_text() for path in tmp_path.rglob("*edited*")}
    assert backups == {"leaderboard.edited.csv": "mine", "leaderboard.edited-2.csv": "mine again"}


def test_compare_replaces_format_1_directory_and_keeps_its_report(run_command, format_1):
    out = format_1 / "results"
    record = json.loads((out / ".oncobench.json").read_bytes())
    (out / "report.ipynb").write_text("edited")
    (out / ".oncobench.json").write_text(
        json.dumps(record | {"files": [*record["files"], "report.ipynb"]})
    )
    assert load_model(out).classes == ["a", "b", "c"]
    run_command(*COMPARE, "--no-report", "--out", out)
    assert load_model(out).classes == sorted(NAMES)
    assert [path.read_text() for path in out.rglob("*edited*")] == ["edited"]


def test_compare_replaces_format_2_directory(run_command, format_2):
    out = format_2 / "results"
    assert load_model(out).classes == ["a", "b", "c"]
    run_command(*COMPARE, "--no-report", "--out", out)
    assert load_model(out).classes == sorted(NAMES)
    assert not list(out.rglob("*edited*"))


def test_killed_run_leaves_only_private_removable_files(run_command, files, tmp_path, monkeypatch):
    monkeypatch.setenv("ONCOBENCH_CACHE", str(cache := tmp_path / "cache"))
    command = [sys.executable, "-m", "oncobench", *COMPARE, "--out", tmp_path / "out"]
    with subprocess.Popen(command, cwd=files, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not list(cache.glob("scratch/*/*.npy")):
            time.sleep(0.01)
        process.kill()
    assert list(cache.glob("scratch/*/*.npy"))
    assert not (cache / "scratch").stat().st_mode & 0o077
    run_command("cache", "--clear", "all")
    assert not list(cache.rglob("*.npy"))
    run_command(*COMPARE, "--no-report", "--out", tmp_path / "out")
    assert not list((tmp_path / "out").glob(".partial*"))
