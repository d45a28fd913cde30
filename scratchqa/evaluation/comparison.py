"""Is one model better than another, or was it luckier?"""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeAlias

from scratchqa.data import ExampleSet
from scratchqa.evaluation import bootstrap
from scratchqa.evaluation.evaluation_set import EvaluationSet
from scratchqa.evaluation.report import html_table
from scratchqa.models import Model
from scratchqa.models.trained import Trained
from scratchqa.pretrained.checkpoint import is_checkpoint
from scratchqa.storage.loading import load
from scratchqa.storage.saved_model import MANIFEST
from scratchqa.tasks.generation import LOWER_IS_BETTER
from scratchqa.tasks.task import Measure
from scratchqa.utils.errors import InputError

Runs: TypeAlias = Trained | str | Path | Iterable[Trained | str | Path]
"""One side of a comparison: the same model, trained with one seed or with several."""


@dataclass(frozen=True)
class Comparison:
    """`a["MAP"]` and `b["MAP"]` are means over each side's seeds, and `lead["MAP"]` is a less b.

    `intervals["MAP"]` holds the lead for 95% of examples and seeds drawn again from these.
    """

    data: str
    examples: int
    seeds: tuple[int, int]
    a: dict[str, float]
    b: dict[str, float]
    lead: dict[str, float]
    intervals: dict[str, tuple[float, float]]

    def __str__(self) -> str:
        lines = ["{:10}{:>7}{:>7}{:>8}  {}  {}".format(*row).rstrip() for row in self._rows()]
        if min(self.seeds) < 3:
            lines.append("With under three seeds a side, the interval misses much of their luck.")
        return "\n".join([self._title, *lines])

    def _repr_html_(self) -> str:
        distinct = {tuple(row[1:]): row for row in self._rows()[::-1]}  # the first name of each
        return html_table(self._title, [row for row in self._rows() if row in distinct.values()])

    @property
    def _title(self) -> str:
        seeds = "seeds: {} of A, {} of B".format(*self.seeds)
        return f"{self.data}: {self.examples:,} examples; {seeds}"

    def _rows(self) -> list[list[str]]:
        rows = [["", "A", "B", "A - B", "95% interval", ""]]
        for metric, (low, high) in self.intervals.items():
            better = "A" if (low > 0) != (metric in LOWER_IS_BETTER) else "B"
            verdict = "could be luck" if low <= 0 <= high else f"{better} is better"
            figures = f"{self.a[metric]:.3f}", f"{self.b[metric]:.3f}", f"{self.lead[metric]:+.3f}"
            rows.append([metric, *figures, f"{low:+.3f} to {high:+.3f}", verdict])
        return rows


def compare(
    a: Runs,
    b: Runs,
    data: str | Path | ExampleSet[Any],
    split: str | None = None,
    *,
    sentences: int = 1,
) -> Comparison:
    """Judge the lead of `a` over `b`, by a paired bootstrap over examples and training seeds.

    Each side is a model, a saved one, a folder of saved ones, or a list of those.
    """
    return compared(a, b, partial(EvaluationSet, data, split, sentences), load)


def compared(
    a: Runs,
    b: Runs,
    test_for: Callable[[tuple[str, ...], type[Model]], EvaluationSet],
    load: Callable[[str], Trained],
) -> Comparison:
    """`compare`, given the ways to read the data for a model, and to load a model.

    One model is in memory at a time.
    """
    once: Any = cache(test_for)
    tests: list[EvaluationSet] = []

    def measures(side: list[Trained | str]) -> Iterator[Measure]:
        kinds = []
        for run in side:
            trained = load(run) if isinstance(run, str) else run
            kinds.append((trained.model.name, asdict(trained.model.settings)))
            if kinds[-1] != kinds[0]:
                raise InputError(
                    f"{run if isinstance(run, str) else 'A run'} has another model or other "
                    "settings than the rest of its side. Those may differ in their seed alone."
                )
            tests.append(test := once(trained.classes, type(trained.model)))
            if test.task.name != tests[0].task.name:
                raise InputError(
                    f"On this data one side does {tests[0].task.name}, and the other "
                    f"{test.task.name}. Compare models of one task, with the same classes."
                )
            yield test.measure(test.predictions(trained), trained.threshold)

    sides = [_seeds(a), _seeds(b)]  # a wrong name should fail now, not after the other's scoring
    of_a, of_b = (list(measures(side)) for side in sides)
    test = tests[0]
    first, second = (bootstrap.mean_over(side, test.everything) for side in (of_a, of_b))
    return Comparison(
        test.name,
        len(test.everything),
        (len(of_a), len(of_b)),
        first,
        second,
        {metric: first[metric] - second[metric] for metric in first},
        bootstrap.paired_intervals(of_a, of_b, len(test.everything)),
    )


def _seeds(runs: Runs) -> list[Trained | str]:
    if isinstance(runs, Trained):
        return [runs]
    found: list[Trained | str]
    if isinstance(runs, str | os.PathLike):
        manifests = [*Path(runs).glob(MANIFEST)] or sorted(Path(runs).glob(f"*/{MANIFEST}"))
        found = [str(runs)] if is_checkpoint(runs) else [str(file.parent) for file in manifests]
    else:
        found = [run for some in runs for run in _seeds(some)]
    if not found:
        raise InputError(
            f"{runs} holds no saved model. Name a folder that was given to 'scratchqa train "
            "--out', or one that holds such a folder for each seed."
        )
    return found
