"""What the models have in common that score candidates in a context."""

import json
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, pairwise
from typing import Any, ClassVar, Self, cast

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array, Indices
from scratchqa.data import Example, ExampleSet
from scratchqa.data.conversions import as_candidates
from scratchqa.data.corpus import Corpus, ragged_ids
from scratchqa.layer import Backward, Layer
from scratchqa.models import batching, parallel
from scratchqa.models.initialization import Request, word_vectors
from scratchqa.models.model import Model
from scratchqa.models.settings import Settings
from scratchqa.models.spec import DataSpec, Prepared, Step
from scratchqa.models.toy_data import some_task, toy_data
from scratchqa.ragged import Ragged
from scratchqa.tasks import PairTask, Task
from scratchqa.utils.errors import InputError, warn
from scratchqa.utils.nests import moved
from scratchqa.utils.progress import Progress

_CHARACTERS_AT_ONCE = 500_000


class Scorer(Model):
    """Its network gives scores: (pairs, classes), with one column to rank, or for yes or no.

    A subclass writes `new_network` and `batch`, and whichever other methods do not suit it.
    """

    fewest_pairs: ClassVar[int] = 1  # in one part of a training batch
    reads_passages: ClassVar[bool] = False  # or else a candidate should be about one sentence

    def __init__(
        self, settings: Settings, spec: DataSpec, rng: Generator, loss: Layer | None = None
    ) -> None:
        super().__init__(settings, spec, rng, loss)
        self.target_form: str = getattr(self.loss, "targets", "labels")
        # A loss that compares candidates cares only for their order, and not for log-odds.
        self.gives_probabilities = self.target_form == "labels"

    @property
    def task(self) -> PairTask:
        return cast(PairTask, self.spec.task)

    # Building

    @classmethod
    def untrained(cls, request: Request, report: Progress) -> Self:
        """New weights, on pretrained word vectors."""
        spec = DataSpec.of(request.task, word_vectors(request, report), request.corpus)
        return cls.build(request.settings, spec, request.seed, request.layers, request.loss)

    @classmethod
    def toy_task(cls, rng: Generator) -> Task:
        return some_task(rng)

    @classmethod
    def toy_data(cls, task: Task, rng: Generator, width: int = 3) -> tuple[DataSpec, Corpus]:
        return toy_data(task, rng, width)

    def new_loss(self) -> Layer:
        return self.task.loss()

    # Data

    @classmethod
    def suited(cls, data: ExampleSet[Any], training: bool) -> Any:
        return as_candidates(data, cls.name)

    def prepare(self, examples: Sequence[Example] | Corpus) -> Prepared:
        corpus = examples if isinstance(examples, Corpus) else Corpus(examples)
        return Prepared(
            corpus,
            pieces=ragged_ids([self.spec.vectors.rows(word) for word in corpus.words]),
            word_ids=self.spec.vocabulary.ids(corpus.words),
            features=self.features(corpus).astype(np.float32),
            labels=self.task.labels(corpus, graded=False),
            words=corpus.contexts.lengths[corpus.owners] + corpus.candidates.lengths,
        )

    def features(self, corpus: Corpus) -> Array:
        """Hand-crafted features of each pair: (pairs, any width)."""
        return np.zeros((len(corpus.candidates), 0))

    def batch(self, data: Prepared, pairs: Indices) -> Any:
        """The network's input for these pairs, on the host."""
        raise NotImplementedError

    def groups(self, data: Prepared, pairs: Indices) -> Ragged:
        """These pairs, in the groups that the network must read together."""
        return batching.singly(pairs)

    def unread(self, data: Prepared) -> Indices:
        """For each pair, how far it is past the model's `limit`."""
        return np.zeros(len(data.labels), np.int64)

    @property
    def limit(self) -> tuple[int, str]:
        """Of a model that does not read all of a text: how much it reads, and in what unit."""
        raise NotImplementedError

    def warn_of_cuts(self, *data: Prepared) -> None:
        self._warn_of_unread(np.concatenate(list(map(self.unread, data))))

    def _warn_of_unread(self, unread: Indices) -> None:
        if unread.any():
            most, unit = self.limit
            warn(
                f"{np.count_nonzero(unread):,} of {len(unread):,} pairs are cut to the {most} "
                f"{unit} that the model reads. They lose {unread.sum():,} {unit} in all, and "
                f"{unread.max():,} at most."
            )

    # Training

    def forward(self, step: Step) -> tuple[Array, tuple[Backward, Backward]]:
        scores, back_network = parallel.in_parts(self.network, step.parts)
        loss, back_loss = self.loss(scores[:, 0] if scores.shape[1] == 1 else scores, step.targets)
        return loss, (back_network, back_loss)

    def steps(self, data: Prepared, rng: Generator, epoch: int) -> list[Step]:
        device = self.device
        return [self.step(data, pairs, device) for pairs in self.draw(data, rng, epoch)]

    def draw(self, data: Prepared, rng: Generator, epoch: int) -> list[Indices]:
        """The pairs of each step: by default every pair once, `batch_size` at a time."""
        return self.in_batches(data, np.arange(len(data.labels)), rng)

    def in_batches(self, data: Prepared, pairs: Indices, rng: Generator) -> list[Indices]:
        """These pairs in random order, about `batch_size` at a time."""
        groups = self.compared(data, pairs)
        size = self.settings.batch_size * len(groups) / len(pairs)
        return [batch.values for batch in batching.shuffled(groups, size, rng)]

    def compared(self, data: Prepared, pairs: Indices) -> Ragged:
        """These pairs, in the groups that the loss must see together."""
        if self.target_form == "labels":
            return batching.singly(pairs)
        return data.corpus.by_example(pairs)

    def step(self, data: Prepared, pairs: Indices, device: str) -> Step:
        """The batch of these pairs, in parts for the CPU's threads, and their targets."""
        parts = self.parts(self.groups(data, pairs), data.words, device, self.fewest_pairs)
        targets = self.task.targets(self.target_form, data.corpus, data.labels, pairs)
        return Step([self.batch(data, part) for part in parts], targets)

    # Prediction

    def predictions(self, data: Prepared) -> Array:
        return self.scores(data)

    def predict(self, examples: Iterable[Example]) -> Iterator[list[Any]]:
        """The scores of each example in turn."""
        unread = []
        for some, following in pairwise(chain(_portions(examples), [[]])):
            data = self.prepare(some)
            unread.append(self.unread(data))
            if not following:
                self._warn_of_unread(np.concatenate(unread))
            for scores in data.corpus.labels.like(self.scores(data)):
                yield scores.tolist()

    def printed(self, data: Any, threshold: float) -> Iterator[str]:
        for example, scores in zip(data.examples, self.predict(data.examples)):
            yield json.dumps({"id": example.id, **self.task.record(scores)})

    def probe_example(self) -> dict[str, Any]:
        counts = self.spec.vocabulary.counts
        words = (
            sorted(counts, key=counts.__getitem__)[-20:] or super().probe_example()["text"].split()
        )
        texts = [" ".join(words[::step]) for step in (-2, 3, -1, 2, 5)]
        kinds = self.spec.vector_kinds.items()
        vectors = {name: np.add(kind.mean, kind.std).tolist() for name, kind in kinds}
        return {"context": texts[:2], "candidates": texts[2:], "vectors": vectors}

    def probe_scores(self, example: dict[str, Any]) -> Array:
        return self.network_scores(self.prepare([Example(**example)]))

    def scores(self, data: Prepared) -> Array:
        """Each pair's score, or its probability of each class, with dropout off."""
        scores = self.network_scores(data)
        return self.task.probabilities(scores) if self.gives_probabilities else scores[:, 0]

    def network_scores(self, data: Prepared) -> Array:
        """The same, as the network gives them: (pairs, classes)."""
        batches = self.scoring_batches(data, self.words_at_once)
        found = self.outputs(partial(self.batch_scores, data, self.device), batches)
        # In float64, two confident probabilities do not round to the same 1.0.
        scores = np.zeros((len(data.labels), self.task.outputs))
        for pairs, own in zip(batches, found):
            scores[pairs] = own
        # A product rounds by a row's place in its batch, which would break a tie by chance.
        firsts: dict[Hashable, int] = {}
        return scores[[firsts.setdefault(key, n) for n, key in enumerate(self.pair_keys(data))]]

    def scoring_batches(self, data: Prepared, budget: int) -> list[Indices]:
        """Every pair once, in batches of about so many words, and of like lengths."""
        groups = self.groups(data, np.arange(len(data.labels)))
        return batching.evenly(budget, batching.longest_first(groups, data.words), data.words)

    def batch_scores(self, data: Prepared, device: str, pairs: Indices) -> Array:
        """The network's scores of these pairs."""
        return self.network(moved(self.batch(data, pairs), device))[0]

    def pair_keys(self, data: Prepared) -> Iterable[Hashable]:
        """For each pair, all that the model reads of it. Pairs with equal keys get equal scores."""
        corpus = data.corpus
        rows = zip(corpus.owners.tolist(), corpus.candidates, data.features)
        return ((corpus.examples[n].context, words.tobytes(), x.tobytes()) for n, words, x in rows)


def _portions(examples: Iterable[Example]) -> Iterator[list[Example]]:
    """Runs of examples that take a bounded amount of memory to prepare."""
    portion, characters = [], 0
    for example in examples:
        if isinstance(example, str | tuple | list | dict):
            raise InputError(
                "predict takes Examples, as in [Example(context, candidates)] or "
                f"load_data(name).examples, and not a {type(example).__name__}."
            )
        portion.append(example)
        context = sum(map(len, example.context)) + 1
        characters += sum(context + len(candidate) for candidate in example.candidates)
        if characters >= _CHARACTERS_AT_ONCE:
            yield portion
            portion, characters = [], 0
    if portion:
        yield portion
