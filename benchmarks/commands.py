"""Time the commands, each in a fresh process, and optionally those of another commit.

    python benchmarks/commands.py [WORK ...] [--against COMMIT] [--samples N] [--features N]

``compare`` goes from a simulated text file to its report on a cold cache; ``predict`` and
``validate`` use the model that it saved. ``networks`` is the 20 networks in five folds of a real
matrix. ``cold`` and ``warm`` are the first and second run of the starter profile, and ``redrawn``
writes it to another directory, so that every notebook runs on cached fits. Processor time and
memory are summed over the command, its workers and its notebooks.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv
from resource_usage import measure_command

from oncobench.paths import PROJECT, get_cache_directory

NETWORKS = """
from oncobench import Grid, KFold, evaluate
from oncobench.data import load_cohort
from oncobench.models.steps import TopFeatures
grid = Grid(["dl"], steps=[TopFeatures(500)], baselines=False)
print(evaluate(load_cohort("{cohort}"), grid, KFold(5)).scores()["balanced_accuracy"].mean())
"""
WORKLOADS = {
    "compare": "compare ../rna.csv --labels ../labels.csv --out compare",
    "predict": "predict compare ../rna.csv --out predicted.csv",
    "validate": "validate compare ../new.csv --labels ../labels.csv --out validate",
    "panel": "compare ../rna.csv --labels ../labels.csv --panel 20 --out panel",
    "survival": "compare ../rna.csv --labels ../times.csv --time time --event died --out survival",
    "cold": "reproduce --out outputs",
    "warm": "reproduce --out outputs",
    "redrawn": "reproduce --out redrawn",
}


def write_cohort(directory: Path, samples: int, features: int) -> None:
    """Write genes by samples: four unequal classes that overlap, among twenty shared factors."""
    rng = np.random.default_rng(0)
    total = samples + min(samples, 200)
    codes = rng.choice(4, total, p=[0.45, 0.25, 0.2, 0.1])
    factors = rng.normal(size=(total, 20))
    factors[:, :4] += 2.5 * np.eye(4)[codes]
    X = rng.standard_normal((total, features), np.float32) + rng.uniform(2, 12, features)
    X += factors @ (rng.normal(size=(20, features)) * (rng.random((20, features)) < 0.03))
    ids = [f"S{number}" for number in range(total)]
    genes = {"gene": [f"G{number}" for number in range(features)]}
    for name, rows in ("rna", slice(samples)), ("new", slice(samples, None)):
        columns = dict(zip(ids[rows], X[rows].round(3), strict=True))
        csv.write_csv(pa.table(genes | columns), directory / f"{name}.csv")
    table = pd.DataFrame(index=pd.Index(ids, name="sample"))
    table.assign(label=codes).to_csv(directory / "labels.csv")
    death = rng.exponential(60 * np.exp(-factors[:, 5] / 2))
    censoring = rng.uniform(1, 120, total)
    times = table.assign(
        time=np.minimum(death, censoring).round(1), died=(death < censoring).astype(int)
    )
    times.to_csv(directory / "times.csv")


def measure_workload(workload: str, directory: Path, cohort: str) -> dict[str, float]:
    """Run ``workload`` in ``directory``, with the library that ``PYTHONPATH`` names."""
    os.chdir(directory)
    arguments = ["-m", "oncobench", *WORKLOADS.get(workload, "").split()]
    command = ["-c", NETWORKS.format(cohort=cohort)] if workload == "networks" else arguments
    usage = measure_command([sys.executable, *command], directory / "cache")
    row = {"seconds": usage.wall_seconds, "CPU seconds": usage.cpu_seconds, "GiB": usage.peak_gib}
    if workload == "networks":
        row["score"] = float(usage.stdout)
    elif (leaderboard := directory / workload / "leaderboard.csv").exists():
        row["score"] = pd.read_csv(leaderboard).iloc[0, 4]
    elif (summary := directory / workload / "summary.json").exists():
        row["score"] = json.loads(summary.read_bytes())["score"]
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "workloads",
        metavar="WORK",
        nargs="*",
        default=["compare", "predict"],
        help=", ".join(WORKLOADS),
    )
    parser.add_argument("--against", metavar="COMMIT")
    parser.add_argument("--samples", type=int, default=500)
    parser.add_argument("--features", type=int, default=20_000)
    parser.add_argument("--cohort", default="starter/SRBCT/array", help="for the networks")
    parser.add_argument(
        "--folder", dest="directory", type=Path, help="keeps the caches and the results"
    )
    options = parser.parse_args()
    rows = {}
    with tempfile.TemporaryDirectory(dir=get_cache_directory()) as name:
        directory = (options.directory or Path(name)).absolute()
        directory.mkdir(exist_ok=True)
        write_cohort(directory, options.samples, options.features)
        trees = {"now": PROJECT}
        if options.against:
            trees["then"] = Path(name, "source")
            subprocess.run(["git", "clone", "-q", PROJECT, trees["then"]], check=True)
            subprocess.run(
                ["git", "checkout", "-q", options.against], cwd=trees["then"], check=True
            )
            subprocess.run([sys.executable, "-m", "compileall", "-q", trees["then"]], check=True)
        for workload in options.workloads:
            for revision, tree in trees.items():
                os.environ["PYTHONPATH"] = str(tree / "lib")
                (directory / revision).mkdir(exist_ok=True)
                rows[workload, revision] = measure_workload(
                    workload, directory / revision, options.cohort
                )
            if options.against:
                rows[workload, "now"]["ratio"] = (
                    rows[workload, "then"]["seconds"] / rows[workload, "now"]["seconds"]
                )
    print(pd.DataFrame(rows).T.round(3).to_string(na_rep=""))


if __name__ == "__main__":
    main()
