"""Pairs in which one word of the candidate gives away which of three classes it has."""

import numpy as np

from scratchqa import Dataset, Example

COLOURS = ("blue", "green", "red")


def coloured(count, seed=0, classes=COLOURS):
    rng, words = np.random.default_rng(seed), [f"word{letter}" for letter in "abcdefghij"]
    examples = []
    for number in range(count):
        label = number % len(classes)
        candidate = " ".join(rng.permutation([*rng.choice(words, 2), classes[label]]))
        examples.append(Example(" ".join(rng.choice(words, 3)), [candidate], [label], id=number))
    return Dataset("colours", examples, vectors="random", classes=classes)


def write_table(path, dataset, name=str):
    rows = [
        f"{e.context[0]},{e.candidates[0]},{name(dataset.classes[e.labels[0]])}"
        for e in dataset.examples
    ]
    path.write_text("\n".join(["premise,hypothesis,label", *rows]))
    return path
