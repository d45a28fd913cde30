"""Each model's layers, with the shape of what each gives."""

from collections.abc import Mapping
from typing import Any

from matplotlib.patches import FancyArrowPatch, FancyBboxPatch

from scratchqa.plots.layouts import boxes_of
from scratchqa.plots.picture import Picture

_WIDTH, _HEIGHT = 0.88, 0.62  # of a box, in columns and rows


def diagram(model: Any, settings: Mapping[str, Any] | None = None) -> Picture:
    """A model's layers and shapes. d is the width of a word vector.

    The model is one of ours by name, at the sizes that the settings give; or yours, as a class, a
    .py file or a layer that is already built; or either, once it is trained. Yours is run on one
    pair of sentences, with word vectors of the width that the setting `width` gives, or 384.
    """
    boxes = boxes_of(model, settings or {})
    rows = 1 + max(box.row for box in boxes.values())
    columns = 1 + max(box.column for box in boxes.values())
    steps = "; ".join(f"{box.title}: {box.shape}" for box in boxes.values())
    summary = f"A model's layers from its inputs to its scores, each with what it gives. {steps}."
    picture = Picture(2.7 * columns, 0.78 * rows, summary)
    axes = picture.subplots()
    axes.set(xlim=(-0.5, columns - 0.45), ylim=(rows - 0.5, -0.5))
    axes.axis("off")
    for row, column, title, shape, reads in boxes.values():
        corner, fill = (column - _WIDTH / 2, row - _HEIGHT / 2), "#DCEBF5" if reads else "#FBEBCB"
        style = {"facecolor": fill, "edgecolor": "#555555", "mutation_aspect": 3.4}
        axes.add_patch(FancyBboxPatch(corner, _WIDTH, _HEIGHT, "round,pad=0.01", **style))  # type: ignore[arg-type]
        axes.text(column, row - 0.02, title, ha="center", va="bottom", size=9.5)
        axes.text(column, row + 0.05, shape, ha="center", va="top", size=8.5, color="#444444")
        for source in map(boxes.__getitem__, reads):
            lean = max(-0.3, min(0.3, column - source.column))
            start = source.column + lean, source.row + _HEIGHT / 2
            end = column - lean, row - _HEIGHT / 2
            line: dict[str, Any] = {"arrowstyle": "-|>", "mutation_scale": 10, "color": "#555555"}
            if source.column == column and row - source.row > 1:  # go round the boxes between
                start, end = ((column + _WIDTH / 2 + 0.01, y) for y in (source.row, row))
                line["connectionstyle"] = f"arc3,rad={-0.5 / (row - source.row)}"
            axes.add_patch(FancyArrowPatch(start, end, zorder=0, **line))
    return picture.finished()
