"""Time the readers in CPU seconds, optionally against another checkout.

    python benchmarks/reading.py [CASE ...] [--against DIRECTORY]

matrix   ``read_csv`` only parses a simulated text matrix. ``read_matrix`` also detects the layout,
         and ``read_cohort`` also joins the labels, preprocesses and runs the checks.
gdc      ``read_cohort`` with simulated copies of the GDC's clinical.tsv and follow_up.tsv.
refusal  ``read_matrix`` rejects a file of 5.1 million columns.
rnaseq   Convert, load and filter an RNA-seq matrix of the open profile, from an empty cache.
         It needs the ``convert`` extra and the open data.

Each case runs in a new process for each checkout, on the same files. Imports are not timed.
"""

import argparse
import hashlib
import json
import os
import resource
import runpy
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from reading_inputs import write_gdc_tables, write_matrix, write_oversized_matrix, write_star_files
from resource_usage import measure_command

import oncobench
from oncobench.data import catalogue, load_cohort
from oncobench.data.matrices import read_matrix
from oncobench.data.own_cohort import read_cohort
from oncobench.errors import UserError

CHECKOUT = Path(oncobench.__file__).parents[2]

type Timings = dict[str, float]


def measure_cpu_seconds(function: Callable[[], object], repeat: int = 1) -> float:
    """Return the minimum CPU time of ``repeat`` calls."""
    return min(timeit.repeat(function, timer=time.process_time, repeat=repeat, number=1))


def import_first(*names: str) -> Any:
    """Return the first ``module:attribute`` of ``names`` that exists. Checkouts differ in them."""
    for name in names:
        module, attribute = name.split(":")
        try:
            return getattr(import_module(f"oncobench.{module}"), attribute)
        except ImportError, AttributeError:
            continue
    raise ImportError(f"{CHECKOUT} has none of {names}.")


def list_samples(options: argparse.Namespace) -> list[str]:
    return [f"S{i}" for i in range(options.samples)]


def write_inputs(case: str, directory: Path, options: argparse.Namespace) -> None:
    path = directory / "matrix.tsv"
    if case == "gdc":
        write_gdc_tables(directory, options.patients)
    elif case == "refusal":
        write_oversized_matrix(path, 5_100_000)
    elif case == "matrix" and options.samples_in == "files":
        write_star_files(path, list_samples(options), options.features)
    elif case == "matrix":
        write_matrix(path, list_samples(options), options.features, options.samples_in)


def time_matrix(directory: Path, options: argparse.Namespace) -> Timings:
    path, samples = directory / "matrix.tsv", list_samples(options)
    labels = pd.Series(np.arange(len(samples)) % 2, samples).iloc[10:]
    timings = {"read_cohort": measure_cpu_seconds(lambda: read_cohort(path, labels))}
    unit = 2**30 if sys.platform == "darwin" else 2**20
    timings["peak GiB"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit
    if not options.alone and path.is_file():
        timings["read_matrix"] = measure_cpu_seconds(lambda: read_matrix(path, samples), 3)
        timings["read_csv"] = measure_cpu_seconds(
            lambda: pd.read_csv(path, sep="\t", index_col=0), 3
        )
    return timings


def time_gdc(directory: Path, options: argparse.Namespace) -> Timings:
    read_tables = partial(
        read_cohort,
        directory / "matrix.tsv",
        [directory / "clinical.tsv", directory / "follow_up.tsv"],
        time="days_to_death,days_to_follow_up",
        event="vital_status",
    )
    return {"read_cohort": measure_cpu_seconds(read_tables)}


def time_refusal(directory: Path, options: argparse.Namespace) -> Timings:
    start = time.process_time()
    try:
        read_matrix(directory / "matrix.tsv", "rows")
    except UserError as error:
        if "too large" not in str(error):
            raise
        return {"read_matrix": time.process_time() - start}
    raise RuntimeError("read_matrix accepted 5.1 million columns.")


def time_rnaseq(directory: Path, options: argparse.Namespace) -> Timings:
    names = [f"open/ACC/rnaseq_{suffix}" for suffix in ("log", "percentile", "centred")]
    if options.rnaseq:  # In this process only, the file takes the place of ACC's.
        entries = import_first("data.catalogue:load_entries", "data.catalogue:entries")()
        data_path = Path(os.environ["ONCOBENCH_DATA"], options.rnaseq)
        digest = hashlib.sha256(data_path.read_bytes()).hexdigest()
        file = replace(entries[names[0]].files[0], path=options.rnaseq, sha256=digest)
        entries |= {name: replace(entries[name], files=(file,)) for name in names}
    catalogue.source(names[0])  # Parses the catalogue.
    sys.path.insert(0, str(CHECKOUT / "scripts"))
    sys.argv = ["convert_open.py", names[0]]
    converter = runpy.run_path(str(CHECKOUT / "scripts" / "convert_open.py"))
    timings = {"convert": measure_cpu_seconds(converter["main"])}
    timings["first load"] = measure_cpu_seconds(partial(load_cohort, names[0]))
    for name in names:
        timings[f"load {Path(name).name}"] = measure_cpu_seconds(partial(load_cohort, name), 2)
    selector = import_first(
        "papers.abbasi.feature_filter:DiverseFeatures", "models.diverse:DiverseFeatures"
    )()
    X = load_cohort(names[0]).X.to_numpy()
    timings["filter"] = measure_cpu_seconds(lambda: selector.fit_transform(X), 3)
    return timings


CASES = {"matrix": time_matrix, "gdc": time_gdc, "refusal": time_refusal, "rnaseq": time_rnaseq}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("cases", nargs="*", choices=list(CASES), default=["matrix"])
    parser.add_argument("--against", type=Path, metavar="DIRECTORY", help="another checkout")
    parser.add_argument("--samples", type=int, default=500)
    parser.add_argument("--features", type=int, default=20_000)
    parser.add_argument("--samples-in", choices=["rows", "columns", "files"], default="columns")
    parser.add_argument("--alone", action="store_true", help="time only read_cohort on the matrix")
    parser.add_argument("--patients", type=int, default=100, help="in the GDC's tables")
    parser.add_argument("--rnaseq", metavar="FILE", help="an RTCGA file under ONCOBENCH_DATA")
    parser.add_argument("--inputs", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.inputs:  # A child process, whose input directory is named for its case.
        print(json.dumps(CASES[options.inputs.name](options.inputs, options)))
        return
    checkouts = {"this": CHECKOUT} | ({"other": options.against} if options.against else {})
    cache_directory = import_first("paths:get_cache_directory")()
    cache_directory.mkdir(parents=True, exist_ok=True)
    for case in options.cases:
        with tempfile.TemporaryDirectory(dir=cache_directory) as name:
            directory = Path(name, case)
            directory.mkdir()
            write_inputs(case, directory, options)
            timings = {}
            for side, checkout in checkouts.items():
                os.environ["PYTHONPATH"] = str(checkout.absolute() / "lib")
                command = [sys.executable, *sys.argv, "--inputs", directory]
                output = measure_command(command, Path(name, side)).stdout
                timings[side] = json.loads(output.splitlines()[-1])
        table = pd.DataFrame(timings).rename_axis(columns=case)
        if options.against:
            table["ratio"] = table["other"] / table["this"]
        print(table.round(2).to_string(), flush=True)


if __name__ == "__main__":
    main()
