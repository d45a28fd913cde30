"""Reading: which words of a passage answer the question, if any do?"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from scratchqa.data import ExampleSet, ReadingExample, ReadingSet
from scratchqa.tasks.task import Cutoff, Measure, Task, means
from scratchqa.text.answer_metrics import answer_f1, exact_match
from scratchqa.text.sentences import split_sentences
from scratchqa.text.terms import search_terms


class Span(NamedTuple):
    """`answer` is `passage[start:end]`, and "" for none. One that was generated has no place.

    `score` is the probability of the best answer against there being none.
    """

    answer: str
    start: int | None = None
    end: int | None = None
    score: float = 1.0

    def decided(self, threshold: float) -> "Span":
        """Itself if its score reaches the threshold, and otherwise no answer."""
        return self if self.score >= threshold else Span("", score=self.score)


class Reading(Task):
    name = "reading"
    dev_metric = "F1"

    @classmethod
    def fits(cls, data: ExampleSet[Any]) -> bool:
        return isinstance(data, ReadingSet)

    def dev_score(self, corpus: ReadingSet, spans: Sequence[Span]) -> float:
        measure = self.measure(corpus, spans, Cutoff(self.threshold(corpus, spans)))
        return measure(np.arange(len(spans)))["F1"]

    def threshold(self, corpus: ReadingSet, spans: Sequence[Span]) -> float:
        """The one with the best F1. If every question has an answer, nothing is gained by none."""
        if all(example.answers for example in corpus.examples):
            return 0.0
        pairs = sorted(zip(spans, corpus.examples), key=lambda pair: -pair[0].score)
        gains = [_f1(span.answer, e) - _f1("", e) for span, e in pairs]  # of answering each
        scores = [1.0, *(span.score for span, _ in pairs), 0.0]
        answered = int(np.argmax(np.cumsum([0, *gains])))
        return (scores[answered] + scores[answered + 1]) / 2

    def measure(self, corpus: ReadingSet, spans: Sequence[Span], cutoff: Cutoff) -> Measure:
        answers = [span.decided(cutoff.threshold).answer for span in spans]
        right = [example.answers or () for example in corpus.examples]
        return means({"EM": map(exact_match, answers, right), "F1": map(answer_f1, answers, right)})

    def baselines(
        self, corpus: ReadingSet, reference: Callable[[], ReadingSet], cutoff: Cutoff
    ) -> dict[str, Measure]:
        passages = {example.passage for example in corpus.examples}
        terms = {p: {s: set(search_terms(s)) for s in split_sentences(p)} for p in passages}

        def best_sentence(example: ReadingExample) -> Span:
            asked, sentences = set(search_terms(example.question)), terms[example.passage]
            return Span(max(sentences, key=lambda s: len(asked & sentences[s]), default=""))

        return {
            "best sentence": self.measure(corpus, [*map(best_sentence, corpus.examples)], cutoff),
            "no answer": self.measure(corpus, [Span("")] * len(corpus.examples), cutoff),
        }


def _f1(answer: str, example: ReadingExample) -> float:
    return answer_f1(answer, example.answers or ())
