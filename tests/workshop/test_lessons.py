"""The lessons, run cell by cell in this process, as a learner's kernel would run them."""

import ast
import re
from pathlib import Path

import matplotlib.pyplot as plt
import nbformat
import pytest
import yaml

from oncobench.workshop.building import (
    KEPT,
    LESSONS_DIRECTORY,
    WRITTEN,
    blank_solution,
    build_workshop,
)
from oncobench.workshop.feedback import BLANK_MESSAGE, NotYetError

LESSON_NAMES = sorted(path.name for path in LESSONS_DIRECTORY.glob("*.ipynb"))
ANSWERS = yaml.safe_load(Path(__file__).with_name("answers.yaml").read_text(encoding="utf-8"))


def read_code_cells(path):
    return [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]


def run_check(answer, check_source, namespace):
    """Return the check's reason for refusing ``answer``, or ``"accepted"``."""
    trial_namespace = dict(namespace)
    exec(answer, trial_namespace)
    try:
        exec(check_source, trial_namespace)
    except NotYetError as error:
        return str(error)
    return "accepted"


@pytest.mark.filterwarnings("ignore:FigureCanvasAgg is non-interactive")
@pytest.mark.parametrize("variant", ["solution", 0, 1])
@pytest.mark.parametrize("name", LESSON_NAMES)
def test_lesson_accepts_correct_answers_and_rejects_incorrect_ones(name, variant, tmp_path, capsys):
    plt.switch_backend("agg")
    build_workshop(LESSONS_DIRECTORY, tmp_path)
    solved = read_code_cells(tmp_path / "solutions" / name)
    unsolved = read_code_cells(tmp_path / name)
    namespace = {}
    failures = []
    # The effect of searching for a cut-point must not depend on the lesson's seed.
    is_survival_lesson = name.startswith("5_")
    seed = variant + 1 if is_survival_lesson and variant != "solution" else 0
    exercises = list(ANSWERS[Path(name).stem])
    for index, (cell, blanked) in enumerate(zip(solved, unsolved, strict=True)):
        if "solution" not in cell.metadata.get("tags", []):
            assert blanked.source == cell.source
            source = cell.source.replace("default_rng(0)", f"default_rng({seed})")
            if variant != "solution":  # Lesson 2's loop over shuffles is slow, so it is shortened.
                source = source.replace("for seed in range(20)", "for seed in range(2)")
            exec(source, namespace)
        elif variant != "solution":
            exec(exercises.pop(0)["correct"][variant], namespace)
        else:
            answers = exercises.pop(0)
            cases = [(BLANK_MESSAGE, blanked.source)]
            cases += [("accepted", answer) for answer in answers.get("equivalent", [])]
            cases += [case for entry in answers["incorrect"] for case in entry.items()]
            for expected, answer in cases:
                actual = run_check(answer, solved[index + 1].source, namespace)
                if expected not in actual:
                    failures.append((answer, expected, actual))
            exec(cell.source, namespace)
    plt.close("all")
    assert failures == []
    assert exercises == []
    if is_survival_lesson:
        median_count, search_count = (namespace["cut_p_values"] < 0.05).sum()
        assert search_count > median_count
    assert not re.search(r"\bnan\b", capsys.readouterr().out)


def test_blank_solution_keeps_names_and_comments_only():
    solution = "# Split.\na, b = divmod(\n    7, 2\n)\n\n\ndef f(x):\n    return x + 41"
    blanked = blank_solution(solution)
    assert blanked == "# Split.\na, b = ..., ...\n\n\ndef f(x):\n    return ..."
    assert ast.parse(blanked)


def test_build_workshop_keeps_edited_notebook(tmp_path):
    build_workshop(LESSONS_DIRECTORY, tmp_path)
    (tmp_path / LESSON_NAMES[0]).write_text("my answers")
    statuses = build_workshop(LESSONS_DIRECTORY, tmp_path)
    assert (statuses[LESSON_NAMES[0]], statuses[LESSON_NAMES[1]]) == (KEPT, WRITTEN)
    assert (tmp_path / LESSON_NAMES[0]).read_text() == "my answers"
