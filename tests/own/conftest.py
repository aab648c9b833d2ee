import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def expression():
    """Make log-scale expression whose first ten genes carry the class, and its labels."""

    def make_expression(
        sizes=(20, 20, 20), genes=60, signal=1.5, seed=0, names=("LumA", "Basal", "Her2")
    ):
        centroid_rng, rng = np.random.default_rng(99), np.random.default_rng(seed)
        codes = np.repeat(range(len(sizes)), sizes)
        X = centroid_rng.uniform(2, 12, genes) + rng.normal(size=(len(codes), genes))
        X[:, :10] += signal * centroid_rng.choice([-0.7, 0.7], (len(sizes), 10))[codes]
        ids = pd.Index([f"S{seed}-{i:03}" for i in range(len(codes))], name="sample")
        frame = pd.DataFrame(X.round(3), ids, [f"GENE{j}" for j in range(genes)])
        return frame, pd.Series(np.array(list(names))[codes], ids, name="subtype")

    return make_expression


def extract_archive(name, directory):
    """Extract a fixture of files as a release wrote them. Never regenerate a released one."""
    with tarfile.open(Path(__file__).parent / f"{name}.tar.xz") as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            (path := directory / name / member.name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(archive.extractfile(member).read())
    return directory / name


@pytest.fixture
def released_notebooks(tmp_path):
    """The reports' notebooks at the released commit c9d6017."""
    return extract_archive("released_notebooks", tmp_path)


@pytest.fixture
def format_1(tmp_path):
    return extract_archive("format_1", tmp_path)


@pytest.fixture
def format_3(tmp_path):
    return extract_archive("format_3", tmp_path)


@pytest.fixture
def format_2(tmp_path):
    return extract_archive("format_2", tmp_path)
