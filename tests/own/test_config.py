"""The command, the function, the configuration and the notebook have the same options."""

import ast
from dataclasses import FrozenInstanceError, fields
from inspect import Parameter, signature

import nbformat
import pytest
from typer.testing import CliRunner

from oncobench import cli, compare, predict, validate
from oncobench.errors import UserError
from oncobench.own import comparison
from oncobench.own.config import (
    DERIVED_FIELDS,
    EXECUTION_OPTIONS,
    ComparisonConfig,
    ValidationConfig,
)
from oncobench.own.reporting import COMPUTATION_TAG
from oncobench.own.trained import TrainedModel
from oncobench.paths import NOTEBOOKS

INPUTS = {"context", "self", "model", "matrices", "labels"}


def get_defaults(function):
    parameters = signature(function).parameters
    return {name: parameters[name].default for name in parameters.keys() - INPUTS}


def parse_tagged_cell(notebook_name, tag):
    cells = nbformat.read(NOTEBOOKS / f"{notebook_name}.ipynb", 4).cells
    (source,) = [cell.source for cell in cells if tag in cell.metadata.get("tags", [])]
    return ast.parse(source)


@pytest.mark.parametrize(
    ("command", "function"),
    [(cli.compare, compare), (cli.validate, validate), (cli.predict, predict)],
)
def test_command_and_function_have_same_options(command, function):
    command_defaults, function_defaults = get_defaults(command), get_defaults(function)
    assert command_defaults.keys() - function_defaults.keys() <= {"out"}
    for name, default in function_defaults.items():
        # The command passes no keyword for an option that is None.
        assert command_defaults[name] in (default, None, Parameter.empty), name
        assert name in function.__doc__


def test_predict_function_and_method_have_same_options():
    assert get_defaults(predict) == get_defaults(TrainedModel.predict)


@pytest.mark.parametrize(
    ("function", "config_type", "fixed_options"),
    [
        (compare, ComparisonConfig, set()),
        (validate, ValidationConfig, ValidationConfig.UNUSED_OPTIONS),
    ],
)
def test_function_and_config_have_same_options(function, config_type, fixed_options):
    defaults = get_defaults(function)
    assert {
        field.name for field in fields(config_type)
    } - DERIVED_FIELDS == defaults.keys() | fixed_options
    assert config_type(**defaults) == config_type()


@pytest.mark.parametrize(
    ("notebook_name", "function", "build_parameters"),
    [
        ("your_cohort", compare, lambda: ComparisonConfig().build_notebook_parameters("m", None)),
        (
            "your_validation",
            validate,
            lambda: ValidationConfig().build_notebook_parameters("model", "m", None),
        ),
    ],
)
def test_notebook_declares_and_passes_every_option(notebook_name, function, build_parameters):
    parameters = build_parameters()
    declarations = parse_tagged_cell(notebook_name, "parameters").body
    declared = {node.target.id: ast.literal_eval(node.value) for node in declarations}
    assert declared | {"matrix_files": [], "model_folder": ""} == parameters | {
        "matrix_files": [],
        "model_folder": "",
    }
    (call,) = [
        node
        for node in ast.walk(parse_tagged_cell(notebook_name, COMPUTATION_TAG))
        if isinstance(node, ast.Call) and ast.unparse(node.func) == function.__name__
    ]
    arguments = {keyword.arg: ast.unparse(keyword.value) for keyword in call.keywords}
    assert arguments.keys() == get_defaults(function).keys() - EXECUTION_OPTIONS
    assert all(value.removesuffix(" or None") == name for name, value in arguments.items())


def test_config_is_validated_and_frozen():
    with pytest.raises(UserError, match="--specificity"):
        ComparisonConfig(specificity=90)
    with pytest.raises(FrozenInstanceError):
        ComparisonConfig().seed = 1


def test_command_passes_lists(monkeypatch):
    keywords = {}
    monkeypatch.setattr(comparison, "compare", keywords.update)
    options = ["--ignore", "a b, c", "--ignore", "d", "--models", "lr svm,rf", "--filter", "k=1,2"]
    CliRunner().invoke(cli.app, ["compare", "x,y.csv", *options, "--dry-run"])
    assert keywords["ignore"] == ["a b", "c", "d"]
    assert keywords["models"] == ["lr", "svm", "rf"]
    assert [*map(str, keywords["matrices"]), *keywords["filter"]] == ["x,y.csv", "k=1,2"]
