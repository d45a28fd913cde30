"""Each model's layers, with the shape of what each gives."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from matplotlib.patches import FancyArrowPatch, FancyBboxPatch

from scratchqa.errors import unknown_name
from scratchqa.layers import MultiPerspective
from scratchqa.models import MODELS
from scratchqa.plots.picture import Picture

_WIDTH, _HEIGHT = 0.88, 0.62  # of a box, in columns and rows


class Box(NamedTuple):
    row: int
    column: float
    title: str
    shape: str
    reads: str = ""  # the keys of the boxes that feed it, one letter each


def diagram(model: str, settings: Mapping[str, Any] | None = None) -> Picture:
    """The named model, at the sizes that these settings give. d is the width of a word vector."""
    if model not in MODELS:
        raise unknown_name("model", model, MODELS)
    boxes = _LAYOUTS[model](MODELS[model].settings_from(settings or {}))
    rows = 1 + max(box.row for box in boxes.values())
    columns = 1 + max(box.column for box in boxes.values())
    picture = Picture(2.7 * columns, 0.78 * rows)
    axes = picture.subplots()
    axes.set(xlim=(-0.5, columns - 0.5), ylim=(rows - 0.5, -0.5))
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
            arrow = FancyArrowPatch(
                start, end, arrowstyle="-|>", mutation_scale=10, color="#555555"
            )
            axes.add_patch(arrow)
    return picture.finished()


def _ap_mpcnn(s: Any) -> dict[str, Box]:
    pooled, compared = f"({s.windows}, {s.filters})", MultiPerspective.width(s.windows, s.filters)
    return {
        "q": Box(0, 0, "question's word vectors", "(m, d)"),
        "a": Box(0, 1, "answer's word vectors", "(n, d)"),
        "t": Box(1, 0.5, "CosineAttention", "(m, 2d) and (n, 2d)", "qa"),
        "c": Box(2, 0, "ZeroPad, HolisticConv", f"{s.windows} of (m, {s.filters})", "t"),
        "d": Box(2, 1, "the same weights", f"{s.windows} of (n, {s.filters})", "t"),
        "p": Box(3, 0, "MaxPool", pooled, "c"),
        "r": Box(3, 1, "MaxPool", pooled, "d"),
        "m": Box(4, 0.5, "MultiPerspective", f"({compared},)", "pr"),
        "f": Box(4, 1.5, "overlap features and cues", "a few numbers"),
        "h": Box(5, 1, "Linear, Tanh", f"({s.hidden},)", "mf"),
        "s": Box(6, 1, "Linear", "one score", "h"),
    }


def _dual_entailment(s: Any) -> dict[str, Box]:
    m, n = f"(m, {s.width})", f"(n, {s.width})"
    return {
        "a": Box(0, 0, "question a", "m words"),
        "b": Box(0, 1, "question b", "n words"),
        "c": Box(1, 0, "HybridEmbedding", m, "a"),
        "d": Box(1, 1, "the same weights", n, "b"),
        "e": Box(2, 0, "two BiLSTMs", m, "c"),
        "f": Box(2, 1, "the same weights", n, "d"),
        "g": Box(3, 0, "SoftAlignment to b, Merge", m, "ef"),
        "h": Box(3, 1, "SoftAlignment to a, Merge", n, "ef"),
        "i": Box(4, 0, "LSTM, LastStep", f"({s.width},)", "g"),
        "j": Box(4, 1, "the same weights", f"({s.width},)", "h"),
        "k": Box(5, 0, "Linear, BatchNorm, Maxout", "does b cover a?", "i"),
        "l": Box(5, 1, "the same weights", "does a cover b?", "j"),
        "p": Box(6, 0.5, "sum, sigmoid", "one probability", "kl"),
    }


def _xnet(s: Any) -> dict[str, Box]:
    encoded = s.windows * s.filters
    return {
        "s": Box(0, 0, "the document", "n sentences"),
        "t": Box(0, 1, "title and captions", "k texts"),
        "c": Box(1, 0, "convolutions, MaxPool", f"(n, {encoded})", "s"),
        "d": Box(1, 1, "the same weights", f"(k, {encoded})", "t"),
        "v": Box(1, 2, "numeric vectors", "j of them"),
        "l": Box(2, 0, "LSTM back, then LSTM on", f"h: (n, {s.width})", "c"),
        "e": Box(2, 1.5, "a Linear for each kind", f"e: (k + j, {s.width})", "dv"),
        "a": Box(3, 1, "ExternalAttention", f"h': (n, {s.width})", "le"),
        "m": Box(4, 0, "Compare", f"(n, {4 * s.width})", "la"),
        "f": Box(4, 1, "overlap features", "(n, a few)"),
        "p": Box(5, 0.5, "Linear, Tanh, Linear", "n scores", "mf"),
    }


def _mt_hcnn(s: Any) -> dict[str, Box]:
    t = s.turns
    return {
        "w": Box(0, 0.5, f"{t} turns and a reply", f"{t + 1} of (words, d)"),
        "c": Box(1, 0, "HolisticConv, MaxPool", f"({t + 1}, {s.filters})", "w"),
        "i": Box(1, 1, "Interaction", f"({t}, 32, 32)", "w"),
        "b": Box(2, 0, "Compare each with the reply", f"({t}, {4 * s.filters})", "c"),
        "p": Box(2, 1, "Conv2D, MaxPool2D, twice", f"({t}, {8 * s.pyramid_filters})", "i"),
        "f": Box(2, 2, "overlap features", f"({t}, a few)"),
        "t": Box(3, 1, "convolution over turns", f"({s.turn_filters},)", "bpf"),
        "o": Box(4, 1, "Linear, ReLU", f"shared features: ({s.hidden},)", "t"),
        "r": Box(4, 2, "in transfer, a private twin", f"private features: ({s.hidden},)"),
        "s": Box(5, 1.5, "the domain's Linear", "one score", "or"),
    }


_LAYOUTS: dict[str, Callable[[Any], dict[str, Box]]] = {
    "ap-mpcnn": _ap_mpcnn,
    "dual-entailment": _dual_entailment,
    "xnet": _xnet,
    "mt-hcnn": _mt_hcnn,
}
