import sys
from dataclasses import replace
from importlib import metadata

import numpy as np
import pytest

from oncobench import Grid, KFold, Model, evaluate
from oncobench.evaluation.engine import fingerprints
from oncobench.evaluation.engine.workers import LocalExecutor
from oncobench.models.steps import TopFeatures
from oncobench.paths import get_cache_directory

SOURCE = '''
from sklearn.naive_bayes import GaussianNB
from my_constants import SMOOTHING

class Custom(GaussianNB):
    """A docstring."""
'''


def clear_code_digests():
    fingerprints._compute_module_digest.cache_clear()
    fingerprints._inspect_module.cache_clear()


@pytest.fixture
def list_refitted(monkeypatch, tmp_path):
    """Return a function that evaluates with a private cache, and lists the estimators fitted."""
    monkeypatch.setenv("ONCOBENCH_CACHE", str(tmp_path / "cache"))
    names = []

    def run_in_process(executor, requests, limits):
        for index, request in enumerate(requests):
            names.append(type(request.learner.estimator).__name__)
            yield index, request()

    def run(cohorts, grid):
        names.clear()
        evaluate(cohorts, grid, KFold(2))
        return sorted(names)

    monkeypatch.setattr(LocalExecutor, "run_requests", run_in_process)
    yield run
    monkeypatch.undo()
    clear_code_digests()


GRID = Grid(["lr", "dt"], baselines=False)
LR, DT = ["LogisticRegression"] * 2, ["DecisionTreeClassifier"] * 2


def test_changed_data_invalidates_only_its_cohort(simulate, list_refitted):
    first, second = simulate(name="a"), simulate(name="b", seed=1)
    assert len(list_refitted([first, second], GRID)) == 8
    assert list_refitted([second, replace(first, name="renamed")], GRID) == []
    second.X.iloc[3, 4] += 0.001
    assert list_refitted([first, second], GRID) == DT + LR
    second.y.iloc[0] = "class1"
    assert list_refitted([first, second], GRID) == DT + LR


def test_changed_setting_invalidates_only_dependent_fits(simulate, list_refitted):
    cohort = simulate()
    list_refitted(cohort, GRID)
    assert list_refitted(cohort, replace(GRID, settings={"lr": {"C": 0.5}})) == LR
    assert list_refitted(cohort, replace(GRID, rounds=7)) == []
    assert list_refitted(cohort, replace(GRID, models=["dt", "lr", "gnb"])) == ["GaussianNB"] * 2
    assert list_refitted(cohort, replace(GRID, steps=[TopFeatures(5)])) == DT + LR
    assert list_refitted(cohort, replace(GRID, steps=[TopFeatures(6)])) == DT + LR
    assert list_refitted(cohort, replace(GRID, seed=1)) == DT + LR


def test_changed_code_invalidates_only_its_model(simulate, list_refitted, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    module, constants = tmp_path / "my_model.py", tmp_path / "my_constants.py"
    module.write_text(SOURCE)
    constants.write_text("SMOOTHING = 1\n")
    cohort, grid = simulate(), replace(GRID, models=["lr", Model("custom", "my_model:Custom")])
    list_refitted(cohort, grid)

    for path, text, expected in [
        (module, SOURCE.replace("A docstring", "Reworded") + "# A comment.\n", []),
        (module, SOURCE + "    tweak = 1\n", ["Custom"] * 2),
        (constants, "SMOOTHING = 2\n", ["Custom"] * 2),
    ]:
        path.write_text(text)
        clear_code_digests()
        assert list_refitted(cohort, grid) == expected
    del sys.modules["my_model"], sys.modules["my_constants"]


def test_new_library_version_invalidates_its_fits(simulate, list_refitted, monkeypatch):
    list_refitted(simulate(), GRID)
    get_version = metadata.version
    monkeypatch.setattr(
        metadata, "version", lambda name: "99" if name == "scikit-learn" else get_version(name)
    )
    clear_code_digests()
    assert list_refitted(simulate(), GRID) == DT + LR


def test_corrupt_cache_entry_is_recomputed(simulate, list_refitted):
    list_refitted(simulate(), GRID)
    entry = next(get_cache_directory("cells").glob("*/*.npz"))
    entry.write_bytes(entry.read_bytes()[:100])
    assert len(list_refitted(simulate(), GRID)) == 1
    assert list(get_cache_directory("scratch").iterdir()) == []


def test_results_do_not_depend_on_worker_count_or_cache(simulate, monkeypatch, tmp_path):
    probabilities = []
    for cache_name, jobs in [("one", 1), ("two", 2), ("two", 1)]:
        monkeypatch.setenv("ONCOBENCH_CACHE", str(tmp_path / cache_name))
        results = evaluate(simulate(), Grid(["lr", "rf"]), KFold(2), jobs=jobs)
        probabilities.append([run.test.proba for run in results])
    np.testing.assert_array_equal(probabilities[0], probabilities[1])
    np.testing.assert_array_equal(probabilities[0], probabilities[2])
