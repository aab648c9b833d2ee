"""The files that ``compare``, ``validate`` and ``predict`` write."""

import contextlib
import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path

import pandas as pd

from oncobench.errors import UserError
from oncobench.own.result import ComparisonResult
from oncobench.own.signature_result import Validation
from oncobench.own.storage import ESTIMATORS_FILE
from oncobench.own.trained import DESCRIPTION_FILE
from oncobench.report.directories import explain_full_disk, replace_directory
from oncobench.report.tables import write_csv
from oncobench.tasks.registry import TASKS
from oncobench.temporary import write_atomically

_SUMMARY_FILE = "summary.json"
_ROLES_FILE = "tables/column_roles.csv"
_REPORT_FILES = ["report.html", "report.ipynb"]


@contextlib.contextmanager
def stage_comparison(
    output_directory: str | Path, *, include_report: bool, include_model: bool = True
) -> Iterator[Callable[[ComparisonResult], None]]:
    """Check ``output_directory``, and yield the function that writes a result for it.

    The files replace the earlier results only if the block succeeds.
    """
    expected_files = ["leaderboard.csv", "predictions.csv", _SUMMARY_FILE, _ROLES_FILE]
    if include_report:
        expected_files += _REPORT_FILES
    if include_model:
        expected_files += [f"model/{DESCRIPTION_FILE}", f"model/{ESTIMATORS_FILE}"]

    def write_result(result: ComparisonResult) -> None:
        leaderboard = result.leaderboard.drop(columns=["title", "family"])
        write_csv(leaderboard, staging_directory / "leaderboard.csv")
        write_csv(result.predictions, staging_directory / "predictions.csv")
        if len(result.repeated_predictions):
            write_csv(result.repeated_predictions, staging_directory / "repeated_predictions.csv")
        if len(result.panel):
            write_csv(result.panel, staging_directory / "panel.csv")
        if include_model:
            result.model.write_files(staging_directory / "model")
        _write_summary_and_roles(result, staging_directory)
        if include_report:
            from oncobench.own.reporting import render_report  # Imports Matplotlib.

            render_report("your_cohort", "comparison", result, staging_directory, destination)

    destination = Path(output_directory)
    with replace_directory(destination, expected_files) as staging_directory:
        yield write_result


@contextlib.contextmanager
def stage_validation(
    output_directory: str | Path, *, include_report: bool
) -> Iterator[Callable[[Validation], None]]:
    """Do what ``stage_comparison`` does, for the result of ``validate``."""
    expected_files = ["validation.csv", _SUMMARY_FILE, _ROLES_FILE]
    if include_report:
        expected_files += _REPORT_FILES

    def write_result(result: Validation) -> None:
        write_csv(result.predictions, staging_directory / "validation.csv")
        _write_summary_and_roles(result, staging_directory)
        if include_report:
            from oncobench.own.reporting import render_report

            render_report("your_validation", "validation", result, staging_directory, destination)

    destination = Path(output_directory)
    with replace_directory(destination, expected_files) as staging_directory:
        yield write_result


def _write_summary_and_roles(result: ComparisonResult | Validation, directory: Path) -> None:
    (directory / _ROLES_FILE).parent.mkdir(exist_ok=True)
    write_csv(result.roles, directory / _ROLES_FILE)
    text = json.dumps(result.summary, indent=1, ensure_ascii=False)
    (directory / _SUMMARY_FILE).write_text(text + "\n", encoding="utf-8")


def check_predictions_file(path: Path) -> None:
    """Raise ``UserError`` if ``path`` holds anything other than earlier predictions."""
    if path.is_dir():
        raise UserError(f"{path} is a directory. Give --out a file, such as {path / 'new.csv'}.")
    if path.is_file() and path.stat().st_size:
        header = []
        with contextlib.suppress(ValueError, OSError):
            header = pd.read_csv(path, nrows=0).columns.tolist()
        task_columns = "|".join(task.prediction_columns_pattern for task in TASKS.values())
        pattern = rf"sample\n({task_columns})(\n(feature|value|effect)_\d)*"
        if not re.fullmatch(pattern, "\n".join(header)):
            raise UserError(
                f"{path} exists, and `oncobench predict` did not write it.\n"
                "Nothing was changed. Move it, or choose another file with --out."
            )


def write_predictions(table: pd.DataFrame, path: Path) -> None:
    """Write ``table`` to ``path``, atomically if that is a regular file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.is_symlink() or (path.exists() and not path.is_file()):  # Such as /dev/stdout.
        with explain_full_disk(path):
            write_csv(table, path)
        return
    with write_atomically(path) as temporary_path:
        write_csv(table, temporary_path)
