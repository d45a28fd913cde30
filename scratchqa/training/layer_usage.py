"""Which of a user's layers a model runs, and which of their gradients reach a weight.

This is measured on a few made-up sentences: one gradient at a time is replaced by NaN, and the
weights' gradients are then searched for it.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import deepcopy
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from scratchqa.gradcheck.adapt.adapter import input_names
from scratchqa.layer import Layer
from scratchqa.models import Model
from scratchqa.models.settings import Settings
from scratchqa.tasks import Classification, PairTask, Ranking, Task
from scratchqa.utils.errors import InputError
from scratchqa.utils.hooks import Call, watching
from scratchqa.utils.nests import flattened, is_data, mapped

Usage: TypeAlias = dict[str, list[str]]
"""For each of the user's layers that runs, the inputs whose gradient changes no weight."""


class Run(NamedTuple):
    """What decides how a model is wired."""

    kind: type[Model]
    settings: Settings
    task: Task
    source: bool
    loss: Layer | None = None
    width: int = 3  # of a word vector

    def variations(self) -> Iterator[tuple[str, "Run"]]:
        """The runs that differ from this in one choice, each with what the user must do."""
        for name, value in self.settings.alternatives():
            with suppress(InputError):
                settings = self.settings.changed({name: value}).given_source(self.source)
                yield f"add --set {name}={value}", self._replace(settings=settings)
        with suppress(InputError):
            settings = self.settings.changed({"transfer": "full"})
            yield "add --source DATA", self._replace(settings=settings, source=True)
        if not isinstance(self.task, PairTask):
            return
        if isinstance(self.task, Ranking):
            yield (
                "train on labelled pairs, such as mrpc",
                self._replace(task=Classification(), loss=None),
            )
        else:
            yield (
                "train on a ranking task, such as wikiqa",
                self._replace(task=Ranking(), loss=None),
            )


@np.errstate(all="ignore")
def usage(run: Run, layers: Sequence[type[Layer]]) -> Usage:
    spec, corpus = run.kind.toy_data(run.task, np.random.default_rng(0), run.width)
    model = run.kind.build(run.settings.shallow(), spec, 0, layers, deepcopy(run.loss)).eval()
    step = model.steps(model.prepare(corpus), np.random.default_rng(0), 1)[0]
    inputs: dict[type, list[tuple[int, str]]] = {}  # of each layer that ran, those that are floats
    marked = None

    def see(call: Call) -> Any:
        cls = type(call.layer)
        if cls in layers and call.method == "forward":
            named = enumerate(input_names(call.layer, len(call.arguments)))
            inputs[cls] = [(n, name) for n, name in named if _has_gradient(call.arguments[n])]
        elif marked and cls is marked[0]:
            return _with_nan(call.result, marked[1])
        return None

    with watching(model, see):
        _, back = model(step)
        found: Usage = {cls.__name__: [] for cls in layers if cls in inputs}
        for cls, floats in inputs.items():
            for position, name in floats:
                marked = cls, position
                model.zero_grad()
                back(1.0)
                if not any(np.isnan(p.grad).any() for p in model.weights().values() if p.trainable):
                    found[cls.__name__].append(name)
    return found


def _has_gradient(x: Any) -> bool:
    return not is_data(x) and flattened(x).size > 0


def _with_nan(d_inputs: Any, position: int) -> Any:
    """The same gradients, but for one that is NaN wherever it was not zero."""
    if not isinstance(d_inputs, tuple):
        return mapped(lambda d: np.where(d == 0, d, np.nan), d_inputs)
    return tuple(_with_nan(d, 0) if n == position else d for n, d in enumerate(d_inputs))
