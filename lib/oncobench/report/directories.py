"""Replacing a results directory without losing files that Oncobench did not write.

Each directory has a record, ``.oncobench.json``, of the files written and their SHA-256 digests.
"""

import contextlib
import errno
import hashlib
import json
import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from oncobench.errors import UserError
from oncobench.rendering import Option
from oncobench.temporary import create_temporary_directory, write_atomically

RECORD_NAME = ".oncobench.json"
RECORD_FORMAT = 2


def _hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _read_record(directory: Path) -> dict[str, str]:
    """Return the digest, at the time of writing, of each file that an earlier run wrote."""
    try:
        record = json.loads((directory / RECORD_NAME).read_bytes())
        root = directory.resolve()
        names = [name for name in record["files"] if (root / name).resolve().is_relative_to(root)]
        if record["format"] > 1:
            return {name: record["sha256"][name] for name in names}
    except OSError, ValueError, KeyError, TypeError:
        return {}  # Without a readable record, every file is treated as the user's.
    return _infer_format_1_digests(directory, names)


def _infer_format_1_digests(directory: Path, names: Iterable[str]) -> dict[str, str]:
    """Return digests for a record of format 1, which stores none.

    ``report.ipynb``, and any file newer than the record, may have been edited. Their digests are
    empty, so that they are backed up instead of overwritten.
    """
    cutoff = (directory / RECORD_NAME).stat().st_mtime + 2
    digests = {}
    for name in names:
        path = directory / name
        is_unmodified = path.is_file() and name != "report.ipynb" and path.stat().st_mtime <= cutoff
        digests[name] = _hash_file(path) if is_unmodified else ""
    return digests


def _write_record(directory: Path, digests: Mapping[str, str]) -> None:
    record = {"format": RECORD_FORMAT, "files": sorted(digests), "sha256": digests}
    with write_atomically(directory / RECORD_NAME) as temporary_path:
        temporary_path.write_text(json.dumps(record, indent=1, sort_keys=True), encoding="utf-8")


def _check_conflicts(directory: Path, names: Iterable[str], recorded: Iterable[str]) -> None:
    """Raise ``UserError`` if writing ``names`` would overwrite a path not in ``recorded``."""
    names = set(names)
    conflicts = sorted(name for name in names - set(recorded) if os.path.lexists(directory / name))
    # A file where a directory is needed, or the reverse, would interrupt the move.
    parents = {parent for name in names for parent in Path(name).parents[:-1]}
    conflicts += [
        str(parent)
        for parent in parents
        if os.path.lexists(directory / parent) and not (directory / parent).is_dir()
    ]
    conflicts += [name for name in names if (directory / name).is_dir() and name not in conflicts]
    if conflicts:
        raise UserError(
            t"{directory} already contains {', '.join(conflicts[:5])}, which Oncobench did not "
            t"write.\nNothing was changed. Move those files, or choose another directory with "
            t"{Option('out')}."
        )


def _rename_edited_file(path: Path) -> None:
    """Rename ``path`` to the first unused of ``<stem>.edited``, ``<stem>.edited-2`` and so on."""
    backup = path.with_name(f"{path.stem}.edited{path.suffix}")
    number = 1
    while os.path.lexists(backup):
        number += 1
        backup = path.with_name(f"{path.stem}.edited-{number}{path.suffix}")
    path.rename(backup)
    print(f"{path} may have been edited, so it was kept as {backup.name}.", file=sys.stderr)


def get_unmodified_digests(directory: Path) -> dict[str, str]:
    """Return the digests of the recorded files that are unmodified."""
    return {
        name: digest
        for name, digest in _read_record(directory).items()
        if (directory / name).is_file() and _hash_file(directory / name) == digest
    }


def remove_recorded_file(directory: Path, name: str) -> None:
    """Remove the file ``name`` from ``directory`` and its record, if the record lists it."""
    digests = _read_record(directory)
    if name not in digests:
        return
    path = directory / name
    recorded_digest = digests.pop(name)
    if path.is_file() and _hash_file(path) != recorded_digest:
        _rename_edited_file(path)
    path.unlink(missing_ok=True)
    _write_record(directory, digests)


@contextlib.contextmanager
def explain_full_disk(path: Path) -> Iterator[None]:
    """Raise ``UserError`` naming ``path`` if the block fills a disk, since ``write`` names none."""
    try:
        yield
    except OSError as error:
        # An error with a cause has been explained already, and may be about the cache's disk.
        if error.errno not in (errno.ENOSPC, errno.EDQUOT) or error.__cause__:
            raise
        raise UserError(
            t"Cannot write the results for {path}: {os.strerror(error.errno)}.\n"
            t"Free some disk space, or choose another location with {Option('out')}."
        ) from None


@contextlib.contextmanager
def replace_directory(directory: Path, expected: Sequence[str]) -> Iterator[Path]:
    """Yield a staging directory whose files replace the earlier results, if the block succeeds.

    Parameters
    ----------
    directory : pathlib.Path
        The results directory. It is created if necessary.
    expected : sequence of str
        Files that will be written, so that a conflict is raised before the block runs. The first
        identifies the kind of results: no other kind may have a file of that name.
    """
    recorded = _read_record(directory)
    existed = directory.exists()
    if expected[0] not in recorded:
        existing_names = [name for name in recorded if (directory / name).exists()]
        if existing_names:
            raise UserError(
                f"{directory} contains results of another kind ({', '.join(existing_names[:5])}).\n"
                "Nothing was changed. Choose another directory."
            )
    _check_conflicts(directory, expected, recorded)
    try:
        with explain_full_disk(directory), contextlib.ExitStack() as stack:
            try:
                directory.mkdir(parents=True, exist_ok=True)
                staging_directory = stack.enter_context(create_temporary_directory(directory))
            except OSError as error:
                message = f"Cannot write to the directory {directory}: {error.strerror}."
                raise UserError(message) from None
            yield staging_directory
            _move_staged_files(staging_directory, directory)
    finally:
        if not existed:
            with contextlib.suppress(OSError):
                directory.rmdir()  # It fails unless the directory is empty.


def _move_staged_files(staging_directory: Path, directory: Path) -> None:
    staged_paths = filter(Path.is_file, staging_directory.rglob("*"))
    old_digests = _read_record(directory)
    new_digests = {
        path.relative_to(staging_directory).as_posix(): _hash_file(path) for path in staged_paths
    }
    _check_conflicts(directory, new_digests, old_digests)
    for name, digest in old_digests.items():
        path = directory / name
        if path.is_file() and _hash_file(path) not in (digest, new_digests.get(name)):
            _rename_edited_file(path)
    # Recorded before the move, so that an interrupted move can be repeated.
    _write_record(directory, old_digests | new_digests)
    for name in new_digests:
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (staging_directory / name).replace(directory / name)
    for name in old_digests.keys() - new_digests:
        (directory / name).unlink(missing_ok=True)
        with contextlib.suppress(OSError):
            (directory / name).parent.rmdir()  # It fails unless the directory is now empty.
    _write_record(directory, new_digests)
