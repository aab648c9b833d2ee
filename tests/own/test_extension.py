"""A new task, metric or check is one entry in one registry, and every workflow then supports it."""

import ast
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mean_absolute_error

import oncobench
from oncobench import compare, predict, validate
from oncobench.checks import registry as check_registry
from oncobench.checks.registry import Check, Stage
from oncobench.diagnostics import Diagnostic, Severity
from oncobench.own.prediction_sections import SECTIONS
from oncobench.stats.metrics import METRICS, Metric
from oncobench.stats.regression_predictions import RegressionPredictions
from oncobench.tasks import Task
from oncobench.tasks.registry import TASKS

PACKAGE_DIRECTORY = Path(oncobench.__file__).parent


@pytest.fixture
def dose_task(monkeypatch):
    class Dose(Task):  # Local, so that it is pickled by value for the workers.
        """A positive quantity, which is modelled on a log scale."""

        name = "dose"
        predictions_class = RegressionPredictions
        model_group = "continuous"
        default_models = ("lr", "knn")
        baselines = ("mean", "shuffled")
        report_sections = ("predicted_against_observed",)

        @staticmethod
        def get_strata(y):
            return (y > y.median()).map({True: "high dose", False: "low dose"})

        def encode_labels(self, y):
            return np.log(y.to_numpy(float))

        def tabulate_predictions(self, predicted, proba, fit_summary):
            return pd.DataFrame({"predicted": np.exp(predicted)})

        @classmethod
        def describe_outcome(cls, column, y):
            return f"the logarithm of '{column}'"

    monkeypatch.setitem(TASKS, Dose.name, Dose)


@pytest.fixture
def mae_metric(monkeypatch):
    metric = Metric(
        "mae",
        "mean absolute error",
        "continuous",
        lambda data: abs(data.label - data.predicted) @ data.weights / data.weights.sum(axis=0),
        chance=lambda data: abs(data.label - np.median(data.label)).mean(),
        greater_is_better=False,
        maximum=np.inf,
    )
    monkeypatch.setitem(METRICS, metric.name, metric)


@pytest.fixture
def size_check(monkeypatch):
    def check_cohort_size(context):
        count = len(context.X)
        yield Diagnostic("size.small", Severity.WARNING, t"Only {count} samples.")

    check = Check("cohort_size", Stage.FEATURES, check_cohort_size)
    monkeypatch.setattr(check_registry, "CHECKS", [*check_registry.CHECKS, check])


@pytest.mark.usefixtures("dose_task", "mae_metric", "size_check")
def test_new_task_metric_and_check_run_through_every_workflow(make_study, tmp_path):
    training, new = make_study("continuous", 80), make_study("continuous", 50, seed=1)
    training_directory, validation_directory = tmp_path / "training", tmp_path / "validation"

    comparison = compare(
        training.X, training.labels, task="dose", metric="mae", folds=3, out=training_directory
    )
    scores = comparison.leaderboard.set_index("model")["mae"]
    assert set(scores.index) == {"lr", "knn", "mean", "shuffled"}
    assert scores[comparison.winner.model.name] == scores.min()
    assert comparison.beats_chance

    validation = validate(training_directory, new.X, new.labels, out=validation_directory)
    predicted = predict(training_directory, new.X)["predicted"]
    expected = mean_absolute_error(np.log(new.labels["y"]), np.log(predicted))
    assert validation.score.value == pytest.approx(expected, rel=1e-4)

    for directory, sample_count in (training_directory, 80), (validation_directory, 50):
        summary = json.loads((directory / "summary.json").read_bytes())
        assert (summary["task"], summary["metric"]) == ("dose", "mae")
        assert [finding["code"] for finding in summary["findings"]] == ["size.small"]
        page = (directory / "report.html").read_text(encoding="utf-8")
        assert "mean absolute error" in page
        assert f"Only {sample_count} samples." in page
        assert (directory / "figures/predicted.png").exists()
        assert not (directory / "tables/measures.csv").exists()
    assert "the logarithm of" in (training_directory / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("task", TASKS.values())
def test_task_names_only_registered_sections(task):
    assert set(task.report_sections) <= SECTIONS.keys()


def find_task_branches(source):
    """Return the expressions in ``source`` that test for a task, or for its type of predictions."""
    class_names = {
        cls.__name__ for task in TASKS.values() for cls in (task, task.predictions_class)
    }

    def is_task_reference(node):
        match node:
            case ast.Constant(value=str(name)):
                return name in TASKS
            case ast.Name(id=name):
                return name in class_names
            case ast.Attribute(value=owner, attr=name):
                return name in class_names or (name == "name" and is_task_reference(owner))
            case ast.Tuple(elts=items) | ast.List(elts=items) | ast.Set(elts=items):
                return any(map(is_task_reference, items))
            case ast.BinOp(left=left, op=ast.BitOr(), right=right):
                return is_task_reference(left) or is_task_reference(right)
        return False

    def is_task_branch(node):
        match node:
            case ast.Compare(left=left, comparators=comparators):
                return any(map(is_task_reference, [left, *comparators]))
            case ast.Call(func=ast.Name(id="isinstance" | "issubclass"), args=[_, classes]):
                return is_task_reference(classes)
            case ast.MatchValue(value=reference) | ast.MatchClass(cls=reference):
                return is_task_reference(reference)
            case ast.Dict(keys=keys):
                return sum(map(is_task_reference, keys)) > 1
        return False

    return [ast.unparse(node) for node in ast.walk(ast.parse(source)) if is_task_branch(node)]


@pytest.mark.parametrize(
    "source",
    [
        "cohort.task is Survival",
        "model.task != Survival.name",
        "task.name in ('classes', 'other')",
        f"isinstance(test, int | {RegressionPredictions.__name__})",
        "{'classes': 1, 'survival': 2}",
        "match task:\n    case 'survival': pass",
    ],
)
def test_find_task_branches_detects_each_notation(source):
    assert len(find_task_branches(source)) == 1


def test_no_module_outside_tasks_branches_on_the_task():
    branches = {
        path.relative_to(PACKAGE_DIRECTORY).as_posix(): find_task_branches(path.read_bytes())
        for path in PACKAGE_DIRECTORY.rglob("*.py")
        if path.parent != PACKAGE_DIRECTORY / "tasks"
    }
    # Its one dictionary lists the models of each ``Task.model_group``, which are named as tasks.
    assert len(branches.pop("models/registry.py")) == 1
    assert {path: expressions for path, expressions in branches.items() if expressions} == {}
