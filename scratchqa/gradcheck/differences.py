"""The slope of the forward pass, measured by finite differences, with a bound on its error.

With an upstream gradient u, backward claims to give the gradient of the number u . y. Move a
tensor by t along some direction, and let f(t) be the change in that number. Then

    slope = (f(h) - f(-h)) / 2h

but for two errors: curvature, which grows with the step h, and rounding, which shrinks with it.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from scratchqa.backend import Array, Indices, array_module
from scratchqa.gradcheck.report import Floats
from scratchqa.gradcheck.subject import Subject
from scratchqa.layer import Layer
from scratchqa.nests import flattened

STEP = 1e-5  # times the size of the entries moved, where that is over 1
SECOND_STEPS = (1e-3, 1e-5, 1e-7, 1e-9)  # for a closer look
RELATIVE = 1e-6  # two slopes agree to this fraction,
ABSOLUTE = 1e-10  # or to this much, beyond the error of the measurement
ROUNDING = 16 * float(np.finfo(np.float64).eps)  # what a forward pass may lose, relative to y


class Slope(NamedTuple):
    """A measured slope. Its value is NaN where there is none to measure."""

    value: float
    error: float

    def excess(self, claimed: float) -> float:
        """How far a claim is from this slope, in tolerances: over 1 is wrong."""
        return abs(claimed - self.value) / (RELATIVE * abs(self.value) + ABSOLUTE + self.error)


class Meter:
    """Measures slopes of one subject."""

    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self.upstream: Floats = flattened(subject.upstream)
        self.output = subject.output()
        self.noise = ROUNDING * float(np.hypot.reduce(self.upstream * self.output, initial=0))

    def rise(self, tensor: Array, where: Indices, direction: Floats, t: float) -> float:
        """f(t), for a move of the entries at the flat positions `where`."""
        xp = array_module(tensor)
        entries, positions = tensor.reshape(-1), xp.asarray(where)
        before = entries[positions]
        entries[positions] = before + xp.asarray(t * direction)
        moved = self.subject.output()
        entries[positions] = before
        if moved.shape != self.output.shape:
            return np.nan
        return float(self.upstream @ (moved - self.output))  # subtract first: less to round

    def slope(self, tensor: Array, where: Indices, direction: Floats, claimed: float) -> Slope:
        """The slope along a unit direction. Two calls settle it if they bear out the claim."""
        f = partial(self.rise, tensor, where, direction)
        size = float(abs(tensor.reshape(-1)[array_module(tensor).asarray(where)]).mean())
        h = STEP * max(size, 1)
        ahead, behind = f(h), f(-h)
        quick = Slope((ahead - behind) / (2 * h), self.noise / h)
        straight = abs(ahead + behind) / h <= 1e-2 * abs(quick.value) + quick.error + ABSOLUTE
        precise = quick.error <= 1e-3 * abs(claimed) + 10 * ABSOLUTE
        if straight and precise and quick.excess(claimed) <= 1:
            return quick

        steps = [step * max(size, 1) for step in SECOND_STEPS]
        if 0 < size < 1e-3:  # log x and x / |x| bend on the scale of x itself
            steps.append(STEP * size)
        return closer_look(f, steps, self.noise)


def true_gradients(
    layer: Layer, inputs: Sequence[Any], upstream: Any
) -> tuple[dict[str, Floats], dict[str, Floats]]:
    """Those of the inputs, and of the parameters, from the forward pass alone. NaN at a kink."""
    subject = Subject(layer, inputs, layer.training, None)
    subject.upstream = upstream
    meter, found = Meter(subject), {}
    for name, tensor in subject.tensors.items():
        rises = (partial(meter.rise, tensor, np.array([n]), np.ones(1)) for n in range(tensor.size))
        slopes = [closer_look(f, [STEP, STEP / 100], meter.noise).value for f in rises]
        found[name] = np.reshape(slopes, tensor.shape)
    of_parameters = {name.removeprefix("self."): found.pop(name) for name in subject.parameters}
    return found, of_parameters


def closer_look(f: Callable[[float], float], steps: list[float], noise: float) -> Slope:
    """The slope at the first step over which f is smooth, found without regard to any claim.

    Where f is smooth, the slopes from the left and from the right agree, and so do central
    differences over h and 2h. A kink nearby upsets that until the step is too short to reach it.
    A kink at the point itself upsets it at every step.
    """
    for h in steps:
        far_behind, behind, ahead, far_ahead = f(-2 * h), f(-h), f(h), f(2 * h)
        left, right = (far_behind - 4 * behind) / (2 * h), (4 * ahead - far_ahead) / (2 * h)
        narrow, wide = (ahead - behind) / (2 * h), (far_ahead - far_behind) / (4 * h)
        value = (4 * narrow - wide) / 3  # Richardson: the h^2 terms of the two cancel
        roughness, rounding = abs(right - left) + abs(narrow - wide), noise / h

        smooth = roughness <= 1e-5 * abs(value) + rounding + ABSOLUTE
        drowned = rounding > 1e-3 * abs(value) + noise / STEP  # so short that anything is smooth
        if smooth and not drowned and np.isfinite(value):
            return Slope(value, 4 * roughness + rounding)
    return Slope(np.nan, np.nan)
