"""Extraction: which sentences sum a document up? It trains as ranking, and is judged by ROUGE."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from scratchqa import metrics
from scratchqa.backend import Array
from scratchqa.data import Dataset, Example
from scratchqa.data.corpus import Corpus
from scratchqa.tasks.classification import word_overlap
from scratchqa.tasks.ranking import Ranking, position
from scratchqa.tasks.task import Cutoff, Measure, means
from scratchqa.text.answer_metrics import overlap_f1
from scratchqa.text.rouge import KINDS, greedy_choice, rouge_scores
from scratchqa.text.tokens import tokenize


class Extraction(Ranking):
    name = "extraction"

    @classmethod
    def fits(cls, dataset: Dataset) -> bool:
        return dataset.has_references

    def labels(self, corpus: Corpus, graded: bool) -> Array:
        return grades(corpus) if graded else corpus.labels.values

    def test_examples(self, dataset: Dataset) -> Sequence[Example]:
        return dataset.examples  # ROUGE needs no labels

    def measure(self, corpus: Corpus, scores: Array, cutoff: Cutoff) -> Measure:
        return _rouge(
            corpus, (metrics.top(own, cutoff.sentences) for own in corpus.labels.like(scores))
        )

    def baselines(
        self, corpus: Corpus, dev: Callable[[], Corpus], cutoff: Cutoff
    ) -> dict[str, Measure]:
        """The oracle reads the references: it shows how far picking sentences can get."""
        first = "first sentence" if cutoff.sentences == 1 else "first sentences"
        best = (
            greedy_choice(e.candidates, e.references, cutoff.sentences) for e in corpus.examples
        )
        return {
            first: self.measure(corpus, position(corpus), cutoff),
            "title overlap": self.measure(corpus, word_overlap(corpus), cutoff),
            "oracle": _rouge(corpus, best),
        }


def grades(corpus: Corpus) -> Array:
    """Labels between right and wrong, since one sentence is labelled right where several would do.

    A wrong sentence gets its F1 of words as a share of the document's best, cubed, which leaves
    little to all but the close ones. Words are cut to six letters, which serves as a stem.
    """
    targets = corpus.labels.values.astype(np.float32)
    for example, own in zip(corpus.examples, corpus.labels.like(targets)):
        if len(own) and (references := list(map(_stems, example.references))):
            sentences = map(_stems, example.candidates)
            scores = np.array([max(overlap_f1(s, r) for r in references) for s in sentences])
            np.maximum(own, (scores / (scores.max() or 1)) ** 3, out=own)
    return targets


def _stems(text: str) -> Counter[str]:
    return Counter(word[:6] for word in tokenize(text) if word[0].isalnum())


def _rouge(corpus: Corpus, choices: Iterable[Iterable[int]]) -> Measure:
    found = [
        rouge_scores(" ".join(example.candidates[i] for i in sorted(own)), example.references)
        for example, own in zip(corpus.examples, choices)
    ]
    return means({kind: [figures[kind] for figures in found] for kind in KINDS})
