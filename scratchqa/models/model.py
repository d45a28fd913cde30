"""What the training loop asks of a model."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array, Indices, device_of, to_device
from scratchqa.data import Example
from scratchqa.data.corpus import Corpus, ragged_ids
from scratchqa.layer import Backward, Case, Layer, Parameter
from scratchqa.models import batching, parallel
from scratchqa.models.fusion import fuse
from scratchqa.models.initialization import Request, word_vectors
from scratchqa.models.replacement import check_shapes, replaced_by
from scratchqa.models.settings import Settings
from scratchqa.models.spec import DataSpec, Prepared, Step
from scratchqa.models.toy_data import some_task, toy_data
from scratchqa.optim import Adam, Optimizer
from scratchqa.ragged import Ragged
from scratchqa.utils.allocator import keep_freed_memory
from scratchqa.utils.errors import InputError, unknown_name, warn
from scratchqa.utils.nests import moved
from scratchqa.utils.progress import Progress

_GPU_BATCHES = 16  # a GPU scores so many of the CPU's batches at once


class Model(Layer):
    """A network with its loss, its features and its batches.

    The network takes a batch and gives its scores: (pairs, classes), with one column for yes or no
    and for ranking. As a layer, a model takes a training `Step` and gives its loss.
    A subclass writes `new_network` and `batch`, and whichever other methods do not suit it.
    """

    name: ClassVar[str]
    presets: ClassVar[Mapping[str, Settings]]
    scoring_words: ClassVar[int] = 8_000  # about so many go into one batch in prediction
    fewest_pairs: ClassVar[int] = 1  # in one part of a training batch

    def __init__(
        self, settings: Settings, spec: DataSpec, rng: Generator, loss: Layer | None = None
    ) -> None:
        self.settings, self.spec = settings, spec
        self.network = self.new_network(rng)
        self.loss = loss or self.new_loss()
        self.own_loss = type(loss).__name__ if loss else None
        self.target_form: str = getattr(self.loss, "targets", "labels")
        # A loss that compares candidates cares only for their order, and not for log-odds.
        self.gives_probabilities = self.target_form == "labels"

    # Building

    @classmethod
    def settings_from(cls, changes: Mapping[str, Any]) -> Settings:
        """The preset that `changes` names, or the default one, with the other changes made."""
        preset = changes.get("preset", "default")
        if preset not in cls.presets:
            raise unknown_name("preset", str(preset), cls.presets)
        return cls.presets[preset].changed({k: v for k, v in changes.items() if k != "preset"})

    @classmethod
    def untrained(cls, request: Request, report: Progress) -> Self:
        """The model that a training run starts from: new weights, on pretrained word vectors."""
        spec = DataSpec.of(request.task, word_vectors(request, report), request.corpus)
        return cls.build(request.settings, spec, request.seed, request.layers, request.loss)

    @classmethod
    def build(
        cls,
        settings: Settings,
        spec: DataSpec,
        seed: int,
        layers: Sequence[type[Layer]] = (),
        loss: Layer | None = None,
    ) -> Self:
        """A model with random weights, and with any of the user's layers in the place of ours."""
        keep_freed_memory()
        with replaced_by(layers) if layers else nullcontext():  # a caller's own block then holds
            model = cls(settings, spec, np.random.default_rng([seed, 0]), loss)
        if layers:
            check_shapes(model.network, cls.build(settings, spec, seed).network)
        if settings.fused:
            fuse(model.network, layers)
        return model

    @classmethod
    def example_from(cls, rng: Generator, **sizes: Any) -> Case:
        """A tiny model with these settings, and one training step on made-up sentences."""
        spec, corpus = toy_data(some_task(rng), rng)
        model = cls.build(cls.settings_from(sizes), spec, int(rng.integers(100)))
        for parameter in model.parameters().values():  # biases of zero would sit on the kinks
            if parameter.trainable:
                parameter.value += rng.uniform(0, 0.3, parameter.value.shape).astype(np.float32)
        return model, (model.steps(model.prepare(corpus), np.random.default_rng(0), 1)[0],)

    def new_network(self, rng: Generator) -> Layer:
        raise NotImplementedError

    def new_loss(self) -> Layer:
        return self.spec.task.loss()

    @property
    def device(self) -> str:
        return device_of(next(iter(self.parameters().values())).value)

    def weights(self) -> dict[str, Parameter]:
        """What is saved: all parameters of the network and the loss, but frozen word vectors."""
        found = {name.removeprefix("network."): p for name, p in self.parameters().items()}
        return {k: p for k, p in found.items() if not p.is_frozen_table}

    def export(self, folder: Path, overwrite: bool) -> None:
        """Write it as a checkpoint that other libraries load."""
        raise InputError(f"Only a transformer can be exported, and this is {self.name}.")

    # Data

    def prepare(self, examples: Sequence[Example] | Corpus) -> Prepared:
        """Do, once for a data set, all that does not depend on the weights."""
        corpus = examples if isinstance(examples, Corpus) else Corpus(examples)
        return Prepared(
            corpus,
            pieces=ragged_ids([self.spec.vectors.rows(word) for word in corpus.words]),
            word_ids=self.spec.vocabulary.ids(corpus.words),
            features=self.features(corpus).astype(np.float32),
            labels=self.spec.task.labels(corpus, graded=False),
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

    @property
    def known_words(self) -> Any:
        """`word in known_words` says whether the model has a vector for it."""
        return self.spec.vectors

    def unread(self, data: Prepared) -> Indices:
        """For each pair, how far it is past the model's `limit`."""
        return np.zeros(len(data.labels), np.int64)

    @property
    def limit(self) -> tuple[int, str]:
        """Of a model that does not read all of a text: how much it reads, and in what unit."""
        raise NotImplementedError

    def warn_of_cuts(self, unread: Indices) -> None:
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

    def backward(self, saved: tuple[Backward, Backward], d_loss: Array) -> None:
        back_network, back_loss = saved
        d_scores, _ = back_loss(d_loss)
        back_network(d_scores.reshape(len(d_scores), -1))

    def steps(self, data: Prepared, rng: Generator, epoch: int) -> list[Step]:
        """One epoch's steps, on the host. Epochs count from 1."""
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
        part_words = self.settings.part_words if device == "cpu" else 0
        parts = batching.parts(self.groups(data, pairs), data.words, part_words, self.fewest_pairs)
        targets = self.spec.task.targets(self.target_form, data.corpus, data.labels, pairs)
        return Step([self.batch(data, part) for part in parts], targets)

    def optimizer(self) -> Optimizer:
        s = self.settings
        return Adam(self.weights(), s.learning_rate, weight_decay=s.weight_decay, clip=s.clip)

    def learning_rate(self, progress: float) -> float:
        """The rate to use once this share of all the epochs is done."""
        return self.settings.learning_rate

    def warning(self) -> str:
        """Of settings with which training will go badly, if these are such."""
        return ""

    # Prediction

    def scores(self, data: Prepared) -> Array:
        """Each pair's score, or its probability of each class, with dropout off."""
        scores = self.network_scores(data)
        return self.spec.task.probabilities(scores) if self.gives_probabilities else scores[:, 0]

    def network_scores(self, data: Prepared) -> Array:
        """The same, as the network gives them: (pairs, classes)."""
        device, was_training = self.device, self.training
        batches = self.scoring_batches(
            data, self.scoring_words * (1 if device == "cpu" else _GPU_BATCHES)
        )
        self.eval()
        try:
            found = parallel.predicted(partial(self.batch_scores, data, device), batches)
        finally:
            self.train(was_training)
        # In float64, two confident probabilities do not round to the same 1.0.
        scores = np.zeros((len(data.labels), self.spec.task.outputs))
        for pairs, own in zip(batches, found):
            scores[pairs] = to_device(own, "cpu")
        if not np.isfinite(scores).all():
            raise InputError(
                "The model gives NaN or infinity. Check its layers, or train it again."
            )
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
