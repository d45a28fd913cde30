"""Store a tiny model, which every later release must load, and score as this one does.

    python -m tests.storage.store_specimen MODEL DATA [SUFFIX]

Run it for a new model or a new format, or with a suffix when a format gains something.
A specimen that is already there is never replaced.
"""

import json
import sys
from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import scratchqa
from scratchqa.data.corpus import Corpus
from scratchqa.storage.saved_model import FORMAT
from tests.small import SMALL


def store(model, name, suffix=""):
    folder = Path(__file__).parent / "stored" / f"format-{FORMAT}{suffix}" / model
    data = scratchqa.load_data(name)
    if isinstance(data, scratchqa.ReadingSet):
        return store_reading(model, data.sample(8), folder)
    examples = [replace(e, vectors={"size": [n, 1]}) for n, e in enumerate(data.examples[:8])]
    data = replace(data, examples=examples)
    rng = np.random.default_rng(0)
    rows = [[word, *map(str, rng.normal(size=4))] for word in Corpus(data.examples).words]
    with TemporaryDirectory() as scratch, chdir(scratch):
        vectors = Path("vectors.txt")
        vectors.write_text("".join(" ".join(row) + "\n" for row in rows), "utf-8")
        settings = SMALL[model] | {"epochs": 3}
        if model == "transformer":  # a checkpoint's tokenizer is stored too
            scratchqa.export(scratchqa.train(model, data, dev=data, settings=settings), "bert")
            settings, vectors = settings | {"pretrained": "bert"}, None
        vectors = None if model == "retriever" else vectors
        source = data if model == "mt-hcnn" else None
        trained = scratchqa.train(
            model, data, dev=data, source=source, out=folder, vectors=vectors, settings=settings
        )
    first, last = data.examples[0], data.examples[-1]
    asked = {"context": first.context, "candidates": [*first.candidates, *last.candidates]}
    asked["vectors"] = last.vectors
    record = asked | {"scores": trained.score(**asked)}
    (folder / "scores.json").write_text(json.dumps(record, indent=2) + "\n", "utf-8")


def store_reading(model, data, folder):
    settings = SMALL[model] | {"epochs": 3} | ({"rank": 2} if model == "generator" else {})
    trained = scratchqa.train(model, data, dev=data, out=folder, settings=settings)
    asked = {"question": data.examples[0].question, "passage": data.examples[0].passage}
    record = asked | {"span": trained.read(**asked)}
    (folder / "scores.json").write_text(json.dumps(record, indent=2) + "\n", "utf-8")


if __name__ == "__main__":
    store(*sys.argv[1:])
