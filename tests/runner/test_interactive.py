"""``apply_parameters``: validation, and profiles in an interactive session."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
import yaml
from IPython.core.interactiveshell import InteractiveShell
from sklearn.naive_bayes import GaussianNB
from traitlets.config import Config

from oncobench.errors import UserError
from oncobench.paths import NOTEBOOKS
from oncobench.run_context import RunContext, use_run_context
from oncobench.runner import cell_guard, parameters
from oncobench.runner.interactive import apply_parameters

CELL = """profile: str = "starter"
cohorts: list[str] = ["starter/SRBCT/array"]
models: list[str] = ["lr"]
resamplers: list[str] = ["none"]
covariates: list[str] = ["age"]
features: PositiveInt = 10
folds: PositiveInt = 3"""
OPEN_VALUES = {"features": 500, "folds": 10}


@pytest.fixture
def namespace(tmp_path, monkeypatch):
    """The variables of the notebook "probe", which has a starter and an open profile."""
    write_notebook(tmp_path, CELL)
    monkeypatch.setattr(parameters, "NOTEBOOKS", tmp_path)
    monkeypatch.setattr(parameters, "PARAMS", tmp_path)
    defaults = {name: value for name, (_, value) in parameters.read_declarations("probe").items()}
    for profile, values in {"starter": defaults, "open": OPEN_VALUES}.items():
        (tmp_path / profile).mkdir()
        (tmp_path / profile / "probe.yaml").write_text(yaml.safe_dump(values))
    (tmp_path / "paper_cv").mkdir()
    return defaults


def write_notebook(directory, source):
    cell = nbformat.v4.new_code_cell(source, metadata={"tags": ["parameters"]})
    (directory / "probe.ipynb").write_text(json.dumps(nbformat.v4.new_notebook(cells=[cell])))


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("resamplers", ["smot"], "parameter resamplers: .*Did you mean 'smote'"),
        ("models", ["svn"], "parameter models: .*Did you mean 'svm'"),
        ("models", [3], r"models is \[3\]"),
        ("cohorts", ["starter/SRBCT/aray"], "parameter cohorts: No data set"),
        ("features", 0, "features is 0.*greater than 0"),
        ("covariates", "age", r"covariates is 'age'.*Write covariates = \['age'\]"),
        ("covariates", ["age", "age"], "covariates has 'age' more than once"),
        ("profile", "opne", "parameter profile: .*Did you mean 'open'"),
        ("profile", "paper_cv", "'paper_cv' does not run probe"),
    ],
)
def test_invalid_value_names_its_parameter(namespace, name, value, message):
    with pytest.raises(UserError, match=message):
        apply_parameters("probe", namespace | {name: value})


def test_profile_sets_only_parameters_at_their_defaults(namespace, tmp_path, capsys):
    # JupyterLab has saved the user's edits, which are therefore no defaults.
    write_notebook(tmp_path, CELL.replace("= 3", "= 4") + "\nmine = f(1)\npath: Path = Path()")
    namespace |= {"profile": "open", "folds": 4, "mine": 1}
    expected = namespace | {"features": 500}
    apply_parameters("probe", namespace)
    assert namespace == expected
    assert capsys.readouterr().out.splitlines()[1:] == [
        "  features = 500",
        "Kept your values of folds.",
    ]


def test_renamed_notebook_is_still_validated(namespace, tmp_path):
    shutil.move(tmp_path / "probe.ipynb", tmp_path / "mine.ipynb")
    apply_parameters("probe", namespace | {"models": ["lr", GaussianNB()]})
    with pytest.raises(UserError, match="parameter models"):
        apply_parameters("probe", namespace | {"models": ["svn"]})


def test_runner_changes_nothing(namespace, tmp_path, capsys):
    namespace["profile"] = "open"
    with use_run_context(RunContext(output_directory=tmp_path)):
        apply_parameters("probe", actual := dict(namespace))
    assert (actual, capsys.readouterr().out) == (namespace, "")


@pytest.mark.parametrize(
    ("values", "is_explained"),
    [
        ({"profile": "open"} | OPEN_VALUES, False),
        ({"profile": "open"}, True),
        ({"profile": "my_directory"}, False),
    ],
)
def test_injected_values_are_not_changed(namespace, capsys, values, is_explained):
    namespace |= values | {"In": ["", "# Parameters\nprofile = ..."]}
    apply_parameters("probe", actual := dict(namespace))
    assert actual == namespace
    assert ("was not applied" in capsys.readouterr().out) == is_explained


@pytest.mark.parametrize("notebook", sorted(path.stem for path in NOTEBOOKS.glob("[0-9]*.ipynb")))
def test_open_profile_gives_the_values_of_reproduce(notebook):
    namespace = parameters.read_defaults(notebook) | {"profile": "open"}
    apply_parameters(notebook, namespace)
    values = parameters.read_notebook_parameters("open", notebook) | {"profile": "open"}
    assert namespace == parameters.validate_parameters(notebook, values)


def test_your_cohort_takes_survival_models_paths_and_repeated_value_kinds():
    values = {"time": ["months"], "event": "dead", "models": ["cox"], "values": ["counts"] * 2}
    values["matrix_files"] = [Path("a.csv"), Path("b.csv")]
    apply_parameters("your_cohort", parameters.read_defaults("your_cohort") | values)


@pytest.mark.slow
def test_validation_imports_no_runner_library():
    script = """
import sys
from oncobench.runner.interactive import apply_parameters
apply_parameters("your_validation", {"profile": ""})
print(*{"nbformat", "papermill", "torch", "matplotlib", "oncobench.evaluation"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""


@pytest.mark.parametrize(
    ("failing_cell", "message"),
    [("apply_parameters(1 / 0)", "ZeroDivisionError"), ("profile = 'C:\\Users'", "SyntaxError")],
)
def test_guard_blocks_results_until_setup_succeeds(tmp_path, monkeypatch, failing_cell, message):
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    config = Config({"HistoryManager": {"enabled": False}})
    shell = InteractiveShell(ipython_dir=str(tmp_path), config=config)
    shell.user_ns |= {"out": [], "apply_parameters": print}
    cell_guard._register_guard(shell)
    shell.run_cell(failing_cell)
    assert message in str(shell.run_cell("out.append('stale')").error_in_exec)
    assert shell.run_cell("import os  # For cross-validation, and held out").success
    for cell in ("profile = ''", "apply_parameters()", "out.append('current')"):
        assert shell.run_cell(cell).success
    assert shell.user_ns["out"] == ["current"]
