"""Lesson 1 in a real JupyterLab, started by the command that `course start` prints."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from tests.course.notebook.tanh_cells import IMPROVED, RIGHT, WRONG, tanh

pytestmark = [pytest.mark.lessons, pytest.mark.xdist_group("jupyterlab")]

LESSON = "01_chain_rule.ipynb"
WHICH = "import inspect; print(inspect.getsource(Tanh.backward))"
PATIENCE = 120_000  # milliseconds
SETTINGS = {
    "@jupyterlab/apputils-extension:notification": {"fetchNews": "false", "checkForUpdates": False},
    "@jupyterlab/notebook-extension:tracker": {"windowingMode": "none"},
}


class Lab:
    """A learner at the browser, with the lesson open."""

    def __init__(self, page, folder):
        from playwright.sync_api import expect

        self.page, self.expect = page, expect
        self.file = folder / "lessons" / "my_layers" / "Tanh.py"
        cells = page.locator(".jp-Notebook .jp-CodeCell")
        sources = json.loads((folder / "lessons" / LESSON).read_bytes())["cells"]
        code = ["".join(cell["source"]) for cell in sources if cell["cell_type"] == "code"]
        place = next(n for n, source in enumerate(code) if "@your_turn\nclass Tanh" in source)
        self.imports = [cells.nth(0), cells.nth(1)]
        self.exercise, self.next = cells.nth(place), cells.nth(place + 1)

    def begin(self, cell, source=None):
        """Type the source into the cell, and run it. Returns its output."""
        cell.locator(".cm-content").click()
        if source:
            self.page.keyboard.press("ControlOrMeta+a")
            self.page.keyboard.insert_text(source)
        self.page.keyboard.press("ControlOrMeta+Enter")
        return cell.locator(".jp-OutputArea")

    def run(self, cell, source=None):
        """The same, and wait for it to end. Returns its output's text."""
        prompt = cell.locator(".jp-InputPrompt")
        before, output = prompt.inner_text(), self.begin(cell, source)
        self.shows(prompt, re.compile(rf"^(?!{re.escape(before)})\[\d+\]"))
        return output.inner_text()

    def shows(self, part, text):
        self.expect(part).to_contain_text(text, timeout=PATIENCE)

    def restart(self):
        """Restart the kernel, and run the cells of imports."""
        self.page.get_by_role("menuitem", name="Kernel", exact=True).click()
        self.page.locator(".lm-Menu").get_by_text("Restart Kernel and Clear Outputs").click()
        with self.page.expect_response(re.compile("/restart")):
            self.page.get_by_role("button", name="Confirm Kernel Restart").click()
        self.shows(self.imports[0].locator(".jp-InputPrompt"), "[ ]")
        self.run_imports()

    def run_imports(self):
        self.shows(self.page.locator("#jp-main-statusbar"), "| Idle")
        for cell in self.imports:
            self.run(cell)

    def interrupted(self, cell, source):
        """Run the cell until it prints "running", and press the stop button. Returns the error."""
        self.shows(output := self.begin(cell, source), "running")
        self.page.get_by_role("button", name="Interrupt the kernel").click()
        self.shows(output, "nterrupted")
        return output.locator(".jp-OutputArea-output").last.inner_text().strip()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """The course folder, and the address that JupyterLab would open in a browser."""
    pytest.importorskip("jupyterlab", reason="needs the lessons extra")
    home = tmp_path_factory.mktemp("lab")
    start = [sys.executable, "-m", "scratchqa", "course", "start", "my course"]
    printed = subprocess.run(start, cwd=home, capture_output=True, text=True, check=True).stdout
    for plugin, values in SETTINGS.items():
        file = home / "settings" / f"{plugin.replace(':', '/')}.jupyterlab-settings"
        file.parent.mkdir(parents=True)
        file.write_text(json.dumps(values))
    places = "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"
    environment = os.environ | {name: str(home / name) for name in places}
    environment["JUPYTERLAB_SETTINGS_DIR"] = str(home / "settings")

    command = [sys.executable, "-m", *shlex.split(printed.splitlines()[-1])]
    command += ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"]
    command += ["--LabApp.extension_manager=readonly"]  # the other kind asks PyPI
    log = {"stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=home, env=environment, **log) as process:
        try:
            addresses = (re.search(r"http://127\.0\.0\.1:\d+\S+", line) for line in process.stderr)
            yield home / "my course", next(filter(None, addresses))[0]
        finally:
            process.terminate()
            process.communicate()


@pytest.fixture(scope="module")
def opened(server):
    from playwright.sync_api import sync_playwright

    folder, address = server
    assert shutil.which("chromium"), "These tests need Chromium on the PATH."
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        page.set_default_timeout(PATIENCE)
        page.goto(address)
        page.locator(".jp-DirListing-item", has_text=LESSON).dblclick()
        lab = Lab(page, folder)
        lab.run_imports()
        yield lab


@pytest.fixture
def lab(opened):
    """With nothing saved."""
    shutil.rmtree(opened.file.parent, ignore_errors=True)
    return opened


def test_the_file_browser_opens_at_the_lessons_and_reaches_the_assignments(lab):
    lab.page.locator(".jp-BreadCrumbs-home").click()
    lab.shows(lab.page.locator(".jp-DirListing-content"), "foundations")


def test_a_solved_layer_goes_on_running_after_its_cell_is_broken_and_the_kernel_restarts(lab):
    assert "goes on with our Tanh" in lab.run(lab.exercise, WRONG)
    assert "goes on with your Tanh. It is saved" in lab.run(lab.exercise, IMPROVED)
    saved = lab.file.read_text()

    said = lab.run(lab.exercise, WRONG)
    assert "backward: wrong" in said
    assert "goes on with the Tanh in my_layers" in said
    assert "1 - y**2" in lab.run(lab.next, WHICH)

    lab.restart()
    assert "NameError" in lab.run(lab.next)
    assert "goes on with the Tanh in my_layers" in lab.run(lab.exercise)
    assert "1 - y**2" in lab.run(lab.next)
    assert lab.file.read_text() == saved


def test_an_interrupt_is_a_few_lines_and_leaves_the_saved_layer(lab):
    lab.run(lab.exercise, RIGHT)
    saved = lab.file.read_text()
    endless = tanh().replace("return d_y", "print('running')\n        while True: d_y")
    said = lab.interrupted(lab.exercise, endless)
    assert said.startswith("Interrupted in backward, at line 9")
    assert len(said.splitlines()) == 3
    assert lab.file.read_text() == saved
    assert "1 - y * y" in lab.run(lab.next, WHICH)

    for work in (
        "scratchqa.train('ap-mpcnn', 'sample', settings={'epochs': 9999, 'patience': 9999})",
        "check_gradients(layers.Linear(30, 30, rng), rng.normal(size=(30, 30)))",
    ):
        lab.run(lab.next, "1")
        said = lab.interrupted(lab.next, f"print('running')\nwhile True: {work}")
        assert len(said.splitlines()) <= 3
