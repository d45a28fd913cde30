"""A download from the hub that goes wrong ends in one message. The hub is a loopback server."""

import os
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

SCRIPT = """
import time; time.sleep = lambda seconds: None  # the library waits between its own retries
from scratchqa import InputError
from scratchqa.text import load_vectors
try:
    load_vectors("minilm")
except InputError as error:
    print(error)
"""


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_response(self.server.fault if isinstance(self.server.fault, int) else 200)
        for key, value in {"Content-Length": 999, "ETag": '"a"', "X-Repo-Commit": 40 * "1"}.items():
            self.send_header(key, value)
        self.end_headers()

    def do_GET(self):
        self.server.asked = True
        if self.server.fault == "timeout":
            time.sleep(1.5)
        else:
            self.do_HEAD()

    def log_message(self, *_):
        pass


@pytest.mark.parametrize(
    "fault", [401, 403, 503, "drop", pytest.param("timeout", marks=pytest.mark.slow)]
)
def test_a_refusal_a_drop_or_a_timeout_says_what_to_do(fault, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.fault, server.asked = fault, False
        threading.Thread(target=server.serve_forever, daemon=True).start()
        environment = {
            k: v for k, v in os.environ.items() if not k.startswith(("HF_", "SCRATCHQA"))
        }
        environment |= {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "no_proxy": "*"}
        environment |= {"HF_HOME": str(tmp_path), "HF_HUB_DOWNLOAD_TIMEOUT": "1"}
        command = [sys.executable, "-c", SCRIPT]
        run = subprocess.run(command, env=environment, capture_output=True, text=True)
        server.shutdown()
    assert "Cannot download vocab.txt" in run.stdout, run.stderr
    assert "--vectors random" in run.stdout
    assert "Traceback" not in run.stderr
    assert server.asked or isinstance(fault, int)
