"""A download from the hub that goes wrong ends in its cause. The hub is a loopback server."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

from scratchqa import InputError
from scratchqa.text import load_vectors


class Hub(BaseHTTPRequestHandler):
    """It promises 999 bytes, and sends none."""

    def do_HEAD(self):
        self.send_response(self.server.status)
        headers = {"Content-Length": 999, "ETag": '"a"', "X-Repo-Commit": 40 * "1"}
        for key, value in (headers | {"X-Error-Code": self.server.code}).items():
            self.send_header(key, value)
        self.end_headers()

    def do_GET(self):
        if self.server.code == "silence":
            threading.Event().wait(0.1)
        else:
            self.do_HEAD()

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        settings = {"ENDPOINT": address, "HUGGINGFACE_CO_URL_TEMPLATE": template}
        settings |= {"HF_HUB_CACHE": str(tmp_path), "HF_HUB_DOWNLOAD_TIMEOUT": 0.05}
        settings |= {"HF_HUB_OFFLINE": False, "HF_HUB_DISABLE_IMPLICIT_TOKEN": True}
        for key, value in settings.items():
            monkeypatch.setattr(constants, key, value)
        monkeypatch.setenv("no_proxy", "*")
        monkeypatch.delenv("SCRATCHQA_DATA", raising=False)
        monkeypatch.setattr("time.sleep", lambda seconds: None)  # the library waits to try again
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("source", "status", "code", "message"),
    [
        ("hf:tiny/bert", 401, "RepoNotFound", "no public model named 'tiny/bert'"),
        ("hf:tiny bert", 200, "", "no public model named 'tiny bert'"),
        ("hf:tiny/bert", 401, "GatedRepo", "is a gated model. Ask for access"),
        ("hf:tiny/bert@v9", 404, "RevisionNotFound", "has no revision 'v9'"),
        ("hf:tiny/bert", 404, "EntryNotFound", "has no vocab.txt"),
        ("hf:tiny/bert", 404, "", "has no vocab.txt"),
        ("minilm", 401, "RepoNotFound", "answered with status 401.* --vectors random"),
        ("minilm", 403, "", "answered with status 403"),
        ("minilm", 503, "", "answered with status 503"),
        ("minilm", 200, "", "Cannot download vocab.txt .* cut short"),
        ("minilm", 200, "silence", "Cannot download vocab.txt .* cut short"),
    ],
)
def test_each_failure_has_its_own_message(hub, source, status, code, message):
    hub.status, hub.code = status, code
    with pytest.raises(InputError, match=message):
        load_vectors(source)


def test_a_hub_that_cannot_be_reached_is_no_network(hub):
    hub.shutdown()
    hub.server_close()
    with pytest.raises(InputError, match="there is no network"):
        load_vectors("hf:tiny/bert")
