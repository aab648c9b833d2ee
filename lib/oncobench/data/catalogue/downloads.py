"""Checksum-verified access to a publisher's file, from the data directory, the cache or its URL."""

import math
import re
import warnings
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter, Retry

from oncobench.data.catalogue import checksums
from oncobench.data.catalogue.transfer import Transfer
from oncobench.errors import UserError
from oncobench.paths import get_cache_directory, get_data_directory

# In a notebook, this import warns that ipywidgets, which nothing here uses, is absent.
with warnings.catch_warnings(action="ignore"):
    import pooch

RETRIES = 8
_RETRY_POLICY = Retry(
    RETRIES,
    connect=1,
    status_forcelist=[429, 500, 502, 503, 504],
    backoff_factor=1,
    raise_on_status=False,  # The error message needs the last response's status and headers.
)


@dataclass(frozen=True)
class RemoteFile:
    """A published file.

    Attributes
    ----------
    path
        The path relative to the data directory, and to the cache's ``downloads`` directory.
    sha256
        Empty where the publisher gives none. The first download's checksum is then used.
    size
        In bytes, used only by ``--dry-run``. An estimate where ``sha256`` is empty.
    """

    path: str
    sha256: str
    url: str
    size: int = 0

    @property
    def checksum(self) -> str:
        """The pinned or the recorded SHA-256. Empty until an unpinned file is first fetched."""
        return self.sha256 or checksums.read_checksums().get(self.path, "")

    @property
    def is_local(self) -> bool:
        """Whether the data directory or the cache has a copy. Its checksum is not verified."""
        directories = filter(None, [get_data_directory(), get_cache_directory("downloads")])
        return any((directory / self.path).is_file() for directory in directories)


def fetch_file(file: RemoteFile) -> Path:
    """Return the path of a verified copy of ``file``, downloading it only if necessary."""
    path = _find_in_data_directory(file) or _download_file(file)
    if not file.checksum:
        checksums.record_checksum(file.path, pooch.file_hash(str(path)))
    return path


def _find_in_data_directory(file: RemoteFile) -> Path | None:
    directory = get_data_directory()
    if directory is None:
        return None
    if not directory.is_dir():
        raise UserError(
            f"The data directory {directory} does not exist.\n"
            "Correct DATA= (or --data), or omit it to download the files."
        )
    path = directory / file.path
    if not path.is_file():
        return None
    expected = file.checksum
    if not expected:
        return path
    actual = pooch.file_hash(str(path))
    if actual == expected:
        return path
    if file.sha256:
        origin = "the catalogue lists"
        advice = f"Replace it with {file.url}, or remove it to have it downloaded."
    else:
        origin = "was first used"
        advice = f"Restore the earlier file. {_explain_checksum_reset(file)}"
    raise UserError(
        f"{path} is not the file that {origin}.\n"
        f"  its SHA-256: {actual}\n  expected:    {expected}\n{advice}"
    )


def _download_file(file: RemoteFile) -> Path:
    """Download ``file``, which gets its final name only once it is complete and verified."""
    target = get_cache_directory("downloads") / file.path
    expected = file.checksum
    target.parent.mkdir(parents=True, exist_ok=True)
    transfer = Transfer(file.url, target, expected)

    def run_transfer(_url: str, output_path: str, _pooch: object) -> None:
        with requests.Session() as session:
            for scheme in ("http://", "https://"):
                session.mount(scheme, HTTPAdapter(max_retries=_RETRY_POLICY))
            transfer.download(session, Path(output_path))

    try:
        pooch.retrieve(
            file.url, expected or None, target.name, target.parent, downloader=run_transfer
        )
    except OSError as error:  # The errors of requests are OSErrors.
        response = getattr(error, "response", None)
        if response is not None and response.status_code == HTTPStatus.TOO_MANY_REQUESTS:
            raise _make_rate_limit_error(file, response) from error
        raise _make_download_error(file, f"{type(error).__name__}: {error}") from error
    except ValueError as error:
        if file.sha256:
            raise _make_download_error(
                file, f"the download does not match the checksum {expected}"
            ) from error
        target.unlink(missing_ok=True)  # Only a damaged copy is left, which must not be recorded.
        raise UserError(
            f"{file.path} has changed at its publisher since it was first fetched.\n"
            f"  URL:      {file.url}\n  expected: {expected}\n"
            f"To repeat earlier results, save the earlier file as DIR/{file.path} and pass "
            f"DATA=DIR (or --data). {_explain_checksum_reset(file)}"
        ) from error
    if not expected:
        with target.open("rb") as content:
            first_bytes = content.read(512)
        # A proxy's login page has status 200, and its checksum would be recorded as the data's.
        if re.match(rb"(\xef\xbb\xbf)?\s*(<|$)", first_bytes):
            target.unlink()
            raise _make_download_error(file, "the response is a web page, or is empty")
    return target


def _explain_checksum_reset(file: RemoteFile) -> str:
    return (
        f"To use the new one, delete the line of {file.path} in {checksums.get_checksum_file()}, "
        "and set `substitute: true` in its entry of params/datasets.yaml unless it is what the "
        "paper used."
    )


def _make_rate_limit_error(file: RemoteFile, response: requests.Response) -> UserError:
    host = urlsplit(response.url).hostname
    cause = f"the rate limit of {host} (HTTP 429) still applied after {RETRIES} retries"
    if seconds := _RETRY_POLICY.get_retry_after(response.raw):
        advice = f"Wait {math.ceil(seconds / 60)} min, as its Retry-After header asks."
    else:
        advice = "Wait 30 min: the server gave no delay, and GitHub's limit can last that long."
    return _make_download_error(file, f"{cause}.\n{advice}")


def _make_download_error(file: RemoteFile, cause: str) -> UserError:
    return UserError(
        f"{file.path} could not be downloaded.\n  URL:   {file.url}\n  cause: {cause}\n"
        "Finished files are kept, so the same command continues from this file.\n"
        f"Run it again, or save the file as DIR/{file.path} and pass DATA=DIR (or --data)."
    )
