"""How much of a figure is luck? Draw the examples again, with replacement, and see it move."""

from collections.abc import Callable, Mapping, Sequence
from statistics import fmean
from typing import TypeAlias

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Indices
from scratchqa.tasks.task import Measure

Intervals: TypeAlias = dict[str, tuple[float, float]]

DRAWS = 1000


def intervals(measure: Measure, examples: int) -> Intervals:
    """For each metric, the range that holds its figure in 95% of the draws."""
    return _percentiles(lambda rng: measure(rng.integers(examples, size=examples)))


def paired_intervals(a: Sequence[Measure], b: Sequence[Measure], examples: int) -> Intervals:
    """The same for a's lead over b, where each has a measure for each training seed.

    Both sides get the same draw of examples, so that an example that is hard for both cancels.
    Each side's seeds are drawn again too, apart from the other's.
    """

    def lead(rng: Generator) -> dict[str, float]:
        chosen = rng.integers(examples, size=examples)
        first, second = (
            mean_over([side[seed] for seed in rng.integers(len(side), size=len(side))], chosen)
            for side in (a, b)
        )
        return {metric: first[metric] - second[metric] for metric in first}

    return _percentiles(lead)


def mean_over(seeds: Sequence[Measure], chosen: Indices) -> dict[str, float]:
    """Each metric on the chosen examples, as a mean over seeds."""
    figures = [measure(chosen) for measure in seeds]
    return {metric: fmean(own[metric] for own in figures) for metric in figures[0]}


def _percentiles(draw: Callable[[Generator], Mapping[str, float]]) -> Intervals:
    rng = np.random.default_rng(0)
    draws = [draw(rng) for _ in range(DRAWS)]
    lows, highs = np.percentile([list(own.values()) for own in draws], [2.5, 97.5], axis=0)
    return dict(zip(draws[0], zip(lows.tolist(), highs.tolist())))
