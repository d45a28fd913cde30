"""Search finds a thing by the words that a visitor would type."""

import re

import pytest

from scratchqa import layers

pytestmark = [pytest.mark.site, pytest.mark.xdist_group("site")]

RESULTS = (
    """query => Search._performSearch(...Search._parseQuery(query)).reverse().map(r => r[0])"""
)


def test_search_from_disk_finds_the_forget_gate(site, phone):
    errors = []
    phone.on("pageerror", lambda error: errors.append(error))
    phone.goto((site / "search.html").as_uri() + "?q=forget+gate")
    for name in ("09_lstm", "glossary"):
        phone.wait_for_selector(f"#search-results a[href*='{name}']")
    assert not errors


def test_a_subject_is_among_the_first_results_in_any_spelling(site, phone):
    words = {name: re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower() for name in layers.__all__}
    wanted = {query: f"reference/{name}" for name, query in words.items()} | {
        "batch norm": "reference/BatchNorm",
        "Batch Normalization": "reference/BatchNorm",
        "rms norm": "reference/RMSNorm",
        "max pool 2d": "reference/MaxPool2D",
        "cross-entropy": "reference/CrossEntropy",
        "backpropagation": "course/01_chain_rule",
        "back-propagation": "course/01_chain_rule",
        "back propagation": "course/01_chain_rule",
        "backprop": "course/01_chain_rule",
        "finetuning": "course/16_pretrained_transformer",
    }
    phone.goto((site / "search.html").as_uri())
    found = {query: phone.evaluate(RESULTS, query) for query in [*wanted, "optimizer"]}
    assert not {q: found[q][:3] for q, page in wanted.items() if page not in found[q][:3]}
    assert "course/04_training" in found["optimizer"]


def test_excerpts_show_no_tex(served):
    served.goto("/search.html?q=softmax")
    served.wait_for_function("""() => {
        const count = selector => document.querySelectorAll(selector).length;
        const pages = count("ul.search > li:not(.kind-object)");
        return Search.status.innerText && count("p.context") == pages;
    }""")
    excerpts = " ".join(served.locator("p.context").all_inner_texts())
    assert "softmax" in excerpts
    assert not re.findall(r"\\[a-z]{3}|\\[()\[\]]", excerpts)
