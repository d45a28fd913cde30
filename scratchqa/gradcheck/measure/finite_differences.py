"""The slope of the forward pass, measured by finite differences, with a bound on its error.

With an upstream gradient u, backward claims to give the gradient of the number u . y. Move a
tensor by t along some direction, and let f(t) be the change in that number. Then

    slope = (f(h) - f(-h)) / 2h

but for two errors: curvature, which grows with the step h, and rounding, which shrinks with it.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from scratchqa.backend import Array, Indices, array_module
from scratchqa.gradcheck.adapt.subject import Subject
from scratchqa.gradcheck.report import Floats
from scratchqa.layer import Layer
from scratchqa.utils.nests import flattened

STEP = 1e-5  # times the size of the entries moved, where that is over 1
RELATIVE = 1e-6  # two slopes agree to this fraction,
ABSOLUTE = 1e-10  # or to this much, beyond the error of the measurement
ROUNDING = 16 * float(np.finfo(np.float64).eps)  # what a forward pass may lose, relative to y

# For code that rounds as float32 does: longer steps, over which less can be told.
COARSE_STEPS = (1e-2, 1e-3)
COARSE_RELATIVE = 1e-3
COARSE_ROUNDING = 4 * float(np.finfo(np.float32).eps)

# The polynomial through f(-2h), f(-h), f(0) = 0, f(h) and f(2h) weighs them so, at an odd distance.
_ODD = 0.618
_AT_ODD = (np.vander([_ODD], 5) @ np.linalg.inv(np.vander(range(-2, 3), 5)))[0, [0, 1, 3, 4]]


class Slope(NamedTuple):
    """A measured slope, and how far a right claim may be from it. NaN where there is none."""

    value: float
    error: float
    coarse: bool = False  # it took a long step, because rounding hid it over short ones


class Meter:
    """Measures slopes of one subject."""

    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self.upstream: Floats = flattened(subject.upstream)
        self.output = subject.output()
        self.size = float(np.hypot.reduce(self.upstream * self.output, initial=0))
        self.noise = ROUNDING * self.size
        self.relative = subject.scope.rtol or (COARSE_RELATIVE if subject.coarse else RELATIVE)
        self.absolute = ABSOLUTE if subject.atol is None else subject.atol

    def excess(self, slope: Slope, claimed: float) -> float:
        """How far a claim is from a slope, in tolerances: over 1 is wrong."""
        tolerance = self.relative * abs(slope.value) + self.absolute + slope.error
        return abs(claimed - slope.value) / (tolerance or math.ulp(0))

    def change(self) -> float:
        """How far u . y has moved. NaN if the forward pass cannot be run as things now are."""
        try:
            moved = self.subject.output()
        except Exception:  # the step was ours, so leaving the domain is no fault of the code
            return np.nan
        if moved.shape != self.output.shape:
            return np.nan
        return float(self.upstream @ (moved - self.output))  # subtract first: less to round

    def rise(self, tensor: Array, where: Indices, direction: Floats, t: float) -> float:
        """f(t), for a move of the entries at the flat positions `where`."""
        xp, entries = array_module(tensor), _entries(tensor)
        positions = xp.asarray(where)
        before = entries[positions]
        entries[positions] = before + xp.asarray(t * direction)
        change = self.change()
        entries[positions] = before
        return change

    def slope(self, tensor: Array, where: Indices, direction: Floats, claimed: float) -> Slope:
        """The slope along a unit direction."""
        size = float(abs(_entries(tensor)[array_module(tensor).asarray(where)]).mean())
        return self.slope_of(partial(self.rise, tensor, where, direction), size, claimed)

    def slope_of(self, f: Callable[[float], float], size: float, claimed: float) -> Slope:
        """The slope of f, which moves values of this size. Two calls settle a right claim."""
        scale = max(size, 1)
        if self.subject.coarse:
            return self._coarse_slope(f, scale)
        h = STEP * scale
        ahead, behind = f(h), f(-h)
        quick = Slope((ahead - behind) / (2 * h), self.noise / h)
        straight = abs(ahead + behind) / h <= 1e-2 * abs(quick.value) + quick.error + ABSOLUTE
        precise = quick.error <= 1e-3 * abs(claimed) + 10 * ABSOLUTE
        if straight and precise and self.excess(quick, claimed) <= 1:
            return quick

        slope = refined_slope(f, [1e-3 * scale, STEP * scale], self.noise)
        if self.excess(slope, claimed) > 1 and abs(claimed - slope.value) < 1e-2 * abs(claimed):
            # So small a gap may be rounding that looked smooth by chance. Look again, and compare.
            again = refined_slope(f, [0.73e-3 * scale, 0.73 * STEP * scale], self.noise)
            gap = abs(again.value - slope.value)
            slope = Slope(again.value, max(slope.error, again.error) + 4 * gap)
        if np.isnan(slope.value) and size < 1e3:
            slope = self._coarse_slope(f, scale)
        if np.isnan(slope.value):
            steps = [1e-7 * scale, 1e-9 * scale, 1e-10 * scale]
            if 0 < size < 1e-3:  # log x bends on the scale of x itself
                steps.append(STEP * size)
            slope = refined_slope(f, steps, self.noise)
            if slope.value == 0 and claimed != 0:  # so short a step may have been rounded away
                return Slope(np.nan, np.nan)
        return slope

    def _coarse_slope(self, f: Callable[[float], float], scale: float) -> Slope:
        steps, noise = [step * scale for step in COARSE_STEPS], COARSE_ROUNDING * self.size
        if not self.subject.coarse:  # the output itself is in float64, so allow nothing for it
            steps, noise = steps[:1], self.noise
        return refined_slope(f, steps, noise, COARSE_RELATIVE)._replace(coarse=True)


def _entries(tensor: Array) -> Any:
    """The tensor as one row, without a copy."""
    return tensor.flat if array_module(tensor) is np else tensor.reshape(-1)


def true_gradients(
    layer: Layer, inputs: Sequence[Any], upstream: Any
) -> tuple[dict[str, Floats], dict[str, Floats]]:
    """Those of the inputs, and of the parameters, from the forward pass alone. NaN at a kink."""
    subject = Subject(layer, inputs, layer.training)
    subject.upstream = upstream
    meter, found = Meter(subject), {}
    for name, tensor in subject.tensors.items():
        rises = (partial(meter.rise, tensor, np.array([n]), np.ones(1)) for n in range(tensor.size))
        slopes = [refined_slope(f, [STEP, STEP / 100], meter.noise).value for f in rises]
        found[name] = np.reshape(slopes, tensor.shape)
    of_parameters = {name.removeprefix("self."): found.pop(name) for name in subject.parameters}
    return found, of_parameters


def refined_slope(
    f: Callable[[float], float], steps: list[float], noise: float, within: float = 1e-5
) -> Slope:
    """The slope at the first step over which f is smooth, found without regard to any claim.

    Where f is smooth, the slopes from the left and from the right agree, and so do central
    differences over h and 2h. A kink nearby upsets that until the step is too short to reach it.
    A kink at the point itself upsets it at every step. Rounding makes f a step function, which can
    look smooth at evenly spaced points, so a sixth point, at an odd distance, must fit too.
    """
    for h in steps:
        far_behind, behind, ahead, far_ahead = f(-2 * h), f(-h), f(h), f(2 * h)
        left, right = (far_behind - 4 * behind) / (2 * h), (4 * ahead - far_ahead) / (2 * h)
        narrow, wide = (ahead - behind) / (2 * h), (far_ahead - far_behind) / (4 * h)
        value = (4 * narrow - wide) / 3  # Richardson: the h^2 terms of the two cancel
        roughness, rounding = abs(right - left) + abs(narrow - wide), noise / h
        if roughness <= within * abs(value) + rounding + ABSOLUTE:
            interpolated = float(_AT_ODD @ (far_behind, behind, ahead, far_ahead))
            roughness += abs(f(_ODD * h) - interpolated) / h

        smooth = roughness <= within * abs(value) + rounding + ABSOLUTE
        too_short = rounding > 1e-3 * abs(value) + noise / STEP  # then anything would seem smooth
        if smooth and not too_short and np.isfinite(value):
            return Slope(value, 4 * roughness + rounding)
    return Slope(np.nan, np.nan)
