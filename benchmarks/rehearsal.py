"""Rehearse the xena or the paper profile for one cancer, on simulated files of the true shapes.

    python benchmarks/rehearsal.py PROFILE [--cancer LIHC] [--matrices PATTERN] [--only 01 ...]

The files are served on loopback, fetched, read and run through each notebook that takes cancers by
name. The scores are meaningless and are deleted: only times, memory and statuses are printed,
beside the estimate of ``--dry-run``. Sample ids and outcomes come from the open profile's data,
which must be in ``ONCOBENCH_DATA``. ``--folder`` keeps the files and the fits, to resume; the
seconds of its cached fits are then counted too, so empty it after changing the code.
"""

import argparse
import gzip
import json
import os
import shutil
import sys
import tempfile
import threading
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import yaml
from pyarrow import csv
from resource_usage import measure_command

from oncobench.data import catalogue, load_cohort, load_table, prepare
from oncobench.data.catalogue import Entry
from oncobench.evaluation.engine.cache import FitCache
from oncobench.runner import parameters, plan
from oncobench.temporary import write_atomically

MASKED_FRACTION = 0.185  # The fraction of the 450k array's probes that TCGA masks.
METABRIC = dict.fromkeys(["clinical_table", "expression_table"], "starter/metabric")


def restrict_profile(profile: str, cancer: str, matrices: str) -> dict[str, dict[str, Any]]:
    """Return the parameters of ``profile``, restricted to the ``matrices`` of ``cancer``."""
    notebooks = {}
    for notebook, values in parameters.read_profile(profile).items():
        if notebook == "11_biomarkers":  # Its markers name other cancers.
            values |= {"cohorts": ["paper/*/rnaseq_log", "paper/*/mutation"], "markers": []}
            values |= dict.fromkeys(METABRIC)
        if notebook == "12_prognosis":
            values |= METABRIC
        for name in values.keys() & {
            "cohorts",
            "purity_cohorts",
            "textbook_cohorts",
            "wide_cohorts",
        }:
            matches = catalogue.match_names(values[name])
            values[name] = [
                sample_count
                for sample_count in matches
                if fnmatchcase(sample_count, f"*/{cancer}/{matrices}")
            ]
        if values.get("cohorts"):
            for name in values.keys() & {"example_cohort", "training_cohort"}:
                renamed = values[name].replace("BRCA", cancer)
                values[name] = renamed if renamed in values["cohorts"] else values["cohorts"][0]
            notebooks[notebook] = values
    return notebooks


