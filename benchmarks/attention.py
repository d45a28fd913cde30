"""Does XNet's external attention work? Scores on real data cannot tell, so these documents can.

    python benchmarks/attention.py

Each sentence of a generated document names one topic among filler words, and the right sentence is
the one whose topic the side information gives. Nothing in the document alone tells which that is.
"""

from collections.abc import Callable
from dataclasses import replace
from statistics import mean

import numpy as np

import scratchqa
from scratchqa import Dataset, Example
from tables import publish

TOPICS, FILLERS, SENTENCES = 20, 50, 5
SIZES = {"train": 4000, "dev": 300, "test": 1000}
SETTINGS = {"overlap": False, "cues": False, "dropout": 0, "vector_dropout": 0}
SETTINGS |= {"windows": 1, "filters": 50, "epochs": 8, "patience": 8, "learning_rate": 0.003}
_LOOKS = np.random.default_rng(0).normal(size=(TOPICS, 16))  # of each topic, as in a picture


def text(topic: int, rng: np.random.Generator) -> str:
    words = [f"topic{topic}", *(f"filler{n}" for n in rng.integers(FILLERS, size=4))]
    return " ".join(rng.permutation(words))


def one_title(topic: int, absent: np.ndarray, rng: np.random.Generator) -> dict:
    return {"context": [text(topic, rng)]}


def title_among_captions(topic: int, absent: np.ndarray, rng: np.random.Generator) -> dict:
    """One to three captions look just like titles, but name topics that the document lacks."""
    topics = rng.permutation([topic, *absent[: rng.integers(1, 4)]])
    return {"context": [text(topic, rng) for topic in topics]}


def numeric_vector(topic: int, absent: np.ndarray, rng: np.random.Generator) -> dict:
    return {"context": [], "vectors": {"image": _LOOKS[topic] + 0.3 * rng.normal(size=16)}}


def documents(side: Callable[..., dict], count: int, rng: np.random.Generator) -> Dataset:
    examples = []
    for _ in range(count):
        present, absent = np.split(rng.permutation(TOPICS), [SENTENCES])
        right = rng.choice(present)
        sentences = [text(topic, rng) for topic in present]
        labels = present == right
        examples.append(Example(candidates=sentences, labels=labels, **side(right, absent, rng)))
    return Dataset(side.__name__, examples, vectors="random")


def with_side_shuffled(data: Dataset) -> Dataset:
    """Each document gets the side information of the one before it."""
    donors = [data.examples[-1], *data.examples[:-1]]
    swapped = zip(data.examples, donors)
    examples = [replace(e, context=donor.context, vectors=donor.vectors) for e, donor in swapped]
    return replace(data, examples=examples)


def precisions(side: Callable[..., dict], combine: str, seed: int) -> list[float]:
    """Test P@1, with each document's own side information and with another's."""
    rng = np.random.default_rng(seed)
    train, dev, test = (documents(side, count, rng) for count in SIZES.values())
    settings = SETTINGS | {"combine": combine}
    trained = scratchqa.train("xnet", train, dev=dev, settings=settings, seed=seed)
    tests = test, with_side_shuffled(test)
    return [scratchqa.evaluate(trained, data).metrics["model"]["P@1"] for data in tests]


def main() -> None:
    cases = {
        "one title": (one_title, "interact"),
        "a title among irrelevant captions": (title_among_captions, "interact"),
        "a numeric vector": (numeric_vector, "interact"),
        "one title, with `combine=linear`": (one_title, "linear"),
    }
    rows = []
    for label, case in cases.items():
        own, shuffled = zip(*(precisions(*case, seed) for seed in range(3)))
        rows.append([label, f"{mean(own):.3f}", f"{min(own):.3f}", f"{mean(shuffled):.3f}"])
    publish("attention", ["side information", "P@1", "worst seed", "P@1, shuffled"], rows)


if __name__ == "__main__":
    main()
