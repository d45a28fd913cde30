"""The first stage on SciFact: BM25, the retriever and their fusion, before and after training.

    python benchmarks/search.py

Each abstract, after its title, is a document, and ranks where its best passage does.
"""

from functools import cache

import numpy as np

import scratchqa
from runs import FOLDER, Run
from scratchqa import Ragged
from scratchqa.pipelines.search import fused
from scratchqa.pipelines.stages import RETRIEVER
from scratchqa.tasks import Retrieval
from scratchqa.tasks.task import Cutoff
from tables import publish

TRAINED = Run("retriever", "scifact", all_cores=True)


@cache
def first_stage(retriever: str, name: str):
    """The index is kept beside the runs, since it takes minutes to make."""
    path = FOLDER / f"{name}.index"
    if not path.exists():
        abstracts = scratchqa.load_data("scifact", "test").passages
        scratchqa.Index(abstracts, retriever=retriever).save(path)
    return scratchqa.Index(path).first_stage


def figures(search, score, split: str) -> dict[str, float]:
    """`score` makes one score of a passage's two."""
    data, sources = scratchqa.load_data("scifact", split), [p.source for p in search.passages]
    names, sizes = np.unique(sources, return_counts=True)
    order = np.searchsorted(names, list(data.passages))
    rows = (
        Ragged(score(search.by_words(q.text), search.by_vectors(q.text)), sizes).maxima()[order]
        for q in data.examples
    )
    return Retrieval().measure(data, rows, Cutoff())(np.arange(len(data.examples)))


def untrained():
    return first_stage(RETRIEVER, "scifact")


def main() -> None:
    TRAINED.cost()
    trained = first_stage(str(TRAINED.folder), "scifact-trained")
    rows = {
        "BM25": (untrained(), lambda words, _: words),
        "the retriever": (untrained(), lambda _, vectors: vectors),
        "**both, fused**": (untrained(), fused),
        "the retriever, trained on `scifact`": (trained, lambda _, vectors: vectors),
        "BM25 and that, fused": (trained, fused),
    }
    found = {label: figures(*row, "test") for label, row in rows.items()}
    table = [[label, *(f"{x:.3f}" for x in own.values())] for label, own in found.items()]
    publish("scifact", ["search", *found["BM25"]], table)


if __name__ == "__main__":
    main()
