"""Only a process that fits or applies a network imports PyTorch."""

import json
import os
import subprocess
import sys
from importlib import metadata

import pytest
import xgboost

from oncobench import Grid, Holdout, Limits, Model, evaluate
from oncobench.evaluation.engine import fingerprints, workers
from oncobench.models.deep import DenseClassifier

# Every Python process loads this, and logs its start and any import of torch.
SITECUSTOMIZE = """
import os, sys

def log_event(event):
    role = "parent"
    if any("popen_loky" in argument for argument in sys.orig_argv):
        role = "worker"
    with open(os.environ["IMPORT_LOG"], "a") as file:
        print(role, event, file=file)

class ImportLogger:
    def find_spec(self, name, path, target=None):
        if name == "torch._C":
            log_event("torch")

log_event("start")
sys.meta_path.insert(0, ImportLogger())
"""

COMPARE_SCRIPT = """
import sys
import numpy as np, pandas as pd
import oncobench

rng = np.random.default_rng(0)
X = pd.DataFrame(rng.normal(size=(80, 8)), [f"S{i:03}" for i in range(80)], list("ABCDEFGH"))
if sys.argv[1] == "survival":
    months = np.exp(3 - X.sum(axis=1) / 3)
    labels = pd.DataFrame({"months": months, "status": (rng.random(80) < 0.8).astype(int)})
    options = {"time": ["months"], "event": "status", "models": ["cox", "xgb", "nn"]}
else:
    # A linear boundary without a margin, so that the network cannot tie with a perfect score.
    labels = (X.sum(axis=1) > 0).map({True: "high", False: "low"}).rename("subtype")
    options = {"models": ["lr", "nn"]}
oncobench.compare(X, labels, folds=2, repeats=1, jobs=1, out=sys.argv[2], **options)
"""


@pytest.mark.parametrize(("task", "winner"), [("survival", "cox"), ("classes", "lr")])
@pytest.mark.slow
def test_compare_imports_torch_only_in_workers(tmp_path, task, winner):
    (tmp_path / "sitecustomize.py").write_text(SITECUSTOMIZE)
    log_path = tmp_path / "imports.log"
    output_directory = tmp_path / "out"
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path]),
        "IMPORT_LOG": str(log_path),
        "ONCOBENCH_CACHE": str(tmp_path / "cache"),
    }
    command = [sys.executable, "-c", COMPARE_SCRIPT, task, output_directory]
    subprocess.run(command, env=environment, check=True)

    assert json.loads((output_directory / "model" / "model.json").read_bytes())["model"] == winner
    events = set(log_path.read_text().splitlines())
    assert events == {"parent start", "worker start", "worker torch"}


@pytest.mark.slow
def test_deferred_import_is_excluded_from_fit_time_and_timeout(simulate, tmp_path, monkeypatch):
    (tmp_path / "slow_library.py").write_text("import time\ntime.sleep(4)\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(workers, "_workers", [])  # A new worker inherits this sys.path.

    class SlowImportClassifier(DenseClassifier):
        deferred_imports = (*DenseClassifier.deferred_imports, "slow_library")

        def fit(self, X, y):
            modules_before = set(sys.modules)
            __import__("slow_library")
            super().fit(X, y)
            new_modules = sys.modules.keys() - modules_before
            self.report_["imported"] = sorted(new_modules & {"torch", "slow_library"})
            return self

    grid = Grid([Model("slow", SlowImportClassifier(epochs=1))], baselines=False)
    cell = evaluate(simulate(), grid, Holdout(), limits=Limits(seconds=3.9)).cells.iloc[0]
    assert cell["status"] == "ok"
    assert cell["report"]["imported"] == []


@pytest.mark.slow
def test_module_digest_does_not_depend_on_import_state():
    script = """
import sys
from oncobench.evaluation.engine.fingerprints import _compute_module_digest
if sys.argv[1] == "imported":
    import oncobench.models.deep.architectures, xgboost
print(_compute_module_digest("oncobench.models.survival.learners"))
"""
    digests = [
        subprocess.check_output([sys.executable, "-c", script, state])
        for state in ("imported", "not imported")
    ]
    assert digests[0] == digests[1]


@pytest.mark.parametrize(
    ("installed", "expected"),
    [
        ({"xgboost": "1.0"}, "1.0"),
        ({"xgboost-cpu": "2.0"}, "2.0"),
        ({"xgboost": "1.0", "xgboost-cpu": "2.0"}, xgboost.__version__),
    ],
)
def test_get_library_version_accepts_either_xgboost_distribution(monkeypatch, installed, expected):
    def get_version(name):
        if name not in installed:
            raise metadata.PackageNotFoundError(name)
        return installed[name]

    monkeypatch.setattr(metadata, "version", get_version)
    assert fingerprints.get_library_version("xgboost") == expected
