"""Time a cold run of the starter profile in another checkout and in this one.

    python benchmarks/reproduce.py CHECKOUT [--profile NAME] [--only NOTEBOOK]... [--jobs N]

Both run in this interpreter, one after the other. Each runs from a temporary copy of its source,
with empty cache and output directories, so it compiles its bytecode and numba functions as a fresh
clone does. Neither checkout is written to. Two notebooks run at a time, so a notebook's seconds
include its waits for the other, and their sum exceeds the total.
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

import pandas as pd
from resource_usage import measure_command

from oncobench.paths import PROJECT

SOURCE_DIRECTORIES = ("lib", "notebooks", "params", "scripts", "docs")


def measure_cold_run(checkout: Path, arguments: list[str]) -> pd.Series:
    """Run ``oncobench reproduce`` with ``arguments``, and return its times and output counts."""
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        for source in SOURCE_DIRECTORIES:
            ignore = shutil.ignore_patterns("__pycache__")
            shutil.copytree(checkout / source, directory / source, ignore=ignore)
        shutil.copy(checkout / "README.md", directory)
        os.environ["PYTHONPATH"] = str(directory / "lib")
        os.environ["NUMBA_CACHE_DIR"] = str(directory / "numba")
        os.environ["MPLCONFIGDIR"] = str(directory / "cache" / "matplotlib")  # As in the Makefile.
        output_directory = directory / "outputs"
        command = [sys.executable, "-P", "-m", "oncobench", "reproduce", *arguments]
        usage = measure_command([*command, "--out", output_directory], directory / "cache")
        notebook_seconds = {
            f"{path.parent.name}, s": json.loads(path.read_bytes())["seconds"]
            for path in sorted(output_directory.glob("*/*/run.json"))
        }
        return pd.Series(
            notebook_seconds
            | {
                "total, s": usage.wall_seconds,
                "total, CPU s": usage.cpu_seconds,
                "total, peak GiB": usage.peak_gib,
                "total, tables": len(list(output_directory.glob("*/*/tables/*.csv"))),
                "total, figures": len(list(output_directory.glob("*/*/figures/*.png"))),
            }
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="the root of the checkout to compare with")
    parser.add_argument("--profile", default="starter")
    parser.add_argument("--only", action="append", default=[], metavar="NOTEBOOK")
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    for source in SOURCE_DIRECTORIES:
        if not (options.checkout / source).is_dir():
            parser.error(f"{options.checkout} is not a checkout: it has no {source} directory")
    arguments = [f"--profile={options.profile}", *(f"--only={name}" for name in options.only)]
    if options.jobs:
        arguments.append(f"--jobs={options.jobs}")
    checkouts = {"other": options.checkout, "this": PROJECT}
    table = pd.DataFrame(
        {label: measure_cold_run(checkout, arguments) for label, checkout in checkouts.items()}
    )
    table["ratio"] = table["other"] / table["this"]
    table = table.sort_index(key=lambda labels: labels.str.startswith("total"), kind="stable")
    print(table.round({"other": 1, "this": 1, "ratio": 2}).to_string(na_rep=""))
    print(f"\nThis checkout is {table.loc['total, s', 'ratio']:.2f} times as fast.")


if __name__ == "__main__":
    main()
