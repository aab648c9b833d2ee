"""The paths of a data set's readable files, and the conversion that creates them."""

import hashlib
import os
import shlex
import subprocess
import sys
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path

from oncobench.data import catalogue
from oncobench.data.catalogue import Entry, mapped
from oncobench.data.catalogue.archives import extract_members
from oncobench.data.catalogue.downloads import RemoteFile, fetch_file
from oncobench.errors import UserError
from oncobench.paths import SCRIPTS, get_cache_directory
from oncobench.settings import get_settings

CONVERTER = SCRIPTS / "convert_open.py"
RECIPES = SCRIPTS / "tcga_recipes.py"
READERS = ("pyreadr", "rdata", "rds2py")


def get_converted_path(file: RemoteFile, recipe: str) -> Path:
    """Return the cache path of ``file`` after conversion by ``recipe``.

    The name ends in a digest of the input and of the recipes' code, so stale files never match.
    """
    digest = hashlib.sha256(file.sha256.encode() + RECIPES.read_bytes()).hexdigest()[:10]
    return (
        get_cache_directory("converted")
        / recipe
        / f"{catalogue.get_cancer_code(file)}-{digest}.tsv.gz"
    )


def list_required_entries(patterns: Iterable[str]) -> list[Entry]:
    """Return the entries that match ``patterns``, preceded by their label tables."""
    matched = [catalogue.get_entry(name) for name in catalogue.match_names(patterns)]
    label_tables = dict.fromkeys(
        entry.labels for entry in matched if entry.labels in catalogue.load_entries()
    )
    return [*map(catalogue.get_entry, label_tables), *matched]


def list_unprepared_files(patterns: Iterable[str]) -> list[tuple[Entry, RemoteFile]]:
    """Return the source files for ``patterns`` that have no converted or stored copy yet."""
    return [
        (entry, file)
        for entry in list_required_entries(patterns)
        if not mapped.is_stored(entry)
        for file in entry.files
        if not (entry.convert and get_converted_path(file, entry.convert).exists())
    ]


def prepare(names: Iterable[str]) -> None:
    """Download and convert the files of catalogue data sets, skipping those already prepared.

    Parameters
    ----------
    names : iterable of str
        Catalogue names or shell-style patterns, such as ``"open*"``.

    Raises
    ------
    UserError
        If a download fails, or a conversion needs the ``convert`` extra and it is missing.
    """
    pending = list_unprepared_files(names)
    to_convert = list(dict.fromkeys(entry.name for entry, _ in pending if entry.convert))
    if to_convert and (missing_readers := [reader for reader in READERS if not find_spec(reader)]):
        install = shlex.join([sys.executable, "-m", "pip", "install", *missing_readers])
        raise UserError(
            f"{to_convert[-1]} must be converted from R's formats, which needs "
            f"{', '.join(missing_readers)}.\nInstall the convert extra's readers: {install}"
        )
    # Fetched here, so that progress and a failed download reach the caller, in a notebook too.
    for file in dict.fromkeys(file for _, file in pending):
        fetch_file(file)
    if to_convert:
        # A subprocess keeps pyreadr, which is AGPL, out of the library's process.
        environment = os.environ | get_settings().to_environment()
        subprocess.run([sys.executable, CONVERTER, *to_convert], env=environment, check=True)


def get_readable_paths(entry: Entry) -> list[Path]:
    """Return an entry's files in a layout that the library reads, in the catalogue's order."""
    if entry.packaged:
        return [catalogue.STARTER / entry.packaged]
    if entry.members:
        return [path for file in entry.files for path in extract_members(file, entry.members)]
    if not entry.convert:
        return [fetch_file(file) for file in entry.files]
    prepare([entry.name])
    return [get_converted_path(file, entry.convert) for file in entry.files]
