"""All that changes during training, so that a run can stop and later go on as if it had not."""

from collections.abc import Mapping

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array, to_device
from scratchqa.models import Model
from scratchqa.models.parallel import generators
from scratchqa.storage.model_folder import RunState
from scratchqa.training.weight_average import WeightAverage


class TrainingState:
    def __init__(self, model: Model, rng: Generator) -> None:
        self.model = model
        self.rng = rng  # draws the batches
        self.optimizer = model.optimizer()
        self.average = WeightAverage(model.weights())
        self.best: dict[str, Array] = {}

    def keep_as_best(self) -> None:
        """Weights that have not changed since the last best are not copied again."""
        for name, parameter in self.model.weights().items():
            value = to_device(parameter.value, "cpu")
            if name not in self.best or not np.array_equal(value, self.best[name]):
                self.best[name] = value if parameter.is_constant else value.copy()

    def return_to_best(self) -> None:
        device = self.model.device
        for name, parameter in self.model.weights().items():
            parameter.value = to_device(self.best[name], device)

    def snapshot(self) -> RunState:
        arrays = map(_on_host, (self._values(), self.average.means, self.optimizer.state()))
        latest, average, optimizer = arrays
        states = [rng.bit_generator.state for rng in self._generators()]
        return RunState(self.best, latest, average, optimizer, states)

    def restore(self, state: RunState) -> None:
        self.best, device = state.best, self.model.device
        if not state.latest:  # the run had finished
            return
        for name, value in self._values().items():
            value[...] = to_device(state.latest[name], device)
        self.optimizer.restore(state.optimizer)
        self.average.steps = self.optimizer.steps
        self.average.means = {
            name: to_device(x.copy(), device)
            for name, x in state.average.items()
            if name in self.average.parameters
        }
        for rng, saved in zip(self._generators(), state.generators):
            rng.bit_generator.state = saved

    def _values(self) -> dict[str, Array]:
        return {name: parameter.value for name, parameter in self.model.weights().items()}

    def _generators(self) -> list[Generator]:
        """Ours, and dropout's."""
        return [self.rng, *(rng for _, _, rng in generators(self.model))]


def _on_host(arrays: Mapping[str, Array]) -> dict[str, Array]:
    return {name: to_device(array, "cpu") for name, array in arrays.items()}
