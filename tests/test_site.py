"""The site builds with no warning, and every page works in a real browser with no network."""

import os
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

ROOT = Path(__file__).parents[1]
pytestmark = [pytest.mark.site, pytest.mark.xdist_group("site")]

LOOK = """async () => {
    await window.MathJax?.startup.promise;
    document.querySelectorAll("details").forEach(fold => fold.open = true);
    const article = document.querySelector("article").cloneNode(true);
    article.querySelectorAll("pre, code, mjx-container").forEach(part => part.remove());
    return {
        text: article.textContent,
        links: [...document.links].map(link => link.href),
        ids: [...document.querySelectorAll("[id]")].map(part => part.id),
        pictures: [...document.images].map(picture => picture.naturalWidth),
        badMath: document.querySelectorAll("mjx-merror, [style*='color: red']").length,
        overflow: document.documentElement.scrollWidth - innerWidth,
    };
}"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Building it runs every notebook as it is handed out, offline."""
    out = tmp_path_factory.mktemp("build") / "site"
    environment = {k: v for k, v in os.environ.items() if k != "SCRATCHQA_DATA"}
    environment |= {"HF_HUB_OFFLINE": "1", "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-m", "sphinx", "-W", "-q", ROOT / "docs", out]
    built = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr
    return out


def test_every_page_is_whole_and_fits_a_phone(site, page):
    faults, found = [], {}
    page.on("console", lambda line: line.type == "error" and faults.append((page.url, line.text)))
    page.on("pageerror", lambda error: faults.append((page.url, error)))
    page.on(  # leaving a page aborts the request for its icon
        "requestfailed", lambda r: "ABORTED" in r.failure or faults.append((page.url, r.url))
    )
    for path in sorted(site.rglob("*.html")):
        page.goto(path.as_uri())
        found[path] = seen = page.evaluate(LOOK)
        checks = {
            "raw TeX": re.search(r"\\[a-z]{3}|\\[(\[]|\$\S+\$", seen["text"]) or seen["badMath"],
            "broken picture": 0 in seen["pictures"],
            "sideways scroll": seen["overflow"],
        }
        faults += [(path.name, kind, fault) for kind, fault in checks.items() if fault]
    for path, seen in found.items():
        for link in filter(lambda link: link.scheme == "file", map(urlsplit, set(seen["links"]))):
            target, anchor = Path(unquote(link.path)), unquote(link.fragment)
            if not target.is_file() or (anchor and anchor not in found[target]["ids"]):
                faults.append((path.name, "broken link", link.geturl()))
    assert not faults, "\n".join(map(str, faults))

    lessons = [seen for path, seen in found.items() if path.name[0].isdigit()]
    assert len(lessons) == len(list(ROOT.glob("lessons/*.ipynb")))
    for seen in lessons:
        assert seen["pictures"]
        assert any(link.endswith(".ipynb") for link in seen["links"])


def test_search_finds_the_forget_gate(site, page):
    page.goto((site / "search.html").as_uri() + "?q=forget+gate")
    for name in ("09_lstm", "glossary"):
        page.wait_for_selector(f"#search-results a[href*='{name}']")


def test_solutions_start_folded(site, page):
    page.goto((site / "course" / "01_chain_rule.html").as_uri())
    solution = page.locator("details", has_text="Solution").first
    assert not solution.locator("pre").is_visible()
    solution.locator("summary").click()
    assert "np.tanh" in solution.locator("pre").inner_text()
