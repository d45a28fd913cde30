"""What the training loop asks of a model."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array, device_of, to_device
from scratchqa.data import Example
from scratchqa.data.corpus import Corpus, ragged_ids
from scratchqa.layer import Case, Layer, Parameter
from scratchqa.layers.fused.adam import FusedAdam
from scratchqa.models import speeding, swapping
from scratchqa.models.settings import Settings
from scratchqa.models.spec import DataSpec, Prepared
from scratchqa.models.toy_data import toy_data
from scratchqa.optim import Adam, Optimizer
from scratchqa.ragged import Ragged
from scratchqa.utils.allocator import keep_freed_memory
from scratchqa.utils.errors import ContractError, InputError, unknown_name
from scratchqa.utils.nests import moved


class Model(Layer):
    """A network, with all that it needs around it: its features, and its batches.

    The network takes a batch and gives its loss, or its scores if the batch has no targets. As a
    layer, a model takes one training step's batch and gives a tuple of loss terms.
    """

    name: ClassVar[str]
    presets: ClassVar[Mapping[str, Settings]]

    network: Layer
    loss_weights: tuple[float, ...] = (1.0,)
    """Training minimises the sum of the loss terms, with these weights."""

    threaded = False
    """Whether most of the work is in fused layers that split it between two threads."""

    outline = ""
    """What `speeding.outline` gave when the model was built."""

    def __init__(self, settings: Settings, spec: DataSpec, rng: Generator) -> None:
        self.settings = settings
        self.spec = spec

    @classmethod
    def settings_from(cls, changes: Mapping[str, Any]) -> Settings:
        """The preset that `changes` names, or the default one, with the other changes made."""
        preset = changes.get("preset", "default")
        if preset == "paper" and preset not in cls.presets:  # the older name
            preset = "large"
        if preset not in cls.presets:
            raise unknown_name("preset", str(preset), cls.presets)
        return cls.presets[preset].changed({k: v for k, v in changes.items() if k != "preset"})

    @classmethod
    def build(
        cls, settings: Settings, spec: DataSpec, seed: int, layers: Sequence[type[Layer]] = ()
    ) -> Self:
        """A new model. Layers of a user's own must keep the parameters of those they replace."""
        keep_freed_memory()
        with swapping.replaced_by(layers):
            model = cls(settings, spec, np.random.default_rng([seed, 0]))
        if layers:
            found, wanted = _shapes(model), _shapes(cls.build(settings, spec, seed))
            if found != wanted:
                raise ContractError(
                    f"With your layers, the model has {_listed(found - wanted)} in place of "
                    f"{_listed(wanted - found)}. Keep the library's parameter names and shapes, so "
                    "that a saved model loads with either: subclass its layer, or copy __init__."
                )
        swapping.fuse(model.network, layers)
        model.outline = speeding.outline(model)
        return model

    @classmethod
    def example_from(cls, rng: Generator, **sizes: Any) -> Case:
        """A tiny model with these settings, and one training batch of made-up sentences."""
        spec, corpus = toy_data("ranking" if rng.integers(2) else "classification", rng)
        model = cls.build(cls.settings_from(sizes), spec, int(rng.integers(100)))
        for parameter in model.parameters().values():  # biases of zero would sit on the kinks
            if parameter.trainable:
                parameter.value += rng.uniform(0, 0.3, parameter.value.shape).astype(np.float32)
        batches = model.training_batches(model.prepare(corpus), np.random.default_rng(0), 1)
        return model, (batches[0],)

    def forward(self, batch: Any) -> tuple[tuple[Array, ...], Any]:
        loss, back = self.network(batch)
        return (loss,), back

    def backward(self, back: Any, d_terms: tuple[Array, ...]) -> None:
        back(d_terms[0])

    def batch_scores(self, batch: Any) -> Array:
        """One score for each pair of a batch."""
        with speeding.sped_up(self, batch) as faster:
            return faster.network(batch._replace(targets=None))[0]

    def fused(self, network: Any) -> Any:
        """A faster equal of this network as a whole, if the model has one."""
        return network

    def features(self, corpus: Corpus) -> Array:
        """Numbers counted from the words of each pair: (pairs, any width)."""
        return np.zeros((len(corpus.candidates), 0))

    def targets(self, corpus: Corpus) -> Array:
        """What each pair's probability should be: its label, unless the model knows better."""
        return corpus.labels.values

    def side_vectors(self, examples: Sequence[Example]) -> list[Ragged]:
        """The examples' numeric side information, if this model reads any."""
        return []

    def doubts(self) -> list[str]:
        """Warnings of settings with which training will go badly."""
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

    def optimizer(self) -> Optimizer:
        s, kind = self.settings, FusedAdam if self.outline else Adam
        return kind(self.parameters(), s.learning_rate, weight_decay=s.weight_decay, clip=s.clip)

    def learning_rate(self, progress: float) -> float:
        """The rate to use once this share of all the epochs is done."""
        return self.settings.learning_rate

    @property
    def gives_probabilities(self) -> bool:
        """Were the scores trained as log-odds?"""
        return True

    @property
    def device(self) -> str:
        return device_of(next(iter(self.parameters().values())).value)

    def weights(self) -> dict[str, Parameter]:
        """The parameters that training changes: all but the frozen table of word vectors."""
        return {name: p for name, p in self.network.parameters().items() if not p.is_frozen_table}

    def prepare(self, examples: Sequence[Example] | Corpus) -> Prepared:
        """Do, once for a data set, all that does not depend on the weights."""
        corpus = examples if isinstance(examples, Corpus) else Corpus(examples)
        pieces = ragged_ids([self.spec.vectors.rows(word) for word in corpus.words])
        word_ids = self.spec.vocabulary.ids(corpus.words)
        features = self.features(corpus).astype(np.float32)
        side = self.side_vectors(corpus.examples)
        return Prepared(corpus, pieces, word_ids, features, self.targets(corpus), side)

    def scores(self, data: Prepared) -> Ragged:
        """For each example, its candidates' scores, with dropout off."""
        from scipy.special import expit

        was_training = self.training
        self.eval()
        # In float64, two confident probabilities do not round to the same 1.0.
        scores = np.concatenate([np.zeros(0), *(to_device(x, "cpu") for x in self.scored(data))])
        self.train(was_training)
        if not np.isfinite(scores).all():
            raise InputError(
                "The model gives NaN or infinity. Check its layers, or train it again."
            )
        # A product rounds by a row's place in its batch, which would break a tie by chance.
        firsts: dict[Hashable, int] = {}
        scores = scores[[firsts.setdefault(key, n) for n, key in enumerate(self.pair_keys(data))]]
        return data.corpus.labels.like(expit(scores) if self.gives_probabilities else scores)

    def scored(self, data: Prepared) -> Iterator[Array]:
        """The network's output for every pair, in order, a batch at a time."""
        device = self.device
        return (self.batch_scores(moved(batch, device)) for batch in self.scoring_batches(data))

    def pair_keys(self, data: Prepared) -> Iterable[Hashable]:
        """For each pair, all that the model reads of it. Pairs with equal keys get equal scores."""
        corpus = data.corpus
        rows = zip(corpus.owners.tolist(), corpus.candidates, data.features)
        return ((corpus.examples[n].context, words.tobytes(), x.tobytes()) for n, words, x in rows)

    def __getattr__(self, name: str) -> Any:
        """The network's parts are the model's too: `model.encoder` is `model.network.encoder`."""
        if isinstance(part := getattr(vars(self).get("network"), name, None), Layer | list):
            return part
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")


def _shapes(model: Model) -> set[str]:
    return {f"{name} {p.value.shape}" for name, p in model.network.parameters().items()}


def _listed(shapes: set[str]) -> str:
    return ", ".join(sorted(shapes)[:2]) or "nothing"
