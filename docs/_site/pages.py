"""A Sphinx extension that writes the pages which have their sources elsewhere in the repository."""

import json
import re
import shutil
from pathlib import Path

from pygments.lexers.special import TextLexer
from sphinx.application import Sphinx

import cross_links
import downloads
import reference

ROOT = Path(__file__).parents[2]
HANDOUTS = ROOT / "scratchqa" / "course" / "handouts"
MANUAL = """
    ask documents commands python public data text layers checker models checkpoints teaching
    results answering-results checker-record performance
"""

_MOVED = {  # links that work in the repository, and what they become on the site
    "../lessons/README.md": "/course/index.md",
    "(lessons/README.md": "(/course/index.md",
    "(../lessons/": "(/course/",
    "../scratchqa/course/handouts/README.md": "/course/assignments.md",
    "(../scratchqa/course/handouts/": "(/course/",
    "[one short file](../scratchqa/models/generator/network.py)": "`models/generator/network.py`",
    "../CONTRIBUTING.md": "/course/contributing.md",
    "(CHANGELOG.md": "(/course/changelog.md",
    "](docs/": "](/",
    "](../docs/": "](/",
}


def setup(app: Sphinx) -> dict[str, bool]:
    app.add_lexer("csv", TextLexer)
    app.connect("builder-inited", write_pages)
    app.connect("source-read", adapt)
    return {"parallel_read_safe": True}


def write_pages(app: Sphinx) -> None:
    from scratchqa.course.exercises.catalogue import ASSIGNMENTS

    lessons = sorted(ROOT.glob("lessons/*.ipynb"))
    pages = {f"course/{path.name}": notebook(path, app.config.html_baseurl) for path in lessons}
    pages |= reference.pages(lessons)
    pages |= {
        f"course/{name}.md": (HANDOUTS / f"{name}.md").read_text("utf-8") for name in ASSIGNMENTS
    }
    pages["course/index.md"] = (ROOT / "lessons" / "README.md").read_text("utf-8")
    pages["course/contributing.md"] = (ROOT / "CONTRIBUTING.md").read_text("utf-8")
    pages["course/changelog.md"] = (ROOT / "CHANGELOG.md").read_text("utf-8")
    pages["course/assignments.md"] = (HANDOUTS / "README.md").read_text("utf-8") + contents(
        ASSIGNMENTS
    )
    for folder in ("course", "reference"):
        shutil.rmtree(app.srcdir / folder, ignore_errors=True)
        (app.srcdir / folder).mkdir()
    for name, text in pages.items():
        (app.srcdir / name).write_text(text, "utf-8")


def notebook(path: Path, site: str) -> str:
    """As handed out, with links to a copy and to its layers, and no verdicts on its blanks."""
    content = json.loads(path.read_bytes())
    links = downloads.notebook_link(path, site), cross_links.to_layers(path)
    content["cells"][0]["source"] += [f"\n\n{link}" for link in links]
    for cell in content["cells"]:
        if "exercise" in (tags := cell["metadata"].get("tags", [])):
            tags.append("remove-output")
    return json.dumps(content)


def adapt(app: Sphinx, name: str, source: list[str]) -> None:
    for old, new in _MOVED.items():
        source[0] = source[0].replace(old, new)
    if name == "glossary":  # one term to a line, which becomes a term that search can find
        terms = re.findall(r"^- \*\*(.+?)\*\*: (.+)$", source[0], re.MULTILINE)
        entries = "\n\n".join(f"{term}\n  {meaning}" for term, meaning in terms)
        source[0] = source[0].split("\n- ")[0] + f"\n```{{glossary}}\n{entries}\n```\n"
    if name == "index":
        source[0] = source[0].replace("WHEEL", downloads.WHEEL)
        lessons = [f"course/{path.stem}" for path in sorted(ROOT.glob("lessons/*.ipynb"))]
        course = ["course/index", *lessons, "Assignments <course/assignments>", "glossary"]
        others = ["reference/layers", "reference/api", "architecture"]
        others += ["course/contributing", "course/changelog"]
        source[0] += contents(course, "Course") + contents(MANUAL.split(), "Manual")
        source[0] += contents(others, "Reference")


def contents(pages: list[str], caption: str = "") -> str:
    options = f":hidden:\n:caption: {caption}\n" if caption else ":hidden:\n"
    return "\n```{toctree}\n" + options + "\n" + "\n".join(pages) + "\n```\n"
