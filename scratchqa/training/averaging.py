"""A moving average of the weights, which is steadier than the weights of any one step."""

from collections.abc import Iterator
from contextlib import contextmanager

from scratchqa.backend import Array
from scratchqa.layer import Layer


class WeightAverage:
    """The mean of a model's recent weights.

    Sparse tables are left out, since averaging would touch all of their rows at every step.
    """

    EVERY = 4  # neighbouring steps differ little, so most can be skipped

    def __init__(self, model: Layer) -> None:
        self.parameters = [p for p in model.parameters().values() if not p.sparse]
        self.means: list[Array] = []
        self.steps = 0

    def update(self, span: float) -> None:
        """Call after each step, with the number of steps that the mean should reach back over."""
        self.steps += 1
        if span <= self.EVERY or self.steps % self.EVERY:
            return
        self.means = self.means or [parameter.value.copy() for parameter in self.parameters]
        # Early on the span is shorter, so that the random initial weights fade quickly.
        weight = self.EVERY / min(span, self.EVERY + self.steps / 4)
        for parameter, mean in zip(self.parameters, self.means):
            mean += weight * (parameter.value - mean)

    @contextmanager
    def applied(self) -> Iterator[None]:
        """Inside this block, the model has the averaged weights."""
        self._swap()
        try:
            yield
        finally:
            self._swap()

    def _swap(self) -> None:
        for index, (parameter, mean) in enumerate(zip(self.parameters, self.means)):
            parameter.value, self.means[index] = mean, parameter.value
