"""Low-rank adaptation (Hu et al. 2022): fine-tuning that leaves the pretrained weights alone."""

from numpy.random import Generator

from scratchqa.backend import Array
from scratchqa.functions import as_rows
from scratchqa.layer import Case, Layer, Parameter
from scratchqa.layers.random_arrays import glorot, zeros


class LoRA(Layer):
    """y = x W + (alpha / rank) (x down) up, where W is the given weight, which is frozen.

    x: (rows, in_width)   W: (in_width, out_width)   y: (rows, out_width)
    down: (in_width, rank)   up: (rank, out_width)
    It takes any number of leading axes.

    The product `down up` is a change to W, held in far fewer numbers. `up` starts at zero, so
    training starts from the pretrained function. `down` must not: then neither would ever get a
    gradient. W gets none, but the gradient of x must still pass through it to the layers below.
    """

    row_wise = True

    def __init__(self, weight: Parameter, rank: int, alpha: float, rng: Generator) -> None:
        in_width, out_width = weight.value.shape
        self.scale = alpha / rank
        self.weight = weight.freeze()
        self.down = glorot(rng, in_width, rank)
        self.up = zeros(rank, out_width)

    def forward(self, x: Array) -> tuple[Array, tuple[Array, Array]]:
        narrow = self.scale * (x @ self.down.value)  # (rows, rank), which is cheap to scale
        y = x @ self.weight.value
        y += narrow @ self.up.value
        return y, (x, narrow)

    def backward(self, saved: tuple[Array, Array], d_y: Array) -> Array:
        x, narrow = saved
        self.up.grad += as_rows(narrow).T @ as_rows(d_y)
        d_narrow = self.scale * (d_y @ self.up.value.T)
        self.down.grad += as_rows(x).T @ as_rows(d_narrow)
        d_x = d_y @ self.weight.value.T
        d_x += d_narrow @ self.down.value.T  # x was used twice, and the two gradients add
        return d_x

    @classmethod
    def example(cls, rng: Generator) -> Case:
        rows, in_width, out_width, rank = rng.integers((1, 2, 2, 1), 5).tolist()
        layer = cls(glorot(rng, in_width, out_width), rank, 1.5 * rank, rng)
        layer.up.value[:] = rng.normal(size=(rank, out_width))  # zeros would hide `down`
        return layer, (rng.normal(size=(rows, in_width)),)
