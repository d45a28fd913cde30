"""What the training loop asks of a model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array, Indices, device_of, to_device
from scratchqa.data import Example
from scratchqa.errors import ContractError, unknown_name
from scratchqa.layer import Case, Layer, Parameter
from scratchqa.layers.table import LIBRARY, LayerTable
from scratchqa.models.corpus import Corpus, ragged_ids
from scratchqa.models.settings import Settings
from scratchqa.models.side_vectors import VectorKind, vector_kinds
from scratchqa.ragged import Ragged, moved
from scratchqa.text.vectors import RandomVectors, WordVectors
from scratchqa.text.vocabulary import Vocabulary

Task: TypeAlias = Literal["classification", "ranking"]


@dataclass(frozen=True)
class Grounding:
    """What a model takes from its training data before it has learned anything."""

    task: Task
    vectors: WordVectors
    vocabulary: Vocabulary
    vector_kinds: Mapping[str, VectorKind]  # of numeric side information

    @classmethod
    def of(cls, task: Task, vectors: WordVectors, corpus: Corpus) -> "Grounding":
        return cls(task, vectors, corpus.vocabulary(), vector_kinds(corpus.examples))


class Prepared(NamedTuple):
    """A corpus as one model sees it."""

    corpus: Corpus
    pieces: Ragged  # for each word of the corpus, its rows in the table of vectors
    word_ids: Indices  # for each word of the corpus, its number in the vocabulary
    features: Array  # (pairs, any width)
    targets: Array  # (pairs,)
    vectors: Sequence[Ragged]  # numeric side information, kind by kind
    source: "Prepared | None" = None  # in training, a second domain to learn from


class Model(Layer):
    """A layer made of layers, which also knows how to cut its data into batches.

    A model is a network from a batch to one score for each pair, `forward_scores` and
    `backward_scores`, under a `loss`. As a layer, it takes a batch and gives its loss terms.
    """

    name: ClassVar[str]
    presets: ClassVar[Mapping[str, Settings]]

    loss: Layer
    loss_weights: tuple[float, ...] = (1.0,)
    """Training minimises the sum of the loss terms, with these weights."""

    def __init__(
        self, settings: Settings, grounding: Grounding, rng: Generator, layers: LayerTable
    ) -> None:
        self.settings = settings
        self.grounding = grounding

    @classmethod
    def settings_from(cls, changes: Mapping[str, Any]) -> Settings:
        """The preset that `changes` names, or the default one, with the other changes made."""
        preset = changes.get("preset", "default")
        if preset not in cls.presets:
            raise unknown_name("preset", str(preset), cls.presets)
        return cls.presets[preset].changed({k: v for k, v in changes.items() if k != "preset"})

    @classmethod
    def build(
        cls, settings: Settings, grounding: Grounding, seed: int, layers: LayerTable = LIBRARY
    ) -> Self:
        """A new model. Layers of a user's own must keep the parameters of those they replace."""
        model = cls(settings, grounding, np.random.default_rng([seed, 0]), layers)
        if layers.overrides:
            found, wanted = _shapes(model), _shapes(cls.build(settings, grounding, seed))
            if found != wanted:
                raise ContractError(
                    f"With your layers, the model has {_listed(found - wanted)} in place of "
                    f"{_listed(wanted - found)}. Keep the library's parameter names and shapes, so "
                    "that a saved model loads with either: subclass its layer, or copy __init__."
                )
        return model

    @classmethod
    def example_from(cls, rng: Generator, **sizes: Any) -> Case:
        """A tiny model with these settings, and one training batch of made-up sentences."""

        def sentence() -> str:
            return " ".join(str(word) for word in rng.integers(1, 9, size=rng.integers(1, 5)))

        labels = [[1, 0, 0], [0, 1]] if rng.integers(2) else [[1], [0], [0]]
        examples = []
        for number, row in enumerate(labels):
            context = [sentence() for _ in range(rng.integers(1, 4))]
            side = {"image": rng.normal(size=2).tolist()} if number != 1 else {}
            examples.append(Example(context, [sentence() for _ in row], row, vectors=side))
        corpus = Corpus(examples)
        task: Task = "ranking" if len(labels[0]) > 1 else "classification"
        vectors = RandomVectors(rows=16, width=3)
        vectors.table /= 3  # so few entries of the usual length would saturate every tanh
        grounding = Grounding.of(task, vectors, corpus)
        model = cls.build(cls.settings_from(sizes), grounding, int(rng.integers(100)))
        for parameter in model.parameters().values():  # biases of zero would sit on the kinks
            if parameter.trainable:
                parameter.value += rng.uniform(0, 0.3, parameter.value.shape).astype(np.float32)
        batches = model.training_batches(model.prepare(corpus), np.random.default_rng(0), 1)
        return model, (batches[0],)

    def forward(self, batch: Any) -> tuple[tuple[Array, ...], Any]:
        scores, saved = self.forward_scores(batch)
        loss, back_loss = self.loss(scores, batch.targets)
        return (loss,), (saved, back_loss)

    def backward(self, saved: Any, d_terms: tuple[Array, ...]) -> None:
        saved_scores, back_loss = saved
        d_scores, _ = back_loss(d_terms[0])
        self.backward_scores(saved_scores, d_scores)

    def forward_scores(self, batch: Any) -> tuple[Array, Any]:
        """One score for each pair of the batch, and what `backward_scores` will need."""
        raise NotImplementedError

    def backward_scores(self, saved: Any, d_scores: Array) -> None:
        """Add the gradient of the scores to every parameter."""
        raise NotImplementedError

    def features(self, corpus: Corpus) -> Array:
        """Numbers counted from the words of each pair: (pairs, any width)."""
        return np.zeros((len(corpus.candidates), 0))

    def targets(self, corpus: Corpus) -> Array:
        """What each pair's probability should be: its label, unless the model knows better."""
        return corpus.labels.values

    def side_vectors(self, examples: Sequence[Example]) -> list[Ragged]:
        """The examples' numeric side information, if this model reads any."""
        return []

    def unread(self, corpus: Corpus) -> str:
        """What the model will leave unread of these texts, if anything, in words for the user."""
        return ""

    def training_batches(self, data: Prepared, rng: Generator, epoch: int) -> Sequence[Any]:
        """One epoch's batches, on the host. Epochs count from 1."""
        raise NotImplementedError

    def scoring_batches(self, data: Prepared) -> Sequence[Any]:
        """Batches that hold every pair once, in order."""
        raise NotImplementedError

    @property
    def gives_probabilities(self) -> bool:
        """Were the scores trained as log-odds?"""
        return True

    @property
    def device(self) -> str:
        return device_of(next(iter(self.parameters().values())).value)

    def weights(self) -> dict[str, Parameter]:
        """The parameters that training changes: all but the frozen table of word vectors."""
        return {name: p for name, p in self.parameters().items() if not p.is_frozen_table}

    def prepare(self, examples: Sequence[Example] | Corpus) -> Prepared:
        """Do, once for a data set, all that does not depend on the weights."""
        corpus = examples if isinstance(examples, Corpus) else Corpus(examples)
        pieces = ragged_ids([self.grounding.vectors.rows(word) for word in corpus.words])
        word_ids = self.grounding.vocabulary.ids(corpus.words)
        features = self.features(corpus).astype(np.float32)
        side = self.side_vectors(corpus.examples)
        return Prepared(corpus, pieces, word_ids, features, self.targets(corpus), side)

    def scores(self, data: Prepared) -> Ragged:
        """For each example, its candidates' scores, with dropout off."""
        from scipy.special import expit

        was_training, device = self.training, self.device
        self.eval()
        parts = [self.forward_scores(moved(b, device))[0] for b in self.scoring_batches(data)]
        self.train(was_training)
        # In float64, two confident probabilities do not round to the same 1.0.
        scores = np.concatenate([np.zeros(0), *(to_device(part, "cpu") for part in parts)])
        return data.corpus.labels.like(expit(scores) if self.gives_probabilities else scores)


def _shapes(model: Model) -> set[str]:
    return {f"{name} {parameter.value.shape}" for name, parameter in model.parameters().items()}


def _listed(shapes: set[str]) -> str:
    return ", ".join(sorted(shapes)[:2]) or "nothing"
