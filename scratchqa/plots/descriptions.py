"""A picture in words, for a reader who cannot see it. They are read from what was drawn."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.container import BarContainer
from matplotlib.figure import Figure


def described(figure: Figure, summary: str) -> str:
    """The summary and the title, and then the lines, heat map and bars of each panel.

    A figure with no summary and none of those is described by the words that are written in it.
    """
    parts = [summary, figure.get_suptitle(), *map(_panel, figure.axes)]
    if not any(parts):
        parts = [", ".join(text.get_text() for axes in figure.axes for text in axes.texts)]
    return " ".join(" ".join(part.split()).removesuffix(".") + "." for part in parts if part)


def _panel(axes: Axes) -> str:
    contents = ". ".join(filter(None, [_lines(axes), _heat_map(axes), _bars(axes)]))
    return f"“{axes.get_title()}”: {contents}" if contents and axes.get_title() else contents


def _lines(axes: Axes) -> str:
    """matplotlib gives a line without a name a label that starts with _child."""
    named = [line for line in axes.lines if not str(line.get_label()).startswith("_child")]
    courses = [f"“{line.get_label()}” {_course(line.get_xydata())}" for line in named]
    if not courses:
        return ""
    y, x = axes.get_ylabel() or "values", axes.get_xlabel() or "x"
    return f"A plot of {y} against {x}: {'; '.join(courses)}"


def _course(points: Any) -> str:
    """From left to right, by way of a lowest and a highest point that are not at its ends."""
    points = points[np.isfinite(points).all(axis=1)]
    if not len(points):
        return "has no finite value"
    y = points[points[:, 0].argsort(kind="stable"), 1]
    turns = [n for n in sorted({y.argmin(), y.argmax()}) if y[n] not in (y[0], y[-1])]
    if y.min() == y.max():
        return f"stays at {y[0]:.3g}"
    return f"goes from {y[0]:.3g} to " + ", then to ".join(f"{y[n]:.3g}" for n in [*turns, -1])


def _heat_map(axes: Axes) -> str:
    if len(axes.images) != 1 or axes.texts:  # the summary speaks for a grid of maps or of numbers
        return ""
    matrix: Any = axes.images[0].get_array()
    if matrix.ndim != 2 or not matrix.count():
        return ""
    text = "A heat map of {} by {}".format(*matrix.shape)
    text += f", from {matrix.min():.2g} to {matrix.max():.2g}"
    row, column = np.unravel_index(matrix.argmax(), matrix.shape)
    if all(names := (_name(axes.yaxis, row), _name(axes.xaxis, column))):
        text += ", largest in row “{}” and column “{}”".format(*names)
    return text


def _bars(axes: Axes) -> str:
    sentences = []
    for bars in axes.containers:
        if isinstance(bars, BarContainer) and len(bars):
            lengths, upright = np.asarray(bars.datavalues), bars.orientation == "vertical"
            along, across = (axes.yaxis, axes.xaxis) if upright else (axes.xaxis, axes.yaxis)
            longest = np.abs(lengths).argmax()
            text = f"Bars of {along.get_label_text() or 'values'}"
            if not str(bars.get_label()).startswith("_container"):
                text += f" ({bars.get_label()})"
            text += f", the longest {lengths[longest]:.3g}"
            if name := _name(across, bars[longest].get_center()[0 if upright else 1]):
                text += f", for “{name}”"
            sentences.append(text)
    return ". ".join(sentences)


def _name(axis: Axis, place: Any) -> str:
    """The label of the tick at that place, even if only a panel that shares the axis shows it."""
    ticks = list(axis.get_ticklocs())
    labels = dict(zip(ticks, axis.get_major_formatter().format_ticks(ticks)))
    return labels.get(round(place), "")
