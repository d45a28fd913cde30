"""The documentation's code runs, and its links lead somewhere."""

import inspect
import os
import re
import runpy
import shlex
from pathlib import Path

import pytest

from scratchqa import layers, losses, optim
from scratchqa.layers.library import layers_defined_in

ROOT = Path(__file__).parents[1]
PAGES = [
    *sorted(ROOT.glob("*.md")),
    ROOT / "lessons" / "README.md",
    *sorted((ROOT / "docs").glob("*.md")),
]


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def test_the_readme_shows_what_the_checker_prints(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("scale.py").write_text(blocks("README.md", "python")[0])
    runpy.run_path("scale.py")
    assert capsys.readouterr().out == blocks("README.md", "text")[0]


def test_the_checkers_page_shows_what_the_command_prints(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    [source] = [block for block in blocks("docs/checker.md", "python") if "class Gated" in block]
    Path("gated.py").write_text(source)
    command, shown = blocks("docs/checker.md", "console")[0].split("\n", 1)
    assert cli(*command.split()[2:])[1].replace(f"{tmp_path}{os.sep}", "") == shown


def test_the_checkers_page_opens_with_a_test_that_passes():
    names = {}
    exec(blocks("docs/checker.md", "python")[0], names)
    names["test_softplus"]()


@pytest.mark.pretrained
def test_the_readme_opens_with_what_ask_prints(cli, monkeypatch):
    monkeypatch.chdir(ROOT)
    _, *command = shlex.split(blocks("README.md", "sh")[0].splitlines()[1])
    assert cli(*command)[:2] == (0, blocks("README.md", "console")[0])


def test_the_readmes_commands_run(cli, tmp_path, monkeypatch):
    """The sample stands in for WikiQA. The lines that run other programs are `.ci/run`'s to try."""
    monkeypatch.chdir(tmp_path)
    script = "".join(blocks("README.md", "sh")).replace("wikiqa", "sample").replace("Q2569", "1")
    commands = [line.split()[1:] for line in script.splitlines() if line.startswith("scratchqa")]
    commands = [command for command in commands if command[0] not in ("ask", "generate")]
    assert [cli(*command)[0] for command in commands] == [0] * 4
    assert (tmp_path / "why.png").exists()


@pytest.mark.parametrize(
    "page", ["ask.md", "python.md", "layers.md", "models.md", "checker.md", "data.md"]
)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = blocks(f"docs/{page}", "python")
    assert examples
    exec("\n".join(examples), {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_name_files_and_headings_that_exist(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        text = (page.parent / (file or page.name)).read_text("utf-8")
        headings = re.findall(r"^#+ (.*)", text.lower(), re.MULTILINE)
        assert anchor in ["", *(re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings)]


def test_every_constructor_is_shown_with_its_signature():
    page = (ROOT / "docs" / "layers.md").read_text("utf-8")
    classes = [*(getattr(layers, name) for name in layers.__all__), *layers_defined_in(losses)]
    for cls in (*classes, optim.SGD, optim.Adam, optim.AdamW):
        _, *arguments = inspect.signature(cls.__init__).parameters.values()
        plain = inspect.Signature([one.replace(annotation=one.empty) for one in arguments])
        assert f"`{cls.__name__}{plain}`" in page
