import hashlib
import socket
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from oncobench.data.catalogue.downloads import RemoteFile, fetch_file
from oncobench.errors import UserError

BODY = b"sample\tS1\n" * 500


class PublisherHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        if self.path == "/gone":
            self.send_error(404)
            return
        if self.path == "/busy" and self.server.requests < 3:
            self.send_response(429)
            self.send_header("Retry-After", "1")
            self.end_headers()
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(BODY)))
        self.end_headers()
        self.wfile.write(BODY.upper() if self.path == "/changed" else BODY)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("ONCOBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("ONCOBENCH_DATA", raising=False)
    with HTTPServer(("127.0.0.1", 0), PublisherHandler) as server:
        server.requests = 0
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def make_remote_file(server, route="whole"):
    url = f"http://127.0.0.1:{server.server_port}/{route}"
    return RemoteFile("tcga/rppa/ZZ.tsv", hashlib.sha256(BODY).hexdigest(), url)


def list_cached_files(tmp_path):
    paths = (tmp_path / "cache").rglob("*")
    return [path for path in paths if path.is_file() and path.suffix != ".lock"]


def test_fetch_downloads_once_and_replaces_damaged_copy(server, capsys):
    path = fetch_file(make_remote_file(server))
    assert path.read_bytes() == BODY
    assert "100%" in capsys.readouterr().err
    assert (fetch_file(make_remote_file(server)), server.requests) == (path, 1)
    path.write_bytes(BODY[:10])
    assert (fetch_file(make_remote_file(server)).read_bytes(), server.requests) == (BODY, 2)


@pytest.mark.parametrize(("route", "cause"), [("changed", "checksum"), ("gone", "404")])
def test_failed_download_leaves_no_file(server, tmp_path, route, cause):
    with pytest.raises(UserError, match=cause):
        fetch_file(make_remote_file(server, route))
    assert list_cached_files(tmp_path) == []


def test_unreachable_host_error_names_file_url_and_remedy(server):
    with socket.socket() as bound_socket:  # Bound by this test, but not listening.
        bound_socket.bind(("127.0.0.1", 0))
        file = replace(
            make_remote_file(server), url=f"http://127.0.0.1:{bound_socket.getsockname()[1]}/whole"
        )
        with pytest.raises(UserError) as error:
            fetch_file(file)
    assert all(part in str(error.value) for part in (file.path, file.url, "DATA="))


def test_fetch_prefers_verified_read_only_data_directory(server, tmp_path, monkeypatch):
    file = make_remote_file(server)
    data_directory = tmp_path / "data"
    monkeypatch.setenv("ONCOBENCH_DATA", str(data_directory))
    with pytest.raises(UserError, match="does not exist"):
        fetch_file(file)

    local_path = data_directory / file.path
    local_path.parent.mkdir(parents=True)
    local_path.write_bytes(BODY)
    assert fetch_file(file) == local_path
    local_path.write_bytes(b"edited")
    with pytest.raises(UserError, match="not the file that the catalogue lists"):
        fetch_file(file)
    assert (server.requests, list_cached_files(tmp_path)) == (0, [])

    local_path.unlink()
    assert fetch_file(file).read_bytes() == BODY
    assert not local_path.exists()


def test_fetch_honours_retry_after(server, monkeypatch):
    delays = []
    monkeypatch.setattr("urllib3.util.retry.time", SimpleNamespace(sleep=delays.append))
    assert fetch_file(make_remote_file(server, "busy")).read_bytes() == BODY
    assert delays == [1, 1]
