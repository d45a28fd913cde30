"""Every page works in a real browser with no network: on a phone, and in dark mode."""

import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

pytestmark = [pytest.mark.site, pytest.mark.xdist_group("site")]

LESSONS = Path(__file__).parents[2] / "lessons"
LOOK = Path(__file__).with_name("look.js").read_text("utf-8")


def test_every_page_is_whole_and_legible_on_a_phone(site, phone):
    faults, found = [], {}
    phone.on("console", lambda c: c.type == "error" and faults.append((phone.url, c.text)))
    phone.on("pageerror", lambda error: faults.append((phone.url, error)))
    phone.on(  # leaving a page aborts the request for its icon
        "requestfailed", lambda r: "ABORTED" in r.failure or faults.append((phone.url, r.url))
    )
    for path in sorted(site.rglob("*.html")):
        phone.goto(path.as_uri())
        found[path] = seen = phone.evaluate(LOOK)
        seen["faults"]["raw TeX"] = re.search(r"\\[a-z]{3}|\\[(\[]|\$\S+\$", seen["text"])
        faults += [(path.name, kind, fault) for kind, fault in seen["faults"].items() if fault]
    for path, seen in found.items():
        for link in filter(lambda link: link.scheme == "file", map(urlsplit, set(seen["links"]))):
            target, anchor = Path(unquote(link.path)), unquote(link.fragment)
            if not target.is_file() or (anchor and anchor not in found[target]["ids"]):
                faults.append((path.name, "broken link", link.geturl()))
    assert not faults, "\n".join(map(str, faults))

    lessons = [seen for path, seen in found.items() if path.name[0].isdigit()]
    assert len(lessons) == len(list(LESSONS.glob("*.ipynb")))
    assert all(seen["pictures"] and seen["cut"] for seen in lessons)


def test_planted_faults_are_seen(site, phone):
    planted = {
        "scrollbar under an inline formula": "span.math {display: inline-block; overflow: scroll}",
        "broken or illegible picture": ".picture img {min-width: 0 !important}",
        "wider than the screen": "h1 {width: 400px}",
        "cut with no sign": ".math-wrapper {mask: none !important}",
        "cells run together": "td, td p {padding: 0 !important; margin: 0 !important}",
        "light block": "pre {background: white !important}",
        "faint text": "h2 {color: #444}",
    }
    phone.goto((site / "course" / "01_chain_rule.html").as_uri())
    phone.add_style_tag(content="\n".join(planted.values()))
    faults = phone.evaluate(LOOK)["faults"]
    assert {kind for kind, fault in faults.items() if fault} == set(planted)


def test_a_tap_opens_a_picture_at_full_size_and_another_closes_it(site, phone):
    phone.goto((site / "course" / "01_chain_rule.html").as_uri())
    phone.locator(".picture").first.click()
    opened = phone.locator("dialog img")
    assert opened.evaluate("img => img.decode().then(() => img.width / img.naturalWidth)") == 1
    phone.get_by_role("button", name="Close").click()
    opened.wait_for(state="detached")


def test_no_line_of_a_lessons_code_is_cut_on_a_laptop(site, phone):
    phone.set_viewport_size({"width": 1366, "height": 768})
    phone.goto((site / "course" / "19_retrieval.html").as_uri())
    hidden = "blocks => blocks.map(pre => pre.scrollWidth - pre.clientWidth)"
    assert set(phone.locator(".cell_input pre").evaluate_all(hidden)) == {0}


def test_solutions_start_folded(site, phone):
    phone.goto((site / "course" / "01_chain_rule.html").as_uri())
    solution = phone.locator("details", has_text="Solution").first
    assert not solution.locator("pre").is_visible()
    solution.locator("summary").click()
    assert "np.tanh" in solution.locator("pre").inner_text()


def test_a_lesson_and_the_page_of_its_layer_link_to_each_other(site, phone):
    phone.goto(lesson := (site / "course" / "10_batch_norm_and_maxout.html").as_uri())
    phone.locator("p", has_text="Layers that you write here").get_by_text("Maxout").click()
    phone.wait_for_url((site / "reference" / "Maxout.html").as_uri())
    phone.locator("p", has_text="You write it in").get_by_role("link").click()
    phone.wait_for_url(lesson)
