"""A visitor can take away the package and a notebook, from disk as from a server."""

import zipfile
from pathlib import Path

import nbformat
import pytest

pytestmark = [pytest.mark.site, pytest.mark.xdist_group("site")]

LESSON = Path(__file__).parents[2] / "lessons" / "01_chain_rule.ipynb"


def downloaded(page, link):
    with page.expect_download() as download:
        page.get_by_role("link", name=link).click()
    return download.value


def test_the_install_section_names_the_wheel_that_it_gives(site, phone):
    phone.goto((site / "index.html").as_uri())
    wheel = downloaded(phone, ".whl")
    assert f'pip install "{wheel.suggested_filename}[lessons]"' in phone.inner_text("#install pre")
    with zipfile.ZipFile(wheel.path()) as files:
        assert files.read(f"scratchqa/lessons/{LESSON.name}") == LESSON.read_bytes()


def test_a_notebook_is_saved_whole_and_says_how_to_install_the_wheel(site, phone, served):
    (wheel,) = site.glob("*.whl")
    for page, root in (phone, site.as_uri()), (served, ""):
        page.goto(f"{root}/course/{LESSON.stem}.html")
        saved = downloaded(page, "Download this notebook")
        assert saved.suggested_filename == LESSON.name
        nbformat.validate(notebook := nbformat.read(saved.path(), as_version=4))
        assert f'%pip install "{wheel.name}' in notebook.cells.pop(1).source
        assert notebook == nbformat.read(LESSON, as_version=4)
