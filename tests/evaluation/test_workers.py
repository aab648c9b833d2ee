import os
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest
from sklearn.naive_bayes import GaussianNB

from oncobench import Grid, Holdout, Limits, Model, evaluate


@pytest.mark.parametrize(
    ("fault", "limits", "status"),
    [
        (lambda: time.sleep(600), Limits(seconds=8), "timeout"),
        (lambda: (np.ones(2**28), time.sleep(600)), Limits(60, memory_gib=1.5), "out_of_memory"),
        (lambda: os._exit(3), Limits(), "failed"),
    ],
)
def test_evaluate_records_failed_fit_and_continues(simulate, fault, limits, status):
    class FaultyClassifier(GaussianNB):
        def fit(self, X, y):
            fault()

    grid = Grid([Model("faulty", FaultyClassifier()), "gnb"], baselines=False)
    first = evaluate(simulate(), grid, Holdout(), limits=limits).cells.iloc[0]
    assert first["status"] == status
    assert first["reason"]
    assert evaluate(simulate(seed=9), Grid(["gnb"]), Holdout()).cells["status"].eq("ok").all()


def test_worker_exits_when_parent_is_killed():
    script = (
        "import os, time\n"
        "from oncobench.evaluation.engine.workers import Limits, LocalExecutor\n"
        "hang = lambda: (print(os.getpid(), flush=True), time.sleep(600))\n"
        "list(LocalExecutor(1).run_requests([hang], Limits()))"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        worker = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
    _, alive = psutil.wait_procs([worker], timeout=20)
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in alive)
