"""The lessons' own pictures."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from scratchqa.backend import Array
from scratchqa.plots.charts import bars as bars
from scratchqa.plots.charts import grid as grid
from scratchqa.plots.learning import draw_lines
from scratchqa.plots.picture import BLUE, ORANGE, UNSIGNED, Picture, heat_map
from scratchqa.plots.system_map import system_map as system_map

_BROWN = "#B25A00"  # an orange that is dark enough for text
_INCHES = np.array([1.9, 1.15])  # of a graph's column and row
_BOX = {"boxstyle": "round,pad=0.45", "facecolor": "#DCEBF5", "edgecolor": "#555555"}


def graph(
    nodes: Mapping[str, tuple[float, float]], edges: Sequence[tuple[str, str, str, str]]
) -> Picture:
    """Boxes at (column, row). An edge is (from, to, its value, the gradient that comes back)."""
    (right, bottom) = np.max(list(nodes.values()), axis=0)
    width, height = np.array([right + 0.6, bottom + 1]) * _INCHES
    steps = [f"From {a} to {b} goes {value}, and back comes {back}." for a, b, value, back in edges]
    picture = Picture(width, height, " ".join(["A graph of a computation.", *steps]))
    axes = picture.subplots()
    axes.set(xlim=(-0.3, right + 0.3), ylim=(bottom + 0.5, -0.5))
    axes.axis("off")
    boxes = _boxes(axes, nodes)
    for start, end, value, gradient in edges:
        for tail, head, text, colour in (start, end, value, BLUE), (end, start, gradient, _BROWN):
            _arrow(axes, boxes[tail], boxes[head], color=colour, connectionstyle="arc3,rad=-0.2")
            a, b = np.array([nodes[tail], nodes[head]]) * _INCHES
            x, y = ((a + b) / 2 + 0.1 * (b - a)[::-1] * (1, -1)) / _INCHES  # the top of the arc
            blank = {"facecolor": "white", "edgecolor": "none", "pad": 1}
            axes.text(x, y, text, ha="center", va="center", color=colour, bbox=blank, zorder=5)
    return picture.finished()


def lstm_cell() -> Picture:
    """One step. The cell state runs along the top, through one product and one sum."""
    nodes = {"c before": (0, 0), "×": (1, 0), "+": (2.2, 0), "c": (5.2, 0)}
    nodes |= {"× ": (2.2, 1), "tanh": (4.2, 1), " ×": (4.2, 2), "h": (5.2, 2)}
    gates = {"forget\ngate f": 1, "input\ngate i": 1.8, "candidate\ng": 2.6, "output\ngate o": 3.4}
    nodes |= {name: (column, 2) for name, column in gates.items()}
    sums = "z = x W + h U + b, from the word x and the h before"
    summary = (
        f"One step of an LSTM. The sums {sums}, give three gates and a candidate. The cell state c "
        "is multiplied by the forget gate, and the input gate times the candidate is added to it. "
        "The new h is the output gate times tanh of the new c."
    )
    picture = Picture(8, 3.8, summary)
    axes = picture.subplots()
    axes.set(xlim=(-0.5, 5.5), ylim=(3.5, -0.4))
    axes.axis("off")
    boxes = _boxes(axes, nodes | {sums: (2.2, 3.1)})
    f, i, g, o = gates
    for tail, head in ("c before", "×"), ("×", "+"), ("+", "c"):
        _arrow(axes, boxes[tail], boxes[head], color=ORANGE, linewidth=2.5)
    wires = [(f, "×"), (i, "× "), (g, "× "), ("× ", "+"), ("c", "tanh"), ("tanh", " ×")]
    for tail, head in [*wires, (o, " ×"), (" ×", "h"), *((sums, gate) for gate in gates)]:
        _arrow(axes, boxes[tail], boxes[head], color="#555555")
    return picture.finished()


def sliding(x: Array, weights: Array) -> Picture:
    """A filter at each of its places on a row of numbers or a grid of them, with its sum there."""
    x, weights = np.atleast_2d(x), np.atleast_2d(weights)
    places = list(np.ndindex(*(np.subtract(x.shape, weights.shape) + 1)))
    picture = Picture(2.1 * len(places), 0.7 + 0.55 * len(x))
    (panels,) = picture.subplots(1, len(places), squeeze=False)
    for axes, (top, left) in zip(panels, places):
        window = np.zeros(x.shape, bool)
        window[top : top + weights.shape[0], left : left + weights.shape[1]] = True
        axes.imshow(window, cmap=UNSIGNED, vmin=0, vmax=4)
        for (row, column), value in np.ndenumerate(x):
            axes.text(column, row, f"{value:g}", ha="center", va="center", size=12)
        corner, (height, width) = (left - 0.5, top - 0.5), weights.shape
        axes.add_patch(Rectangle(corner, width, height, fill=False, color=BLUE, lw=2.5))
        axes.set(xticks=[], yticks=[], xlabel=f"gives {x[window] @ weights.ravel():g}")
    sums = ", then ".join(axes.get_xlabel() for axes in panels)
    picture.summary = f"The filter {_written(weights)} slides over {_written(x)}. It {sums}."
    return picture.finished()


def matrices(named: Mapping[str, Array], words: Sequence[str] = ()) -> Picture:
    """Some matrices side by side, each from zero up to its own largest entry."""
    picture = Picture(3.6 * len(named), 3.2)
    (panels,) = picture.subplots(1, len(named), squeeze=False)
    for axes, (title, matrix) in zip(panels, named.items()):
        picture.colorbar(heat_map(axes, matrix, words, words, cmap=UNSIGNED, vmin=0), shrink=0.8)
        axes.set_title(title, size=10)
    return picture.finished()


def by_layer(runs: Mapping[str, Mapping[str, Array]]) -> Picture:
    """For each thing that was measured in each layer of some runs, a panel with a line a run."""
    measures = list(next(iter(runs.values())))
    picture = Picture(3.2 * len(measures), 3.3, "What was measured in each layer of each run.")
    for axes, measure in zip(picture.subplots(1, len(measures)), measures):
        lines = {k: (1 + np.arange(len(run[measure])), run[measure]) for k, run in runs.items()}
        draw_lines(axes, lines, "layer", "", legend=measure == measures[0])
        axes.set(title=measure, yscale="log")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.yaxis.set_major_formatter("{x:.0e}")
        axes.minorticks_off()
    return picture.finished()


def _written(grid: Array) -> str:
    return " above ".join("(" + ", ".join(f"{value:g}" for value in row) + ")" for row in grid)


def _boxes(axes: Axes, nodes: Mapping[str, tuple[float, float]]) -> dict[str, Any]:
    style: Any = {"ha": "center", "va": "center", "size": 10, "bbox": _BOX}
    return {name: axes.text(x, y, name.strip(), **style) for name, (x, y) in nodes.items()}


def _arrow(axes: Axes, tail: Any, head: Any, **style: Any) -> None:
    ends = {"patchA": tail.get_bbox_patch(), "patchB": head.get_bbox_patch()}
    arrow = {"arrowstyle": "-|>", **ends, **style}
    axes.annotate("", head.get_position(), tail.get_position(), arrowprops=arrow, zorder=4)
