"""What the training loop asks of a model."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array, Indices, device_of, to_device
from scratchqa.data import ExampleSet, load_data
from scratchqa.layer import Case, Layer, Parameter
from scratchqa.models import batching, parallel
from scratchqa.models.fusion import fuse
from scratchqa.models.initialization import Request
from scratchqa.models.replacement import check_shapes, replaced_by
from scratchqa.models.settings import Settings
from scratchqa.models.spec import DataSpec, Step
from scratchqa.optim import Adam, Optimizer
from scratchqa.ragged import Ragged
from scratchqa.tasks import Task
from scratchqa.utils.allocator import keep_freed_memory
from scratchqa.utils.errors import InputError, unknown_name
from scratchqa.utils.progress import Progress

_GPU_BATCHES = 16  # a GPU scores so many of the CPU's batches at once


class Model(Layer):
    """A network with its loss and its batches.

    As a layer, a model takes a training `Step` and gives its loss. A `Scorer` is a model that
    scores candidates; the reader and the generator are the others.
    """

    name: ClassVar[str]
    presets: ClassVar[Mapping[str, Settings]]
    scoring_words: ClassVar[int] = 8_000  # about so many go into one batch in prediction

    def __init__(
        self, settings: Settings, spec: DataSpec, rng: Generator, loss: Layer | None = None
    ) -> None:
        self.settings, self.spec = settings, spec
        self.network = self.new_network(rng)
        self.loss = loss or self.new_loss()
        self.own_loss = type(loss).__name__ if loss else None
        self.gives_probabilities = True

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
        """The model that a training run starts from."""
        raise NotImplementedError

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
    def toy_task(cls, rng: Generator) -> Task:
        """One of the tasks that it can learn."""
        raise NotImplementedError

    @classmethod
    def toy_data(cls, task: Task, rng: Generator, width: int = 3) -> tuple[DataSpec, Any]:
        """A few made-up examples, on which its gradients can be checked in a moment."""
        raise NotImplementedError

    @classmethod
    def example_from(cls, rng: Generator, **sizes: Any) -> Case:
        """A tiny model with these settings, and one training step on made-up sentences."""
        spec, corpus = cls.toy_data(cls.toy_task(rng), rng)
        model = cls.build(cls.settings_from(sizes), spec, int(rng.integers(100)))
        for parameter in model.parameters().values():  # biases of zero would sit on the kinks
            if parameter.trainable:
                parameter.value += rng.uniform(0, 0.3, parameter.value.shape).astype(np.float32)
        return model, (model.steps(model.prepare(corpus), np.random.default_rng(0), 1)[0],)

    def new_network(self, rng: Generator) -> Layer:
        raise NotImplementedError

    def new_loss(self) -> Layer:
        raise NotImplementedError

    @property
    def device(self) -> str:
        return device_of(next(iter(self.parameters().values())).value)

    def weights(self) -> dict[str, Parameter]:
        """What is saved: all parameters of the network and the loss, but frozen word vectors."""
        found = {name.removeprefix("network."): p for name, p in self.parameters().items()}
        return {k: p for k, p in found.items() if not p.is_frozen_table}

    def export(self, folder: Path, overwrite: bool) -> None:
        """Write it as a checkpoint that other libraries load."""
        raise InputError(
            f"No other library has {self.name}. Only a transformer, a retriever, a reader or a "
            "generator can be exported."
        )

    # Data

    @classmethod
    def load_data(
        cls,
        data: str | Path,
        split: str | None = None,
        columns: str | None = None,
        encoding: str = "utf-8",
    ) -> Any:
        """A named set or a file, as it would be read for this model."""
        return load_data(data, split, columns=columns, encoding=encoding)

    @classmethod
    def suited(cls, data: ExampleSet[Any], training: bool) -> Any:
        """The data in a form that this model takes, to train on or else to be judged on."""
        raise NotImplementedError

    def prepare(self, corpus: Any, /) -> Any:
        """Do, once for a data set, all that does not depend on the weights.

        The result keeps what it was given, as its attribute `corpus`.
        """
        raise NotImplementedError

    @property
    def known_words(self) -> Any:
        """`word in known_words` says whether the model has a vector for it."""
        return self.spec.vectors

    def warn_of_cuts(self, *data: Any) -> None:
        """Say how much of these prepared sets is past what the model reads, if any is."""

    # Training

    def forward(self, step: Step) -> tuple[Array, Any]:
        outputs, back_network = parallel.in_parts(self.network, step.parts)
        loss, back_loss = self.loss(outputs, step.targets)
        return loss, (back_network, back_loss)

    def backward(self, saved: Any, d_loss: Array) -> None:
        back_network, back_loss = saved
        d_outputs, _ = back_loss(d_loss)
        back_network(d_outputs.reshape(len(d_outputs), -1))

    def steps(self, data: Any, rng: Generator, epoch: int, /) -> list[Step]:
        """One epoch's steps, on the host. Epochs count from 1."""
        raise NotImplementedError

    def parts(self, groups: Ragged, words: Indices, device: str, fewest: int = 1) -> list[Indices]:
        """One batch, in parts for the CPU's threads."""
        part_words = self.settings.part_words if device == "cpu" else 0
        return batching.parts(groups, words, part_words, fewest)

    def optimizer(self) -> Optimizer:
        s = self.settings
        return Adam(self.weights(), s.learning_rate, weight_decay=s.weight_decay, clip=s.clip)

    def learning_rate(self, progress: float) -> float:
        """The rate to use once this share of all the epochs is done."""
        return self.settings.learning_rate

    def warning(self) -> str:
        """Of settings with which training will go badly, if these are such."""
        return ""

    def remark(self) -> str:
        """What a user would not expect of its training, if anything."""
        return ""

    # Prediction

    def predictions(self, data: Any, /) -> Any:
        """What the task judges of a prepared set."""
        raise NotImplementedError

    def predict_set(self, corpus: Any, /) -> Any:
        """The same, from a data set in a `suited` form."""
        self.warn_of_cuts(data := self.prepare(corpus))
        return self.predictions(data)

    def printed(self, data: Any, threshold: float, /) -> Iterator[str]:
        """The lines that `scratchqa predict` prints of a data set in a `suited` form."""
        raise NotImplementedError

    def probe_example(self) -> dict[str, Any]:
        """A made-up input, as JSON holds it. See `Probe`."""
        return {"text": "The shop opens at nine, and closes at six."}

    def probe_scores(self, example: dict[str, Any]) -> Array:
        """A few of the network's outputs for it, in rows."""
        raise NotImplementedError

    @property
    def words_at_once(self) -> int:
        return self.scoring_words * (1 if self.device == "cpu" else _GPU_BATCHES)

    def outputs(self, compute: Callable[[Any], Array], batches: Sequence[Any]) -> list[Array]:
        """What is computed of each batch, on the host. The threads take whole batches."""
        with self.predicting():
            return [finite(to_device(y, "cpu")) for y in parallel.predicted(compute, batches)]

    @contextmanager
    def predicting(self) -> Iterator[None]:
        """Inside this block, dropout is off."""
        was_training = self.training
        self.eval()
        try:
            yield
        finally:
            self.train(was_training)


def finite(outputs: Array) -> Array:
    if not np.isfinite(outputs).all():
        raise InputError("The model gives NaN or infinity. Check its layers, or train it again.")
    return outputs
