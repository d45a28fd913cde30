"""A Sphinx extension for what a visitor takes away: the wheel, and the notebooks."""

import subprocess
import sys
import tomllib
from base64 import b64encode
from pathlib import Path

import nbformat
from sphinx.application import Sphinx

ROOT = Path(__file__).parents[2]
_VERSION = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
WHEEL = f"scratchqa-{_VERSION}-py3-none-any.whl"


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("builder-inited", build_wheel)
    return {"parallel_read_safe": True}


def build_wheel(app: Sphinx) -> None:
    command = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", app.outdir]
    subprocess.run(command, cwd=ROOT, check=True)


def notebook_link(path: Path, site: str) -> str:
    """The link holds the whole file: a browser would open a file:// address, and not save it.

    `site` is the address at which the site is published, if that is known.
    """
    notebook = nbformat.read(path, as_version=4)
    notebook.cells.insert(1, nbformat.v4.new_markdown_cell(_how_to_install(site), id="install"))
    address = "data:application/x-ipynb+json;base64,"
    address += b64encode(nbformat.writes(notebook).encode()).decode()
    return (
        f'<a download="{path.name}" href="{address}">Download this notebook</a> to work in it, '
        "and [install scratchqa](/index.md#install)."
    )


def _how_to_install(site: str) -> str:
    if site:
        steps, wheel = "Run this", f"scratchqa[test] @ {site.rstrip('/')}/{WHEEL}"
    else:
        wheel = f"{WHEEL}[test]"
        steps = (
            f"Download `{WHEEL}` from “Install” on the front page of the site that this notebook "
            "came from. Put it beside the notebook, or upload it to Colab. Then run this"
        )
    return (
        f"**This notebook needs scratchqa,** and Python 3.11 or later. {steps} in a new cell, "
        f'and restart the kernel:\n\n```\n%pip install "{wheel}"\n```'
    )
