"""Large labelled cohorts, stored in the cache and memory-mapped on loading.

The operating system can evict a mapped matrix's pages, so hundreds can be open at once.
"""

import hashlib
import json
from pathlib import Path

import numpy as np
import pandas as pd
from filelock import FileLock

from oncobench.data import catalogue
from oncobench.data.catalogue import Entry
from oncobench.data.cohort import Cohort
from oncobench.installation import compute_code_digest
from oncobench.paths import get_cache_directory
from oncobench.temporary import write_atomically

# The code that turns a publisher's files into a cohort.
READER_MODULES = (
    "data/**/*.py",
    "io/**/*.py",
    "tasks/*.py",
    "column_names.py",
    "levels.py",
    "value_parsing.py",
)


def _get_metadata_path(entry: Entry) -> Path:
    """Return a path that depends on the files, labels and reader code of ``entry``."""
    labels = catalogue.load_entries().get(entry.labels, entry)
    inputs = [file.checksum for file in (*entry.files, *labels.files)]
    options = [entry.labels, entry.derive, entry.other_sites, entry.members, entry.samples_in]
    key = json.dumps([inputs, options, entry.class_sizes, compute_code_digest(*READER_MODULES)])
    digest = hashlib.sha256(key.encode()).hexdigest()[:16]
    return get_cache_directory("cohorts") / entry.name / f"{digest}.json"


def is_stored(entry: Entry) -> bool:
    """Return whether the cohort of ``entry`` can be loaded without its publisher's files."""
    return entry.mapped and _get_metadata_path(entry).exists()


def store_cohort(entry: Entry, cohort: Cohort) -> None:
    """Write ``cohort`` to the cache, and delete the stale copies for ``entry``."""
    metadata_path = _get_metadata_path(entry)
    metadata_path.parent.mkdir(parents=True, exist_ok=True)
    metadata = {
        "samples": cohort.X.index.tolist(),
        "features": cohort.X.columns.tolist(),
        "labels": cohort.y.tolist(),
        "groups": cohort.groups.tolist(),
        "dropped": cohort.dropped,
    }
    with FileLock(metadata_path.with_name("lock")):
        if metadata_path.exists():
            return
        for stale_path in [
            *metadata_path.parent.glob("*.json"),
            *metadata_path.parent.glob("*.npy"),
        ]:
            stale_path.unlink()
        # Column-major order, in which pandas stores a matrix and the grid hashes it.
        with write_atomically(metadata_path.with_suffix(".npy")) as partial_path:
            np.save(partial_path, np.asfortranarray(cohort.X.to_numpy()))
        with write_atomically(metadata_path) as partial_path:
            partial_path.write_text(json.dumps(metadata), encoding="utf-8")


def load_stored_cohort(entry: Entry) -> Cohort:
    """Return the stored cohort of ``entry``, with a read-only, memory-mapped matrix."""
    metadata_path = _get_metadata_path(entry)
    metadata = json.loads(metadata_path.read_bytes())
    values = np.asarray(np.load(metadata_path.with_suffix(".npy"), mmap_mode="r"))
    samples = pd.Index(metadata["samples"], dtype=str, name="sample")
    return Cohort(
        entry.name,
        pd.DataFrame(values, samples, pd.Index(metadata["features"], dtype=str), copy=False),
        pd.Series(metadata["labels"], samples, str, "label"),
        pd.Series(metadata["groups"], samples, str, "group"),
        entry.source,
        metadata["dropped"],
    )
