import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from scratchqa.utils.downloads import fetch
from scratchqa.utils.errors import InputError

BODY = b"context,candidate\n" * 100
SHA256 = f"sha256:{hashlib.sha256(BODY).hexdigest()}"
MD5 = f"md5:{hashlib.md5(BODY).hexdigest()}"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        if self.path == "/hung-up":
            return
        self.send_response(404 if self.path == "/missing" else 200)
        self.send_header("Content-Length", str(len(BODY)))
        self.end_headers()
        self.wfile.write({"/cut-off": BODY[:50], "/other": BODY.upper()}.get(self.path, BODY))

    def log_message(self, *args):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.delenv("SCRATCHQA_DATA", raising=False)
    monkeypatch.setattr("pooch.os_cache", lambda project: tmp_path)
    return tmp_path


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("SCRATCHQA_DATA", str(tmp_path))
    (tmp_path / "set").mkdir()
    return tmp_path


@pytest.mark.parametrize("checksum", [SHA256, MD5])
def test_a_file_is_downloaded_once(server, cache, checksum):
    paths = {fetch("set/a.csv", f"{server.url}/whole", checksum) for _ in range(2)}
    assert paths == {cache / "set/a.csv"}
    assert paths.pop().read_bytes() == BODY
    assert server.requests == ["/whole"]


def test_a_damaged_file_in_the_cache_is_replaced(server, cache):
    fetch("a.csv", f"{server.url}/whole", SHA256).write_bytes(b"damaged")
    assert fetch("a.csv", f"{server.url}/whole", SHA256).read_bytes() == BODY


@pytest.mark.parametrize("fault", ["cut-off", "other", "missing", "hung-up"])
def test_a_failed_download_leaves_nothing_and_says_which_file_to_put_where(server, cache, fault):
    with pytest.raises(InputError) as error:
        fetch("set/a.csv", f"{server.url}/{fault}", SHA256)
    assert f"{server.url}/{fault}" in str(error.value)
    assert f"save it as {cache / 'set/a.csv'}" in str(error.value)
    assert [path for path in cache.rglob("*") if path.is_file()] == []


@pytest.mark.parametrize("checksum", [SHA256, MD5])
def test_a_data_folder_is_used_instead_of_the_network(server, folder, checksum):
    (folder / "set/a.csv").write_bytes(BODY)
    assert fetch("set/a.csv", server.url, checksum) == folder / "set/a.csv"
    assert server.requests == []


def test_a_file_missing_from_the_data_folder_is_named_and_not_fetched(server, folder):
    with pytest.raises(InputError, match=rf"a\.csv.*Save {server.url} there"):
        fetch("set/a.csv", server.url, SHA256)
    assert server.requests == []
    assert list((folder / "set").iterdir()) == []


def test_a_changed_file_in_the_data_folder_is_refused(server, folder):
    (folder / "set/a.csv").write_bytes(BODY[:-1])
    with pytest.raises(InputError, match="checksum is wrong"):
        fetch("set/a.csv", server.url, SHA256)
