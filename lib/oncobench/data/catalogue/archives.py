"""Extraction of named members from a tar.gz archive, or from a zip file that contains one."""

import gzip
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path, PurePosixPath
from typing import IO

from oncobench.data.catalogue.downloads import RemoteFile, fetch_file
from oncobench.errors import UserError
from oncobench.io.formats.files import make_damaged_file_error
from oncobench.messages import format_list
from oncobench.paths import get_cache_directory
from oncobench.temporary import write_atomically


def extract_members(file: RemoteFile, members: Sequence[str]) -> list[Path]:
    """Extract ``members`` of the archive ``file`` into the cache once, and return their paths."""
    archive = fetch_file(file)
    directory = get_cache_directory(f"unpacked/{file.checksum[:16]}")
    # Only the base name is used, so that no member is written outside the directory.
    targets = {member: directory / PurePosixPath(member).name for member in members}
    if pending := {member: path for member, path in targets.items() if not path.exists()}:
        try:
            _extract_files(archive, pending)
        except (EOFError, zlib.error, gzip.BadGzipFile, tarfile.TarError, zipfile.BadZipFile) as e:
            raise make_damaged_file_error(str(archive), e) from None
    return list(targets.values())


def _extract_files(archive: Path, pending: dict[str, Path]) -> None:
    with ExitStack() as stack:
        stream: IO[bytes] = stack.enter_context(archive.open("rb"))
        if archive.suffix == ".zip":
            zip_file = stack.enter_context(zipfile.ZipFile(stream))
            tar_names = [name for name in zip_file.namelist() if name.endswith(".tar.gz")]
            if not tar_names:
                raise _make_missing_member_error(archive, "a tar.gz archive", zip_file.namelist())
            stream = stack.enter_context(zip_file.open(tar_names[0]))
        tar = stack.enter_context(tarfile.open(fileobj=stream, mode="r|*"))
        other_names = []
        for member in tar:
            name = member.name.removeprefix("./")
            if member.isfile() and name in pending and (content := tar.extractfile(member)):
                with (
                    write_atomically(pending.pop(name)) as partial_path,
                    partial_path.open("wb") as output,
                ):
                    shutil.copyfileobj(content, output)
                if not pending:
                    return
            elif member.isfile():
                other_names.append(name)
    raise _make_missing_member_error(archive, format_list(pending), other_names)


def _make_missing_member_error(archive: Path, expected: str, member_names: list[str]) -> UserError:
    return UserError(
        f"{archive} does not contain {expected}.\n  it contains: {format_list(member_names, 30)}\n"
        "If its publisher has renamed the file, correct `members` in params/datasets.yaml."
    )
