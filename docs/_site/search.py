"""A Sphinx extension that lets search find a thing by its words, and by their other spellings."""

import re
from functools import cache
from pathlib import Path

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx

SYNONYMS = {  # the site's term, and what else a visitor may type for it
    "backward pass": ["backpropagation", "back-propagation", "backprop", "backward propagation"],
    "autograd": ["autodiff", "automatic differentiation"],
    "batch norm": ["batchnorm", "batch normalisation"],
    "layer norm": ["layernorm", "layer normalisation"],
    "convolution": ["CNN", "convolutional network"],
    "LSTM": ["RNN", "recurrent network"],
    "language model": ["LLM"],
    "dev data": ["validation set"],
    "finite difference": ["gradient checking", "numerical gradient"],
    "residual connection": ["skip connection"],
    "rotary positions": ["RoPE"],
    "key-value cache": ["KV cache"],
    "retrieval-augmented generation": ["RAG"],
}

_TERM = r"^- \*\*(.+?)\*\*: .*\(\.\./lessons/(\w+)\.ipynb\)$"  # a line of the glossary


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("doctree-read", add_search_terms)
    return {"parallel_read_safe": True}


def add_search_terms(app: Sphinx, doctree: nodes.document) -> None:
    """A page is found by any spelling of its words, and comes first for what it explains."""
    for formula in doctree.findall(lambda node: isinstance(node, nodes.math | nodes.math_block)):
        formula["classes"].append("no-search")
    folder, _, page = app.env.docname.rpartition("/")
    if folder == "reference" and page[0].isupper():
        subjects = [_words_of(page)]
    else:
        subjects = [term for term, lesson in _glossary(app.srcdir) if lesson == page]
    names = {spelling for subject in subjects for spelling in _spellings(subject)}
    doctree += addnodes.index(entries=[("single", n, "", "main", None) for n in sorted(names)])

    text = " ".join(doctree.astext().lower().split())
    terms = [term for term in SYNONYMS if term.lower() in text]
    terms += re.findall(r"\b[a-z]+(?:-[a-z]+|i[sz](?:e|ing|ation)[a-z]*)", text)
    spellings = " ".join(spelling for term in {*terms, *subjects} for spelling in _spellings(term))
    words = sorted(set(re.findall(r"\w+", spellings)))
    doctree += nodes.raw("", f"<template>{' '.join(words)}</template>", format="html")  # unseen


@cache
def _glossary(docs: Path) -> list[tuple[str, str]]:
    """Each term, and the lesson that explains it."""
    return re.findall(_TERM, (docs / "glossary.md").read_text("utf-8"), re.MULTILINE)


def _words_of(name: str) -> str:
    """BatchNorm is "batch norm", RMSNorm "rms norm", and MaxPool2D "max pool 2d"."""
    return re.sub(r"(?<=[a-z])(?=[A-Z\d])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name).lower()


def _spellings(term: str) -> set[str]:
    """The term and its synonyms: with spaces, hyphens or neither, and with -ise or -ize."""
    names = [term, *(n for own, ns in SYNONYMS.items() if own.lower() == term.lower() for n in ns)]
    return {
        re.sub(r"i[sz](?=e|ing|ation)", f"i{letter}", re.sub("[ -]", gap, name.lower()))
        for name in names
        for gap in (" ", "-", "")
        for letter in "sz"
    } | {term.lower()}
