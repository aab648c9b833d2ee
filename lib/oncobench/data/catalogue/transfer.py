"""An HTTP download that resumes after a dropped connection, in the same run or a later one."""

import hashlib
import json
import re
import time
from http import HTTPStatus
from pathlib import Path

import requests
from filelock import FileLock
from requests.exceptions import ChunkedEncodingError
from tqdm import tqdm

MAX_RETRIES_WITHOUT_PROGRESS = 3


def _get_validator(response: requests.Response) -> str:
    """Return the response's value for ``If-Range``, which accepts no weak ETag; or ``""``."""
    etag = response.headers.get("ETag", "")
    if etag and not etag.startswith("W/"):
        return etag
    return response.headers.get("Last-Modified", "")


def _is_encoded(response: requests.Response) -> bool:
    return response.headers.get("Content-Encoding", "identity") != "identity"


def _is_continuation(response: requests.Response, offset: int, validator: str) -> bool:
    """Return whether a 206 response starts at ``offset`` of the version named by ``validator``."""
    # Some servers honour Range and ignore If-Range.
    if _is_encoded(response) or _get_validator(response) != validator:
        return False
    return response.headers.get("Content-Range", "").startswith(f"bytes {offset}-")


def _get_total_size(response: requests.Response) -> int | None:
    """Return the size in bytes of the complete file, if the response states it."""
    if response.status_code == HTTPStatus.PARTIAL_CONTENT:
        size = response.headers.get("Content-Range", "").rpartition("/")[2]
    else:
        size = response.headers.get("Content-Length", "")
    if _is_encoded(response) or not re.fullmatch(r"\d+", size):
        return None
    return int(size)


class Transfer:
    """The download of ``url``, whose partial content and metadata are stored beside ``target``.

    ``sha256`` is the expected checksum, or empty if none is known.
    """

    def __init__(self, url: str, target: Path, sha256: str) -> None:
        self._url = url
        self._sha256 = sha256
        self._name = target.name
        self._partial_path = target.with_name(f"{target.name}.partial")
        self._metadata_path = target.with_name(f"{target.name}.partial.json")
        self._lock_path = target.with_name(f"{target.name}.lock")
        self._was_resumed = False

    def download(self, session: requests.Session, output_path: Path) -> None:
        """Write the complete file to ``output_path``. The caller verifies its checksum."""
        with FileLock(self._lock_path):
            self._download_with_retries(session)
            # A corrupt partial file must not be reported as a change at the publisher.
            if self._was_resumed and self._has_wrong_checksum():
                self._discard_partial()
                self._download_with_retries(session)
            self._partial_path.replace(output_path)
            self._discard_partial()

    def _download_with_retries(self, session: requests.Session) -> None:
        retry_count = 0
        max_size = self._get_partial_size()
        while True:
            try:
                self._request_remainder(session)
                return
            except requests.ConnectionError, ChunkedEncodingError:
                if not self._partial_path.exists():
                    raise  # No response has arrived, and the session has retried the request.
                if self._get_partial_size() > max_size:
                    max_size = self._get_partial_size()
                    retry_count = 0
                if retry_count == MAX_RETRIES_WITHOUT_PROGRESS:
                    raise
            time.sleep(2**retry_count)
            retry_count += 1

    def _request_remainder(self, session: requests.Session) -> None:
        offset, validator = self._read_resume_state()
        # A range counts encoded bytes, and the partial file holds decoded bytes.
        headers = {"Accept-Encoding": "identity"}
        if offset:
            headers["Range"] = f"bytes={offset}-"
            if validator:
                headers["If-Range"] = validator
        with session.get(self._url, headers=headers, stream=True, timeout=30) as response:
            is_range = response.status_code == HTTPStatus.PARTIAL_CONTENT
            if offset and is_range and _is_continuation(response, offset, validator):
                self._was_resumed = True
                self._append_body(response)
                return
            is_unsatisfiable = response.status_code == HTTPStatus.RANGE_NOT_SATISFIABLE
            if not offset or not (is_range or is_unsatisfiable):
                response.raise_for_status()
                self._start_partial(response)
                self._append_body(response)
                return
        # The response does not fit the partial file, so the next request has no Range.
        self._discard_partial()
        self._request_remainder(session)

    def _read_resume_state(self) -> tuple[int, str]:
        """Return the offset to resume from, which is 0 to restart, and the stored validator."""
        try:
            metadata = json.loads(self._metadata_path.read_bytes())
        except FileNotFoundError, ValueError:
            return 0, ""
        # Without a validator or a checksum, two versions of the file could be joined unnoticed.
        if metadata["url"] != self._url or not (metadata["validator"] or self._sha256):
            return 0, ""
        return self._get_partial_size(), metadata["validator"]

    def _start_partial(self, response: requests.Response) -> None:
        self._discard_partial()
        self._was_resumed = False
        if not _is_encoded(response):
            metadata = {"url": self._url, "validator": _get_validator(response)}
            self._metadata_path.write_text(json.dumps(metadata), encoding="utf-8")

    def _append_body(self, response: requests.Response) -> None:
        total_size = _get_total_size(response)
        offset = self._get_partial_size()
        with (
            self._partial_path.open("ab") as file,
            tqdm.wrapattr(file, "write", total_size, initial=offset, desc=self._name) as writer,
        ):
            for chunk in response.iter_content(2**16):
                writer.write(chunk)
        size = self._get_partial_size()
        if total_size is not None and size < total_size:
            raise requests.ConnectionError(f"received {size} of {total_size} bytes")

    def _has_wrong_checksum(self) -> bool:
        if not self._sha256:
            return False
        with self._partial_path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() != self._sha256

    def _get_partial_size(self) -> int:
        return self._partial_path.stat().st_size if self._partial_path.exists() else 0

    def _discard_partial(self) -> None:
        self._metadata_path.unlink(missing_ok=True)
        self._partial_path.unlink(missing_ok=True)
