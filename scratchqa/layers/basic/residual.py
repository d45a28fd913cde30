"""The residual connection (He et al. 2016)."""

from typing import Any

from numpy.random import Generator

from scratchqa.layer import Backward, Case, Layer
from scratchqa.layers.basic.activations import Tanh
from scratchqa.layers.basic.chain import Chain
from scratchqa.layers.basic.linear import Linear
from scratchqa.ragged import values_of
from scratchqa.utils.errors import ContractError


class Residual(Layer):
    """y = x + f(x), where f is the given layers in a row.

    x, y: arrays or Raggeds of one shape

    x was used twice, so d_x = d_y + (what comes back through f). The first term passes no weights,
    which is why the gradient does not vanish in a deep stack of these.
    """

    def __init__(self, *steps: Layer) -> None:
        self.branch = Chain(*steps)

    def forward(self, x: Any) -> tuple[Any, Backward]:
        change, back_branch = self.branch(x)
        if (shape := values_of(change).shape) != values_of(x).shape:
            raise ContractError(
                f"Residual adds its layers' output, {shape}, to their input, {values_of(x).shape}. "
                "End them with a Linear that gives the input's width."
            )
        return x + change, back_branch

    def backward(self, back_branch: Backward, d_y: Any) -> Any:
        return d_y + back_branch(d_y)

    @classmethod
    def example(cls, rng: Generator) -> Case:
        rows, width = rng.integers(1, 5, size=2)
        return cls(Linear(width, width, rng), Tanh()), (rng.normal(size=(rows, width)),)
