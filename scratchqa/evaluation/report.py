"""A model beside its baselines, on the metrics that fit the data."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

from scratchqa.data import ExampleSet
from scratchqa.evaluation import bootstrap
from scratchqa.evaluation.evaluation_set import EvaluationSet
from scratchqa.models.trained import Trained
from scratchqa.storage.loading import load


@dataclass(frozen=True)
class Evaluation:
    """`metrics["model"]["MAP"]`, and likewise for each baseline.

    `intervals["MAP"]` holds the model's figure for 95% of data sets drawn again from this one.
    It shows the luck of the test set, and not that of the training seed.
    """

    data: str
    task: str
    examples: int
    metrics: dict[str, dict[str, float]]
    intervals: dict[str, tuple[float, float]]

    def __str__(self) -> str:
        lines = [f"{row[0]:16}" + "".join(f"{x:>13}" for x in row[1:]) for row in self._rows()]
        return "\n".join([self._title, *lines])

    def _repr_html_(self) -> str:
        """A notebook's table leaves out a metric that repeats another, or is 1 for every scorer."""
        columns: dict[tuple[str, ...], tuple[str, ...]] = {}
        for column in zip(*self._rows()):
            if set(column[1:]) - {"1.000", "1.000-1.000"} or len(columns) < 2:
                columns.setdefault(column[1:], column)
        return html_table(self._title, list(zip(*columns.values())))

    @property
    def _title(self) -> str:
        return f"{self.data}: {self.examples:,} examples, {self.task}"

    def _rows(self) -> list[list[str]]:
        rows = [["", *self.intervals]]
        for name, figures in self.metrics.items():
            rows.append([name, *(f"{figure:.3f}" for figure in figures.values())])
        spans = [f"{low:.3f}-{high:.3f}" for low, high in self.intervals.values()]
        rows.insert(2, ["  95% interval", *spans])
        return rows


def html_table(caption: str, rows: Sequence[Sequence[str]]) -> str:
    """The first row is the header."""
    header, *body = ([escape(cell) for cell in row] for row in rows)
    lines = [f"<thead><tr><th>{'</th><th>'.join(header)}</th></tr></thead>"]
    lines += [f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in body]
    return f"<table><caption>{escape(caption)}</caption>{''.join(lines)}</table>"


def evaluate(
    trained: Trained | str | Path,
    data: str | Path | ExampleSet[Any],
    split: str | None = None,
    *,
    sentences: int = 1,
) -> Evaluation:
    """Judge a model, or a saved one, on one split of a named set, a file or a Dataset.

    Without a `split`, that is "test", or all of data that has no splits.
    Where there are references, the top `sentences` of each document are its summary.
    """
    trained = load(trained) if isinstance(trained, str | Path) else trained
    test = EvaluationSet(data, split, sentences, trained.classes, type(trained.model))
    measures = {
        "model": test.measure(test.predictions(trained), trained.threshold),
        **test.baselines(),
    }
    return Evaluation(
        test.name,
        test.task.name,
        len(test.everything),
        {name: measure(test.everything) for name, measure in measures.items()},
        bootstrap.intervals(measures["model"], len(test.everything)),
    )
