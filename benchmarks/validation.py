"""Time the permutation test and ``validate``, through Python and the command, at several sizes.

    python benchmarks/validation.py [--samples 200 2000] [--features 20000]

A model is trained on 200 simulated samples, and then validated on ``--samples`` others. The
signature is 70 genes, tested against survival and 1,000 random sets. Python's times include reading
the files; the command's also include starting and writing the report. All are CPU seconds.
"""

import argparse
import contextlib
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import pandas as pd
from commands import write_cohort
from resource_usage import measure_command

import oncobench
from oncobench.data.own_cohort import read_cohort
from oncobench.stats.permutation import compute_signal_p_value

SURVIVAL_OPTIONS = "--labels times.csv --time time --event died"


def measure_cpu_seconds(function: Callable[[], object]) -> float:
    start = time.process_time()
    function()
    return time.process_time() - start


def measure_validate_command(arguments: str) -> float:
    command = [sys.executable, "-m", "oncobench", "validate", *arguments.split()]
    return measure_command(command, Path("cache").absolute()).cpu_seconds


def measure_size(sample_count: int, feature_count: int) -> dict[str, float]:
    """Write the inputs to the working directory, and return the CPU seconds of each workload."""
    write_cohort(Path(), sample_count, feature_count)
    Path("genes.txt").write_text("".join(f"G{index}\n" for index in range(70)))
    oncobench.compare("new.csv", "labels.csv", models=["lr"], repeats=1, out="model")
    cohort = read_cohort("rna.csv", "labels.csv").cohort
    residuals = cohort.task.compute_null_residuals(cohort.targets)[0]
    return {
        "permutation test": measure_cpu_seconds(
            lambda: compute_signal_p_value([cohort.X.to_numpy()], residuals, cohort.groups)
        ),
        "model, Python": measure_cpu_seconds(
            lambda: oncobench.validate("model", "rna.csv", "labels.csv")
        ),
        "model, command": measure_validate_command("model rna.csv --labels labels.csv --out first"),
        "signature, Python": measure_cpu_seconds(
            lambda: oncobench.validate(
                "genes.txt", "rna.csv", "times.csv", time=["time"], event="died"
            )
        ),
        "signature, command": measure_validate_command(
            f"genes.txt rna.csv {SURVIVAL_OPTIONS} --out second"
        ),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--samples", type=int, nargs="+", default=[200, 2000])
    parser.add_argument("--features", type=int, default=20_000)
    options = parser.parse_args()
    columns = {}
    for sample_count in options.samples:
        with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
            columns[sample_count] = measure_size(sample_count, options.features)
    print(pd.DataFrame(columns).round(1).to_string())


if __name__ == "__main__":
    main()
