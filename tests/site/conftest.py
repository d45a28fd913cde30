"""The site, built once with no warning, and a real browser that shows its scrollbars."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """Building it runs every notebook as it is handed out, offline."""
    out = tmp_path_factory.mktemp("build") / "site"
    environment = {k: v for k, v in os.environ.items() if k != "SCRATCHQA_DATA"}
    environment |= {"HF_HUB_OFFLINE": "1", "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-m", "sphinx", "-W", "-q", ROOT / "docs", out]
    built = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr
    return out


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    assert shutil.which("chromium"), "These tests need Chromium on the PATH."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), ignore_default_args=["--hide-scrollbars"]
        )


@pytest.fixture
def phone(browser):
    """A page 390 pixels wide, in dark mode, with no network."""
    size = {"width": 390, "height": 800}
    with browser.new_context(offline=True, viewport=size, color_scheme="dark") as context:
        yield context.new_page()


@pytest.fixture
def served(site, browser):
    """A page to which the site comes over HTTP, as it does from a server."""
    with browser.new_context(base_url="http://localhost") as context:
        context.route("**", lambda route: route.fulfill(path=site / _path(route.request.url)))
        yield context.new_page()


def _path(url):
    return url.removeprefix("http://localhost/").partition("?")[0]
