"""All that changes during training, so that a run can stop and later go on as if it had not."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from numpy.random import Generator

from scratchqa.backend import Array, to_device
from scratchqa.models.trained import Trained
from scratchqa.optim import Optimizer
from scratchqa.training.averaging import WeightAverage


class Checkpoint(NamedTuple):
    """The state between two epochs, on the host."""

    best: dict[str, Array]  # the weights of the best epoch so far
    arrays: dict[str, Array]
    facts: dict[str, Any]  # for JSON


@dataclass
class TrainingState:
    trained: Trained
    optimizer: Optimizer
    average: WeightAverage
    rng: Generator  # draws the batches
    best: dict[str, Array] = field(default_factory=dict)

    def keep_as_best(self) -> None:
        weights = self.trained.model.weights().items()
        self.best = {name: to_device(p.value, "cpu").copy() for name, p in weights}

    def return_to_best(self) -> None:
        model = self.trained.model
        for name, parameter in model.weights().items():
            parameter.value = to_device(self.best[name], model.device)

    def checkpoint(self) -> Checkpoint:
        arrays = {str(n): to_device(array, "cpu") for n, array in enumerate(self._arrays())}
        facts = {
            "steps": self.optimizer.steps,
            "averages": len(self.average.means),
            "generators": [rng.bit_generator.state for rng in self._generators()],
        }
        return Checkpoint(self.best, arrays, facts)

    def restore(self, checkpoint: Checkpoint) -> None:
        self.best, arrays, facts = checkpoint
        if not facts:  # the run had finished
            return
        self.optimizer.steps = self.average.steps = facts["steps"]
        self.average.means = [p.value.copy() for p in self.average.parameters][: facts["averages"]]
        for number, array in enumerate(self._arrays()):
            array[...] = to_device(arrays[str(number)], self.trained.model.device)
        for rng, state in zip(self._generators(), facts["generators"]):
            rng.bit_generator.state = state

    def _arrays(self) -> list[Array]:
        weights = [parameter.value for parameter in self.trained.model.weights().values()]
        return [*weights, *self.optimizer.memory, *self.average.means]

    def _generators(self) -> list[Generator]:
        """Ours, and dropout's."""
        held = (
            x for layer in self.trained.model.sublayers().values() for x in vars(layer).values()
        )
        return [self.rng, *(x for x in held if isinstance(x, Generator))]
