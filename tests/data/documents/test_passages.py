"""How blocks are joined and cut, and what must hold of any document."""

import random
import re
import time
from itertools import count, pairwise

import pytest

from scratchqa.data.documents import Passage, passages_of


def texts(text, source="a.txt"):
    return [passage.text for passage in passages_of(text, source)]


def test_plain_text_is_kept_letter_for_letter():
    text = "# One *star*\n  and <b>two</b>\n\n\n\tthree"
    assert passages_of(f"\n{text}\n", "a.txt") == [Passage("a.txt", text, line=2)]


def test_short_paragraphs_are_joined_up_to_600_characters():
    assert [len(text) for text in texts("\n\n".join(["x" * 250] * 5))] == [502, 502, 250]


@pytest.mark.parametrize("length", [300, 2400, 9000])
def test_a_lead_in_stays_with_what_follows(length):
    first, second, *_ = texts(f"{'x' * 500}\n\nBring these:\n\n{'y' * length}")
    assert first == "x" * 500
    assert second.startswith("Bring these:\n\nyyy")


def test_a_paragraph_is_whole_up_to_2400_characters():
    assert [len(texts("x" * length)) for length in (2400, 2401)] == [1, 2]


@pytest.mark.parametrize(
    ("form", "space"), [("Dr. Lee saw {} birds.", " "), ("他看到{}只鸟。", "")]
)
def test_a_long_paragraph_is_cut_at_sentence_ends_into_even_parts_that_overlap(form, space):
    parts = texts(space.join(form.format(number) for number in range(700)))
    assert all(part.startswith(form[:3]) and part.endswith(form[-2:]) for part in parts)
    assert max(map(len, parts)) < 1.2 * min(map(len, parts))
    assert all(second[:30] in first[-200:] for first, second in pairwise(parts))


def test_a_heading_with_nothing_under_it_is_text(sections):
    assert sections("a.md", "# A\n## B\n## C\ntext\n# D") == [
        (("A",), "B"),
        (("A", "C"), "text"),
        ((), "D"),
    ]


FORMS = {
    "a.txt": ["{}\n\n", "  {}:\n\n\n"],
    "a.md": [
        *("{}\n\n", "- {}:\n\n", "> {}\n\n", "```\n{}\n```\n", "<div>{}</div>\n\n"),
        *("# {word}\n", "### {word}\n", "{word}\n---\n\n", "|{word}|\n|-|\n\n"),
    ],
    "a.html": [
        *("<p\n>{}", "<li>\n{}:</li>", "<pre>\n{}</pre>", "<div><!--\n-->{}</div>\n", "<br>{} "),
        *("<h1>{word}</h1>", "<h3>\n{word}</h3>", "<table><tr>\n<td>{}</table>"),
    ],
}


@pytest.fixture(params=[(name, seed) for name in FORMS for seed in range(6)], ids=str)
def drawn(request, document):
    """A random file in which no word comes twice, and its passages."""
    name, seed = request.param
    rng, words = random.Random(seed), (f"w{number}w" for number in count())
    text = ""
    for form in rng.choices(FORMS[name], k=20):
        gaps = rng.choice([[" "], [" ", " ", ". ", "\n"], ["\n"]])
        body = "".join(next(words) + rng.choice(gaps) for _ in range(rng.choice([1, 9, 80, 900])))
        text += form.format(body.strip(), word=next(words))
    return text, document(name, text).passages


def test_no_text_is_lost(drawn):
    text, passages = drawn
    kept = " ".join(" ".join([*passage.headings, passage.text]) for passage in passages)
    assert list(dict.fromkeys(re.findall(r"w\d+w", kept))) == re.findall(r"w\d+w", text)
    assert all(0 < len(passage.text.strip()) <= 3000 for passage in passages)


def test_a_passage_starts_on_its_line(drawn):
    text, passages = drawn
    lines = text.split("\n")
    assert all(re.match(r"w\d+w", one.text)[0] in lines[one.line - 1] for one in passages)


@pytest.mark.parametrize(("piece", "times"), [("a <b ", 20_000), ("<table><td><![x]>a ", 5000)])
def test_tags_that_are_never_closed_cost_neither_text_nor_time(document, piece, times):
    start = time.process_time()
    assert sum(one.text.count("a") for one in document("a.html", piece * times).passages) >= times
    assert time.process_time() - start < 3


@pytest.mark.parametrize("name", FORMS)
def test_a_line_of_five_million_characters_takes_seconds(document, name):
    start = time.process_time()
    assert len(document(name, ("a few more words " * 5 + "- ") * 60_000).passages) > 3000
    assert time.process_time() - start < 10
