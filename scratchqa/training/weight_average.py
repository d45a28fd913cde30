"""A moving average of the weights, which is steadier than the weights of any one step."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from scratchqa.backend import Array
from scratchqa.parameter import Parameter


class WeightAverage:
    """The mean of a model's recent weights.

    Sparse tables are left out, since averaging would touch all of their rows at every step.
    """

    EVERY = 4  # neighbouring steps differ little, so most can be skipped

    def __init__(self, weights: Mapping[str, Parameter]) -> None:
        self.parameters = {
            name: p for name, p in weights.items() if not (p.sparse or p.is_constant)
        }
        self.means: dict[str, Array] = {}
        self.steps = 0

    def update(self, span: float) -> None:
        """Call after each step, with the number of steps that the mean should reach back over."""
        self.steps += 1
        if span <= self.EVERY or self.steps % self.EVERY:
            return
        self.means = self.means or {name: p.value.copy() for name, p in self.parameters.items()}
        # Early on the span is shorter, so that the random initial weights fade quickly.
        weight = self.EVERY / min(span, self.EVERY + self.steps / 4)
        for name, mean in self.means.items():
            mean += weight * (self.parameters[name].value - mean)

    @contextmanager
    def applied(self) -> Iterator[None]:
        """Inside this block, the model has the averaged weights."""
        self._swap()
        try:
            yield
        finally:
            self._swap()

    def _swap(self) -> None:
        for name, mean in self.means.items():
            self.parameters[name].value, self.means[name] = mean, self.parameters[name].value
