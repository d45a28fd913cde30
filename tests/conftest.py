"""Seeded property tests, and fixtures for what a machine may lack."""

import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

from tests.stand_in import imitation, special_functions

settings.register_profile(
    "scratchqa",
    derandomize=True,
    deadline=None,
    max_examples=20,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("scratchqa")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def torch():
    return pytest.importorskip("torch", reason="needs PyTorch as the oracle")


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("SCRATCHQA_DATA"):
        pytest.skip("needs the real data sets: set SCRATCHQA_DATA")
    return Path(os.environ["SCRATCHQA_DATA"]).resolve()


@pytest.fixture
def cores(monkeypatch):
    """A function that sets the number of threads, whatever this machine has."""
    return lambda count: monkeypatch.setattr("scratchqa.utils.threads.thread_count", lambda: count)


@pytest.fixture
def stand_in(monkeypatch):
    """Until the test ends, "cuda" is a strict imitation of CuPy."""
    module = imitation()
    monkeypatch.setitem(sys.modules, "cupy", module)
    monkeypatch.setitem(sys.modules, "cupyx.scipy.special", special_functions())
    return module


@pytest.fixture(params=["stand-in", pytest.param("gpu", marks=pytest.mark.gpu)])
def device(request):
    if request.param == "stand-in":
        request.getfixturevalue("stand_in")
        return "cuda"
    cupy = pytest.importorskip("cupy", reason="needs CuPy and a GPU")
    if not cupy.cuda.is_available():
        pytest.skip("needs a GPU")
    return "cuda"


@pytest.fixture(scope="module")
def page():
    """Of Chromium, as on a phone with no network."""
    from playwright.sync_api import sync_playwright

    assert shutil.which("chromium"), "These tests need Chromium on the PATH."
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        phone = browser.new_context(offline=True, viewport={"width": 390, "height": 800})
        yield phone.new_page()


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run a command as the shell would. Returns its status, output and errors."""
    from scratchqa.cli import main  # a bare GPU machine has no typer

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["scratchqa", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def answering_models(tmp_path_factory):
    """The folders of the tiny retriever, reranker and reader that the demo trains."""
    import scratchqa
    from scratchqa.cli.demo import STAGES

    folder = tmp_path_factory.mktemp("stages")
    for stage, (model, data, changes) in STAGES.items():
        scratchqa.train(model, data, out=folder / stage, vectors="random", settings=changes)
    return {stage: folder / stage for stage in STAGES}
