import gc
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

from oncobench import compare, speed_up_imports, validate
from oncobench.data.cohort import Cohort, Source
from oncobench.data.own_cohort import read_cohort
from oncobench.own import model_selection


def pytest_collection_finish():
    """Keep the garbage collector from scanning the libraries and the test items repeatedly."""
    speed_up_imports()
    gc.freeze()


@pytest.fixture(autouse=True, scope="session")
def private_cache(tmp_path_factory):
    """Use a temporary cache, no user data directory, and one job (pytest parallelises)."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setenv("ONCOBENCH_CACHE", str(tmp_path_factory.mktemp("cache")))
        monkeypatch.setenv("ONCOBENCH_JOBS", "1")
        monkeypatch.delenv("ONCOBENCH_DATA", raising=False)
        yield


@pytest.fixture(autouse=True, scope="session")
def fewer_fits():
    """Make ``compare`` quick: one repeat and two shuffles. Yield the defaults that this hides."""
    counts = {"SMALL_COHORT_REPEATS": 1, "SHUFFLE_COUNT": 2}
    defaults = {name: getattr(model_selection, name) for name in counts}
    with pytest.MonkeyPatch.context() as monkeypatch:
        for name, count in counts.items():
            monkeypatch.setattr(model_selection, name, count)
        yield defaults


@pytest.fixture
def default_fits(fewer_fits, monkeypatch):
    """Restore the repeats and shuffles that users get."""
    for name, count in fewer_fits.items():
        monkeypatch.setattr(model_selection, name, count)


@pytest.fixture
def simulate():
    """Return a cohort factory. The class means of the first five features have SD ``signal``."""

    def make_cohort(
        n=90, p=12, classes=3, signal=1.0, per_patient=1, missing=0.0, seed=0, **source
    ):
        rng = np.random.default_rng(seed)
        patient = np.arange(n) // per_patient
        codes = patient % classes
        X = rng.normal(size=(n, p))
        X[:, :5] += signal * rng.normal(size=(classes, 5))[codes]
        X[rng.random(X.shape) < missing] = np.nan
        ids = pd.Index([f"S{i:04d}" for i in range(n)])
        return Cohort(
            source.pop("name", "simulated"),
            pd.DataFrame(X.astype(np.float32), ids, [f"f{j}" for j in range(p)]),
            pd.Series([f"class{code}" for code in codes], ids),
            pd.Series([f"P{i:04d}" for i in patient], ids),
            Source(**source),
        )

    return make_cohort


@dataclass
class Study:
    """A user's matrix and label table, with the options that name the outcome."""

    X: pd.DataFrame
    labels: pd.DataFrame
    options: dict

    @property
    def outcome(self):
        """The class codes, continuous targets or follow-up times, as floats."""
        column = "months" if "months" in self.labels else "y"
        return self.labels[column].replace({"a": 0, "b": 1}).astype(float)

    def read(self, **options):
        return read_cohort(self.X, self.labels, **self.options | options)

    def compare(self, **options):
        quick_options = {"models": ["auto"], "folds": 3}
        return compare(self.X, self.labels, **quick_options | self.options | options)

    def validate(self, model, **options):
        outcome_options = {name: value for name, value in self.options.items() if name != "task"}
        return validate(model, self.X, self.labels, **outcome_options | options)


@pytest.fixture(scope="session")
def make_study():
    """Return a ``Study`` factory. The outcome and the first five genes depend on ``risk``."""

    def simulate_study(task, size=120, seed=0, risk=None, effect=1.0, genes=30):
        rng = np.random.default_rng(seed)
        ids = pd.Index([f"S{seed}x{index:03}" for index in range(size)], name="sample")
        risk = rng.normal(size=size) if risk is None else np.asarray(risk, float)
        X = pd.DataFrame(rng.normal(size=(size, genes)), ids).add_prefix("G")
        X.iloc[:, :5] += effect * risk[:, None]
        noisy_risk = risk + 0.4 * rng.normal(size=size)
        if task == "classes":
            columns = {"y": np.where(noisy_risk > 0, "b", "a")}
            options = {"target": "y"}
        elif task == "continuous":
            columns = {"y": (50 + 10 * noisy_risk).round(2)}
            options = {"target": "y", "task": task}
        elif task == "survival":
            event_time = rng.exponential(40 * np.exp(-risk))
            censoring_time = rng.uniform(10, 100, size)
            columns = {
                "months": np.minimum(event_time, censoring_time).round(2) + 0.01,
                "dead": (event_time < censoring_time).astype(int),
            }
            options = {"time": ["months"], "event": "dead"}
        else:
            raise NotImplementedError(f"Add a simulation of the task {task}.")
        return Study(X.round(4), pd.DataFrame(columns, ids), options)

    return simulate_study
