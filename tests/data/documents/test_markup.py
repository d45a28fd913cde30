"""Markdown, HTML and notebooks."""

import json

import pytest

MARKDOWN = """---
date: 5 May
---
Logic
=====
The **exam** is <b>long</b>,
see [the site][s] and List<String>.[^1] <!-- not shown -->

[s]: other.html
[^1]: Monday

## Bring
- a pencil
  - sharp

| Course | Day |
|---|---|
| Logic | 5 May |

```python
# a comment
if 1 < 2:
    pass
```
"""


def test_markdown_loses_its_markup_and_keeps_its_text(sections):
    code = "# a comment\nif 1 < 2:\n    pass"
    assert sections("a.MD", MARKDOWN) == [
        ((), "date: 5 May"),
        (("Logic",), "The exam is long, see the site and List<String>.[1]\nMonday"),
        (("Logic", "Bring"), f"a pencil\nsharp\nCourse: Logic; Day: 5 May\n{code}"),
    ]


def test_html_gives_only_what_a_browser_shows(sections):
    page = """<title>x</title><style>x</style><script>"<p>x"</script><body>In the body
    <template><p>x</template><!-- x --><h1>A &amp; <i>B</i></h1>
    <div>before<ul><li>o<b>n</b>e<li>two<br>lines</ul>after</div>"""
    expected = [((), "In the body"), (("A & B",), "before\none\ntwo\nlines\nafter")]
    assert sections("a.html", page) == expected


@pytest.mark.parametrize(
    ("rows", "text"),
    [
        ("<tr><th>A<th>B<tr><td rowspan=2>1<td>2<tr><td>3", "A: 1; B: 2\nA: 1; B: 3"),
        ("<tr><th colspan=2>A<th>B<tr><td>1<td>2<td>3", "A: 1; A: 2; B: 3"),
        ("<tr><th>A<th>B<tr><td><td>2", "A; B\nB: 2"),
        ("<tr><th>Day:<td>1<tr><th>Room<td>2", "Day: 1\nRoom: 2"),
        ("<caption>C</caption><tr><td>1<td>2", "C\n1; 2"),
    ],
)
def test_a_row_of_a_table_reads_on_its_own(sections, rows, text):
    assert sections("a.html", f"<table>{rows}</table>") == [((), text)]


def test_a_table_that_lays_out_a_page_keeps_its_headings(sections):
    page = "<table><tr><td>menu<td><h1>A</h1>text</table>"
    assert sections("a.html", page) == [((), "menu"), (("A",), "text")]


@pytest.mark.parametrize(("charset", "text"), [("koi8-r", "экзамен"), ("shift_jis", "試験")])
def test_a_page_is_read_in_the_charset_that_it_declares(document, charset, text):
    passages, notes = document("a.html", f"<meta charset={charset}>{text}".encode(charset))
    assert (passages[0].text, notes) == (text, [])


def test_a_guess_at_the_charset_of_a_page_is_noted(document):
    [note] = document("a.html", "<p>The café is open.".encode("cp1252")).notes
    assert note.startswith("it is not utf-8, and was read as")


def test_headings_carry_across_the_cells_of_a_notebook(document):
    cells = [
        {"cell_type": "markdown", "metadata": {}, "source": ["# A\n", "*text*"]},
        {"cell_type": "code", "metadata": {}, "source": "# code", "outputs": []},
    ]
    notebook = json.dumps({"nbformat": 4, "nbformat_minor": 5, "metadata": {}, "cells": cells})
    passages = document("a.ipynb", notebook).passages
    assert [(one.headings, one.text, one.cell, one.line) for one in passages] == [
        (("A",), "text", 1, None),
        (("A",), "# code", 2, None),
    ]
