"""Dropped connections and rate limits, against a loopback server."""

import gzip
import hashlib
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from oncobench.data.catalogue import transfer
from oncobench.data.catalogue.downloads import RemoteFile, fetch_file
from oncobench.errors import UserError
from oncobench.paths import get_cache_directory

CHUNK_SIZE = 2**16
BODY = random.Random(0).randbytes(10 * CHUNK_SIZE)
NEW_BODY = random.Random(1).randbytes(10 * CHUNK_SIZE)
DATE = "Mon, 01 Jan 2024 00:00:00 GMT"


class RangeHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.requests.append((self.headers["Range"], self.headers["If-Range"]))
        offset = int(self.headers.get("Range", "0").removeprefix("bytes=").removesuffix("-"))
        is_current = self.headers["If-Range"] in (None, *server.response_headers.values())
        if server.ignores_range or not (is_current or server.ignores_if_range):
            offset = 0
        status = server.error_status or (206 if offset else 200)
        if offset >= len(server.body):
            status = 416
        content = server.body[offset:] if status < 400 else b""
        if offset:
            content = content[: server.max_range_size]
        self.send_response(status)
        for name, value in server.response_headers.items():
            self.send_header(name, value)
        if status == 206:
            last_index = offset + len(content) - 1
            self.send_header("Content-Range", f"bytes {offset}-{last_index}/{len(server.body)}")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        if server.chunk_limits:
            content = content[: server.chunk_limits.pop(0) * CHUNK_SIZE]
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Serve ``body``, and close each response after the next of ``chunk_limits`` chunks."""
    monkeypatch.setenv("ONCOBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("ONCOBENCH_CHECKSUMS", str(tmp_path / "checksums"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    clock = SimpleNamespace(sleep=lambda seconds: None)
    monkeypatch.setattr(transfer, "time", clock)
    monkeypatch.setattr("urllib3.util.retry.time", clock)
    with ThreadingHTTPServer(("127.0.0.1", 0), RangeHandler) as server:
        server.body = BODY
        server.response_headers = {"ETag": '"v1"'}
        server.requests = []
        server.chunk_limits = []
        server.error_status = None
        server.max_range_size = None
        server.ignores_range = False
        server.ignores_if_range = False
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def file(server):
    url = f"http://127.0.0.1:{server.server_port}/matrix"
    return RemoteFile("matrix.bin", hashlib.sha256(BODY).hexdigest(), url)


def list_downloads():
    return sorted(
        path.name for path in get_cache_directory("downloads").iterdir() if path.suffix != ".lock"
    )


def interrupt_download(server, file):
    """Fail a download after 4 chunks, and return the path of its partial file."""
    server.chunk_limits = [4, 0, 0, 0]
    with pytest.raises(UserError, match="IncompleteRead"):
        fetch_file(file)
    assert list_downloads() == ["matrix.bin.partial", "matrix.bin.partial.json"]
    server.requests.clear()
    return get_cache_directory("downloads") / "matrix.bin.partial"


@pytest.mark.parametrize(
    ("headers", "validator"),
    [
        ({"ETag": '"v1"', "Last-Modified": DATE}, '"v1"'),
        ({"ETag": 'W/"v1"', "Last-Modified": DATE}, DATE),
        ({}, None),
    ],
)
def test_fetch_resumes_dropped_connection(server, file, headers, validator):
    server.response_headers = headers
    server.chunk_limits = [9]
    assert fetch_file(file).read_bytes() == BODY
    assert server.requests == [(None, None), (f"bytes={9 * CHUNK_SIZE}-", validator)]
    assert list_downloads() == ["matrix.bin"]


def test_fetch_does_not_limit_retries_that_add_bytes(server, file):
    server.chunk_limits = [1] * 9
    assert fetch_file(file).read_bytes() == BODY
    assert len(server.requests) == 10


def test_fetch_resumes_partial_file_of_earlier_run(server, file):
    interrupt_download(server, file)
    assert not file.is_local
    assert fetch_file(file).read_bytes() == BODY
    assert server.requests == [(f"bytes={4 * CHUNK_SIZE}-", '"v1"')]


def test_fetch_restarts_if_server_ignores_range(server, file):
    server.ignores_range = True
    server.chunk_limits = [9]
    assert fetch_file(replace(file, sha256="")).read_bytes() == BODY
    assert len(server.requests) == 2


def test_fetch_limits_restarts_that_add_no_bytes(server, file):
    server.ignores_range = True
    server.chunk_limits = [9, 1] * 10
    with pytest.raises(UserError, match="Finished files are kept"):
        fetch_file(file)
    assert len(server.requests) == 4


def test_fetch_continues_after_short_range(server, file):
    server.chunk_limits = [4]
    server.max_range_size = 2 * CHUNK_SIZE
    assert fetch_file(replace(file, sha256="")).read_bytes() == BODY


@pytest.mark.parametrize("ignores_if_range", [False, True])
def test_fetch_does_not_join_two_versions_of_unpinned_file(server, file, ignores_if_range):
    file = replace(file, sha256="")
    interrupt_download(server, file)
    server.body = NEW_BODY
    server.response_headers = {"ETag": '"v2"'}
    server.ignores_if_range = ignores_if_range
    assert fetch_file(file).read_bytes() == NEW_BODY
    assert file.checksum == hashlib.sha256(NEW_BODY).hexdigest()


def test_fetch_does_not_resume_partial_file_from_another_url(server, file):
    interrupt_download(server, file)
    server.body = NEW_BODY
    assert fetch_file(replace(file, sha256="", url=f"{file.url}2")).read_bytes() == NEW_BODY


def test_fetch_does_not_resume_without_validator_or_checksum(server, file):
    server.response_headers = {}
    server.chunk_limits = [9]
    assert fetch_file(replace(file, sha256="")).read_bytes() == BODY
    assert server.requests == [(None, None), (None, None)]


def test_fetch_does_not_resume_content_encoded_response(server, file):
    server.body = gzip.compress(BODY)
    server.response_headers["Content-Encoding"] = "gzip"
    server.chunk_limits = [9]
    assert fetch_file(file).read_bytes() == BODY
    assert server.requests == [(None, None), (None, None)]


@pytest.mark.parametrize("size", [CHUNK_SIZE, len(BODY)])
def test_fetch_replaces_corrupt_partial_file(server, file, size):
    interrupt_download(server, file).write_bytes(bytes(size))
    assert fetch_file(file).read_bytes() == BODY
    assert server.requests == [(f"bytes={size}-", '"v1"'), (None, None)]


def test_fetch_rejects_resumed_download_with_wrong_checksum(server, file):
    server.body = NEW_BODY
    server.chunk_limits = [9]
    with pytest.raises(UserError, match="does not match the checksum"):
        fetch_file(file)
    assert list_downloads() == []


def test_concurrent_downloads_do_not_corrupt_the_partial_file(server, file):
    server.chunk_limits = [1] * 8
    with ThreadPoolExecutor(4) as executor:
        paths = list(executor.map(fetch_file, [file] * 4))
    assert paths[0].read_bytes() == BODY


@pytest.mark.parametrize(
    ("headers", "advice"), [({}, "Wait 30 min"), ({"Retry-After": "90"}, "Wait 2 min")]
)
def test_rate_limit_error_names_host_and_delay(server, file, headers, advice):
    finished_file = replace(file, path="finished.bin")
    partial_path = interrupt_download(server, file)
    fetch_file(finished_file)
    server.requests.clear()
    server.error_status = 429
    server.response_headers = headers
    with pytest.raises(UserError) as error:
        fetch_file(file)
    assert "the rate limit of 127.0.0.1 (HTTP 429)" in str(error.value)
    assert advice in str(error.value)
    assert "Finished files are kept" in str(error.value)
    assert len(server.requests) == 9
    assert fetch_file(finished_file).read_bytes() == BODY
    assert partial_path.stat().st_size == 4 * CHUNK_SIZE
