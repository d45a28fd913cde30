"""One network on several threads: on the parts of a batch, or in prediction on whole batches.

A layer keeps nothing about a call, so threads can share it. Three things in a network do change as
it trains, and each part gets its own: gradients, running statistics, and random numbers. They are
put together in a fixed order, so a seed gives the same model on any number of threads.

    part 1 ─ forward ─┐                           ┌─ backward ─┐
                      scores ─ loss ─ d_scores ───┤            + ─ gradients
    part 2 ─ forward ─┘                           └─ backward ─┘

The loss sees the whole batch. Batch norm sees one part at a time.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.random import Generator

from scratchqa.backend import array_module
from scratchqa.layer import Backward, Layer, forward_only
from scratchqa.parameter import COPIES, Parameter
from scratchqa.utils.nests import mapped
from scratchqa.utils.threads import all_cores, in_threads

_PART: ContextVar[int] = ContextVar("part")


def predicted(score: Callable[[Any], Any], batches: Sequence[Any]) -> list[Any]:
    """What is computed of each batch. Nothing is kept for a backward pass.

    A lone batch would leave the other cores idle, so BLAS is left to share out its products.
    """
    with all_cores() if len(batches) > 1 else nullcontext(), forward_only():
        return in_threads(score, batches)


def in_parts(network: Layer, parts: Sequence[Any]) -> tuple[Any, Backward]:
    """`network(batch)`, for a batch that comes in parts. Their outputs are laid end to end."""
    if len(parts) == 1:
        return network(parts[0])
    with _separate_streams(network, len(parts)):
        outputs, backs = zip(*_side_by_side([network] * len(parts), parts))
    ends = list(accumulate(len(y[0] if isinstance(y, tuple) else y) for y in outputs))

    def backward(d_output: Any) -> None:
        rows = map(slice, [0, *ends], ends)
        _side_by_side(backs, [mapped(lambda d: d[own], d_output) for own in rows])  # noqa: B023

    return _joined(outputs), backward


def _side_by_side(passes: Sequence[Callable[[Any], Any]], inputs: Sequence[Any]) -> list[Any]:
    """Run a pass for each part, and then merge what the parts did to the parameters."""
    copies: list[dict[Parameter, Parameter]] = [{} for _ in passes]

    def run(part: int) -> Any:
        _PART.set(part)
        COPIES.set(copies[part])
        return passes[part](inputs[part])

    def merge(parameter: Parameter) -> None:
        parameter.merge([own[parameter] for own in copies if parameter in own])

    results = in_threads(run, range(len(passes)))
    in_threads(merge, {parameter for own in copies for parameter in own})
    return results


def _joined(outputs: Sequence[Any]) -> Any:
    if isinstance(outputs[0], tuple):
        return tuple(map(_joined, zip(*outputs)))
    return array_module(outputs[0]).concatenate(outputs)


class _Streams:
    """Stands in for a layer's generator, so that each part draws from a stream of its own."""

    def __init__(self, rng: Generator, parts: int) -> None:
        self.streams = [np.random.default_rng(seed) for seed in rng.integers(1 << 63, size=parts)]

    def __getattr__(self, name: str) -> Any:
        return getattr(self.streams[_PART.get()], name)


@contextmanager
def _separate_streams(network: Layer, parts: int) -> Iterator[None]:
    held = generators(network)
    streams = {rng: _Streams(rng, parts) for rng in dict.fromkeys(rng for *_, rng in held)}
    try:
        for layer, name, rng in held:
            setattr(layer, name, streams[rng])
        yield
    finally:
        for layer, name, rng in held:
            setattr(layer, name, rng)


def generators(network: Layer) -> list[tuple[Layer, str, Generator]]:
    """Each generator that a layer holds, as dropout does, with that layer and the attribute."""
    layers = [network, *network.sublayers().values()]
    attributes = ((layer, *attribute) for layer in layers for attribute in vars(layer).items())
    return [found for found in attributes if isinstance(found[2], Generator)]
