"""How a saved index's time and memory grow, from 10,000 passages to 100,000.

    python benchmarks/index_scaling.py

A passage is four of SQuAD's sentences, drawn at random. Its vector is random too, since real ones
would take an hour. The question's vector is the real retriever's.
"""

import json
import os
import sys
import tempfile
import time
from functools import cache
from pathlib import Path
from statistics import median

import numpy as np

import scratchqa
from runs import watch
from scratchqa.data.documents import Passage
from scratchqa.pipelines.indexing import probe_of
from scratchqa.pipelines.stages import RETRIEVER
from scratchqa.storage.index_file import Entry, Header, IndexFile
from scratchqa.text.terms import search_terms
from tables import publish

SIZES, PASSAGES_A_DOCUMENT = (10_000, 30_000, 100_000), 10


def entries(passages: int, sentences: list[str]):
    rng, terms_of = np.random.default_rng(0), cache(lambda text: " ".join(search_terms(text)))
    for source in map(str, range(passages // PASSAGES_A_DOCUMENT)):
        drawn = [
            [sentences[n] for n in four]
            for four in rng.integers(len(sentences), size=(PASSAGES_A_DOCUMENT, 4))
        ]
        texts = [Passage(source, " ".join(own), line=1) for own in drawn]
        terms = [" ".join(map(terms_of, own)) for own in drawn]
        yield Entry(
            source, "", "", [], texts, terms, rng.standard_normal((len(drawn), 384), np.float32)
        )


def time_searches(path: str, *questions: str) -> None:
    """In a process of its own, whose memory is watched."""
    times = [time.perf_counter()]
    index = scratchqa.Index(path)
    for question in questions:
        index.search(question)
        times.append(time.perf_counter())
    opening, *searches = np.diff(times)
    print(json.dumps([opening, median(searches)]))


def main() -> None:
    examples = scratchqa.load_data("squad-sentences").examples
    sentences = list(dict.fromkeys(text for e in examples for text in e.candidates))
    header, rows = Header([], "utf-8", RETRIEVER, probe_of(scratchqa.load(RETRIEVER).model)), []
    for size in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            path, log = Path(folder, "index"), Path(folder, "log")
            IndexFile(path).write(header, entries(size, sentences))
            questions = [e.context[0] for e in examples[::400]]
            peak = watch([sys.executable, __file__, str(path), *questions], os.environ, log)[
                "bytes"
            ]
            opening, search = json.loads(log.read_text())
            figures = f"{opening:.1f} s", f"{1000 * search:.0f} ms", f"{peak / 1e9:.2f} GB"
            rows.append([f"{size:,}", f"{path.stat().st_size / 1e6:.0f} MB", *figures])
    publish("index-scaling", ["passages", "file", "opening it", "a search", "peak memory"], rows)


if __name__ == "__main__":
    time_searches(*sys.argv[1:]) if sys.argv[1:] else main()
