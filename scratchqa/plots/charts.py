"""Small charts that show each of their numbers."""

from collections.abc import Mapping, Sequence

import numpy as np

from scratchqa.backend import Array
from scratchqa.plots.picture import BLUE, NARROW, UNSIGNED, Picture, brief, plain


def grid(matrix: Array, rows: Sequence[str], columns: Sequence[str], title: str) -> Picture:
    """A matrix with labelled rows and columns. An entry that is NaN is left blank."""
    rows, columns = ([brief(label, 28) for label in labels] for labels in (rows, columns))
    slant = 0.055 * max(map(len, columns))  # the inches that the columns' labels need
    peaks = [
        f"{row}: {np.nanmax(values):.2f}, at {columns[np.nanargmax(values)]}"
        for row, values in zip(rows, matrix)
    ]
    summary = f"A grid of numbers. The largest in each row: {'; '.join(peaks)}"
    picture = Picture(NARROW, 0.7 + 0.4 * len(rows) + slant, summary)
    axes = picture.subplots()
    dark = np.nanmin(matrix) + 0.6 * (np.nanmax(matrix) - np.nanmin(matrix))
    axes.imshow(matrix, aspect="auto", cmap=UNSIGNED)
    axes.set_yticks(range(len(rows)), rows)
    axes.set_xticks(range(len(columns)), columns, rotation=45, ha="right", rotation_mode="anchor")
    axes.tick_params(length=0, labelsize=9)
    for row, column in np.argwhere(~np.isnan(matrix)).tolist():
        value = float(matrix[row, column])
        colour = "white" if value > dark else "black"
        axes.text(column, row, f"{value:.2f}", ha="center", va="center", color=colour, size=9)
    picture.suptitle(title, size=10)
    return picture.finished()


def bars(values: Mapping[str, float], label: str) -> Picture:
    """A bar for each named value."""
    picture = Picture(NARROW, 0.9 + 0.4 * len(values))
    axes = picture.subplots()
    drawn = axes.barh(list(values), list(values.values()), color=BLUE)
    axes.bar_label(drawn, fmt="{:.2f}", padding=3)
    axes.invert_yaxis()
    axes.margins(x=0.12)
    plain(axes, xlabel=label)
    return picture.finished()
