"""Targets between right and wrong. One sentence is labelled right where several would do."""

from collections import Counter

import numpy as np

from scratchqa.backend import Array
from scratchqa.data.corpus import Corpus
from scratchqa.text.tokens import tokenize


def grades(corpus: Corpus) -> Array:
    """For each pair, 1 if it is right. If it is wrong, 0, or more if references show it close.

    A wrong sentence gets its F1 of words as a share of the document's best, cubed, which leaves
    little to all but the close ones. Words are cut to six letters, which serves as a stem.
    """
    targets = corpus.labels.values.astype(np.float32)
    for example, own in zip(corpus.examples, corpus.labels.like(targets)):
        if len(own) and (references := list(map(_stems, example.references))):
            sentences = map(_stems, example.candidates)
            scores = np.array([max(_f1(s, r) for r in references) for s in sentences])
            np.maximum(own, (scores / (scores.max() or 1)) ** 3, out=own)
    return targets


def _stems(text: str) -> Counter[str]:
    return Counter(word[:6] for word in tokenize(text) if word[0].isalnum())


def _f1(a: Counter[str], b: Counter[str]) -> float:
    return 2 * (a & b).total() / max(a.total() + b.total(), 1)
