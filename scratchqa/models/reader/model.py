"""The reader's network, with its windows, its loss and its answers."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from numpy.random import Generator

from scratchqa.backend import Array
from scratchqa.data import ExampleSet, ReadingExample, ReadingSet
from scratchqa.layer import Case, Layer
from scratchqa.losses import SpanLoss
from scratchqa.models import batching
from scratchqa.models.bert.batches import TokenBatch
from scratchqa.models.bert.model import BertModel
from scratchqa.models.reader.network import Network
from scratchqa.models.reader.settings import PRESETS, ReaderSettings
from scratchqa.models.reader.spans import best_span, span_labels
from scratchqa.models.spec import DataSpec, Step
from scratchqa.models.toy_data import toy_questions
from scratchqa.pretrained.checkpoint import Checkpoint
from scratchqa.pretrained.export import Export
from scratchqa.ragged import Ragged
from scratchqa.tasks import Reading, Task
from scratchqa.tasks.reading import Span
from scratchqa.text.pair_tokenizer import PairTokenizer
from scratchqa.text.windows import Window, longest_lead, windows
from scratchqa.utils.errors import InputError, warn

_EXAMPLES_AT_ONCE = 1_000


class Windows(NamedTuple):
    corpus: ReadingSet
    each: list[list[Window]]  # for each example


class Reader(BertModel):
    name = "reader"
    presets = PRESETS
    settings: ReaderSettings

    # Building

    @classmethod
    def checkpoint_task(cls, checkpoint: Checkpoint) -> Task:
        return Reading()

    def new_network(self, rng: Generator) -> Network:
        return Network(self.settings, len(self.tokenizer), rng)

    def new_loss(self) -> Layer:
        return SpanLoss()

    def exported(self) -> Export:
        return self.encoder_export("ForQuestionAnswering")

    # Data

    @classmethod
    def suited(cls, data: ExampleSet[Any], training: bool) -> ReadingSet:
        if not isinstance(data, ReadingSet):
            raise data.refusal("a reader", "a 'question' and a 'context' in each example")
        return data

    @property
    def window(self) -> int:
        return min(self.settings.window, self.settings.positions)

    def prepare(self, corpus: ReadingSet) -> Windows:
        size, overlap = self.window, self.settings.overlap
        return Windows(
            corpus,
            [
                windows(self.tokenizer, e.passage, size, overlap, question=e.question)
                for e in corpus.examples
            ],
        )

    def warn_of_cuts(self, *data: Windows) -> None:
        """No passage is cut, but a question may be."""
        questions = [example.question for some in data for example in some.corpus.examples]
        most = longest_lead(self.window)
        if cut := sum(self.tokenizer.count(question) > most for question in questions):
            warn(f"{cut:,} of {len(questions):,} questions are cut to their first {most} tokens.")

    # Training

    def steps(self, data: Windows, rng: Generator, epoch: int) -> list[Step]:
        """Every window once, but for those of an answer whose place is not known."""
        located = [(e.span(), e.answers, own) for e, own in zip(data.corpus.examples, data.each)]
        cases = [(w, span) for span, answers, own in located if span or not answers for w in own]
        if not any(span for _, span in cases):
            raise InputError(
                f"{data.corpus.name}: no answer was found in its passage, so there is nothing to "
                "learn. Copy each answer from its passage, letter for letter."
            )
        sequences = TokenBatch.of([window for window, _ in cases])
        labels = Ragged.of([span_labels(*case) for case in cases])
        s, lengths, device = self.settings, labels.lengths, self.device
        return [
            Step(
                [*map(sequences.take, self.parts(batch, lengths, device))],
                labels.take(batch.values),
            )
            for batch in batching.bounded(len(cases), s.batch_size, s.batch_tokens, lengths, rng)
        ]

    # Prediction

    def predictions(self, data: Windows, skips: Sequence[int] = ()) -> list[Span]:
        """Each example's best span, after so many characters of its passage as `skips` says."""
        logits, longest = iter(self.logits(data)), self.settings.longest_answer
        return [
            best_span(e.passage, own, [next(logits) for _ in own], longest, skip)
            for e, own, skip in zip(data.corpus.examples, data.each, skips or [0] * len(data.each))
        ]

    def printed(self, data: ReadingSet, threshold: float) -> Iterator[str]:
        for start in range(0, len(data.examples), _EXAMPLES_AT_ONCE):
            some = ReadingSet(data.name, data.examples[start : start + _EXAMPLES_AT_ONCE])
            for example, span in zip(some.examples, self.predict_set(some)):
                yield json.dumps({"id": example.id, **span.decided(threshold)._asdict()})

    def probe_scores(self, example: dict[str, Any]) -> Array:
        asked = ReadingExample("When?", example["text"])
        return self.logits(self.prepare(ReadingSet("probe", [asked])))[0]

    def logits(self, data: Windows) -> list[Array]:
        """For each window, (tokens, 2)."""
        sequences = TokenBatch.of([window for own in data.each for window in own])
        return self.each_output(sequences, sequences.tokens.lengths)

    # Checking

    @classmethod
    def toy_task(cls, rng: Generator) -> Task:
        return Reading()

    @classmethod
    def toy_data(cls, task: Task, rng: Generator, width: int = 3) -> tuple[DataSpec, ReadingSet]:
        digits = PairTokenizer.of_words("12345678", 512).description
        return DataSpec.of_tokens(task, digits), toy_questions(rng)

    @classmethod
    def example(cls, rng: Generator) -> Case:
        return cls.example_from(rng, preset="tiny", blocks=1, width=4, hidden=2, positions=12)