def simulate_matrix(
    entry: Entry, subtypes: pd.Series, unlabelled_ids: list[str], path: Path
) -> None:
    """Write a matrix in Xena's layout, with subtype, tissue and latent factor effects."""
    # Two files with the same values would share their fits.
    rng = np.random.default_rng(list(path.parent.name.encode()))
    sample_count = entry.samples
    normals = [f"{sample[:13]}11" for sample in subtypes.index[: sample_count // 9]]
    ids = [*normals, *subtypes.index, *unlabelled_ids][:sample_count]
    indicators = pd.get_dummies(
        subtypes.reindex(ids).fillna(pd.Series("normal", normals)), dtype=float
    )
    factors = np.c_[indicators, rng.normal(size=(sample_count, 20))].astype(np.float32)
    options = csv.WriteOptions(delimiter="\t", quoting_style="none", quoting_header="none")
    schema = pa.schema([("sample", pa.string()), *((name, pa.float32()) for name in ids)])
    path.parent.mkdir(parents=True, exist_ok=True)
    with (
        write_atomically(path) as partial_path,
        gzip.open(partial_path, "wb", compresslevel=1) as file,
        csv.CSVWriter(file, schema, write_options=options) as writer,
    ):
        for start in range(0, entry.features, 20_000):
            size = min(20_000, entry.features - start)
            loadings = rng.normal(size=(factors.shape[1], size)).astype(np.float32)
            X = factors @ (loadings * (rng.random(loadings.shape) < 0.1))
            X += rng.standard_normal(X.shape, np.float32)
            if entry.source.modality == "Mutation":
                X = (X > 3.5) * (rng.random(size) < 0.3).astype(np.float32)
            elif entry.source.modality == "CNV":  # Neighbouring genes share their segment.
                X = X[:, np.arange(size) // 10].round(0 if "gistic" in entry.name else 3)
            elif entry.source.modality == "Methylation":
                X = 1 / (1 + np.exp(-X))
                masked_fraction = MASKED_FRACTION if "450k" in entry.name else 0
                X[:, rng.random(size) < masked_fraction] = np.nan
            names = [f"F{number}" for number in range(start, start + size)]
            writer.write(pa.table([names, *X.round(4)], schema=schema))


def serve_and_fetch(names: list[str], cancer: str, document_root: Path) -> None:
    """Simulate the files, point the whole catalogue at a local server, and fetch from it."""
    table = load_table("open-tables/tcga_subtypes").set_index("sampleID")["Subtype_Selected"]
    labelled = load_cohort(f"open/{cancer}/cnv_continuous").y.index
    subtypes = table[table.index.isin(labelled)]
    unlabelled_ids = [f"TCGA-ZZ-{number:04d}-01" for number in range(2000)]
    entries = [catalogue.get_entry(name) for name in names if name.startswith("paper")]
    for path, entry in {document_root / entry.files[0].path: entry for entry in entries}.items():
        if not path.exists():
            simulate_matrix(entry, subtypes, unlabelled_ids, path)
    table.to_csv(
        document_root / catalogue.get_entry("paper-tables/tcga_subtypes").files[0].path, sep="\t"
    )
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=document_root)
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        for name, entry in catalogue.load_entries().items():
            files = tuple(replace(file, url=f"{address}/{file.path}") for file in entry.files)
            catalogue.load_entries()[name] = replace(entry, files=files)
        prepare(names)
        server.shutdown()


def sum_cached_seconds() -> float:
    """Return the total CPU seconds of the cached fits."""
    cache = FitCache()
    results = (cache.load_result(path.stem) for path in cache.directory.glob("*/*.npz"))
    return np.nansum([result.seconds for result in results if result])


def run_rehearsal(options: argparse.Namespace, directory: Path) -> None:
    cache = directory / f"{options.profile}-{options.cancer}"
    # Set in the environment, so that the command started below inherits them.
    os.environ["no_proxy"] = "127.0.0.1"
    os.environ["ONCOBENCH_CACHE"] = str(cache)
    os.environ["ONCOBENCH_CHECKSUMS"] = str(cache / "checksums")
    notebooks = restrict_profile(options.profile, options.cancer, options.matrices)
    if options.only:
        notebooks = {name: values for name, values in notebooks.items() if name[:2] in options.only}
    names = sorted(
        {name for values in notebooks.values() for name in parameters.list_datasets(values)}
    )
    serve_and_fetch(names, options.cancer, directory / "site")
    profile = cache / "simulated"
    shutil.rmtree(profile, ignore_errors=True)
    profile.mkdir()
    for notebook, values in notebooks.items():
        (profile / f"{notebook}.yaml").write_text(yaml.safe_dump(values), encoding="utf-8")
    estimate = plan.estimate_cpu_seconds(notebooks)
    cached_seconds = sum_cached_seconds()
    with tempfile.TemporaryDirectory(dir=directory) as output_directory:
        command = [sys.executable, "-m", "oncobench", "reproduce", "--profile", profile]
        usage = measure_command([*command, "--out", output_directory], cache)
        runs = json.loads(Path(output_directory, "simulated", "manifest.json").read_bytes())[
            "notebooks"
        ]
        for path in sorted(Path(output_directory).glob("*/*/tables/statuses.csv")):
            print(path.parts[-3], pd.read_csv(path).groupby("status")["cells"].sum().to_dict())
    seconds = {name: run["seconds"] for name, run in runs.items()}
    print(pd.DataFrame({"estimated CPU seconds": estimate, "wall seconds": seconds}).round())
    print(
        f"{usage.wall_seconds:.0f} s, {usage.cpu_seconds:.0f} CPU seconds and "
        f"{usage.peak_gib:.1f} GiB."
    )
    if cached_seconds:
        print(f"The fits of earlier runs took {cached_seconds:.0f} CPU seconds more.")
    ratio = estimate.sum() / (usage.cpu_seconds + cached_seconds)
    print(f"The estimate is {ratio:.2f} times the CPU seconds.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("profile", choices=["xena", "paper"])
    parser.add_argument("--cancer", default="LIHC")
    parser.add_argument("--matrices", default="*")
    parser.add_argument("--only", nargs="+")
    parser.add_argument("--folder", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        run_rehearsal(options, (options.folder or Path(scratch)).absolute())


if __name__ == "__main__":
    main()
