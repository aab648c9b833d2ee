"""The suggestions in each notebook's ``**Try:**`` paragraph are valid, and run.

A suggestion is a backticked assignment of a literal, or several that are joined by semicolons.
"""

import ast
import re
from functools import cache

import nbformat
import pytest

from oncobench.paths import NOTEBOOKS
from oncobench.run_context import RunContext
from oncobench.runner import parameters
from oncobench.runner.notebooks import execute_notebook

NOTEBOOK_NAMES = sorted(path.stem for path in NOTEBOOKS.glob("*.ipynb"))
NUMBERED_NAMES = [name for name in NOTEBOOK_NAMES if name[0].isdigit()]


@cache
def read_cells(notebook):
    return nbformat.read(NOTEBOOKS / f"{notebook}.ipynb", 4).cells


def find_suggestions(markdown):
    """Return the code spans of the ``**Try:**`` paragraph that begin as assignments do."""
    spans = re.findall(r"`([^`]+)`", markdown.partition("**Try:**")[2])
    return [span.replace("\n", " ") for span in spans if re.match(r"\w+\s*=", span)]


def list_suggestions(notebook):
    cells = [cell for cell in read_cells(notebook) if cell.cell_type == "markdown"]
    return find_suggestions(cells[-1].source)


def parse_suggestion(source):
    values = {}
    for statement in ast.parse(source).body:
        (target,) = statement.targets
        values[target.id] = ast.literal_eval(statement.value)
    return values


def build_parameters(notebook, suggestion):
    """Return the validated smoke parameters, with the values of ``suggestion``."""
    values = parameters.read_notebook_parameters("smoke", notebook) | {"profile": "smoke"}
    return parameters.validate_parameters(notebook, values | parse_suggestion(suggestion))


SUGGESTIONS = [(name, source) for name in NOTEBOOK_NAMES for source in list_suggestions(name)]


def test_suggestions_are_parsed_from_the_try_paragraph():
    markdown = 'With `seed = 1`.\n\n**Try:** `a = 3; b =\n["x"]`, or other `models`; `c = None`.'
    actual = list(map(parse_suggestion, find_suggestions(markdown)))
    assert actual == [{"a": 3, "b": ["x"]}, {"c": None}]


@pytest.mark.parametrize("notebook", NUMBERED_NAMES)
def test_notebook_has_a_suggestion(notebook):
    assert list_suggestions(notebook)


@pytest.mark.parametrize("notebook", NOTEBOOK_NAMES)
def test_notebook_applies_its_parameters_first(notebook):
    cells = [cell for cell in read_cells(notebook) if cell.cell_type == "code"]
    index = next(i for i, cell in enumerate(cells) if "parameters" in cell.metadata.get("tags", []))
    assert cells[index + 1].source.splitlines()[0] == f'apply_parameters("{notebook}", globals())'


@pytest.mark.parametrize(("notebook", "suggestion"), SUGGESTIONS)
def test_suggestion_is_valid_and_changes_a_default(notebook, suggestion):
    build_parameters(notebook, suggestion)
    defaults = parameters.read_defaults(notebook)
    assert defaults | parse_suggestion(suggestion) != defaults


@pytest.mark.slow
@pytest.mark.xdist_group("suggestions")  # One worker, so that all share the session's fit cache.
@pytest.mark.parametrize(("notebook", "suggestion"), SUGGESTIONS)
def test_suggestion_runs(notebook, suggestion, tmp_path):
    warnings = []
    execute_notebook(
        notebook,
        build_parameters(notebook, suggestion),
        tmp_path / f"{notebook}.ipynb",
        context=RunContext(strict=True),
        write_stderr=warnings.append,
    )
    assert warnings == []
    assert list(tmp_path.glob("tables/*.csv"))
