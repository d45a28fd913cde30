"""Where each box of a model's diagram goes: laid out by hand for ours, and traced for a user's."""

from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np

from scratchqa.layer import Layer
from scratchqa.layers import MultiPerspective
from scratchqa.models.custom.model import CustomModel
from scratchqa.models.registry import model_kind
from scratchqa.models.trained import Trained
from scratchqa.plots.tracing import trace
from scratchqa.ragged import Ragged
from scratchqa.utils.errors import InputError
from scratchqa.utils.nests import arrays

_WIDTH = 384  # of the default word vectors
_SIZES = {101: "m", 103: "n"}  # the words of the traced sentences: sizes that a model seldom has


class Box(NamedTuple):
    row: int
    column: float
    title: str
    shape: str
    reads: Sequence[Any] = ""  # the keys of the boxes that feed it


def boxes_of(model: Any, settings: Mapping[str, Any]) -> Mapping[Any, Box]:
    if isinstance(model, Trained):
        if isinstance(inner := model.model, CustomModel):
            return _traced(inner.network.scorer, inner.spec.vectors.width)
        boxes = _LAYOUTS[inner.name](inner.settings)
        if (classes := inner.spec.task.outputs) > 1:
            last = list(boxes)[-1]
            title = boxes[last].title.replace("sigmoid", "softmax")
            boxes[last] = boxes[last]._replace(title=title, shape=f"{classes} classes")
        return boxes
    if isinstance(model, Layer):
        CustomModel.of(type(model))  # which says what a model is, if this is none
        try:
            return _traced(model, int(settings.get("width", _WIDTH)))
        except ValueError as error:
            raise InputError(
                f"It does not run on these word vectors ({error}). Give the width that it was "
                "built with, as in diagram(model, {'width': 50}), or give its class."
            ) from error
    kind = model_kind(model)
    if issubclass(kind, CustomModel):
        own = dict(settings)
        width, classes = int(own.pop("width", _WIDTH)), int(own.pop("classes", 1))
        scorer = kind.scorer(kind.settings_from(own), width, classes, np.random.default_rng(0))
        return _traced(scorer, width)
    return _LAYOUTS[kind.name](kind.settings_from(settings))


def _traced(model: Layer, width: int) -> dict[int, Box]:
    """A box goes below all that it reads, and as nearly under them as there is room."""
    rng = np.random.default_rng(0)
    sentences = (Ragged(rng.standard_normal((n, width), np.float32), [n]) for n in _SIZES)
    inputs = dict(zip(("context", "candidate"), sentences))
    boxes: dict[int, Box] = {}
    for number, (title, output, reads) in enumerate(
        trace(deepcopy(model).to("cpu").eval(), inputs)
    ):
        row = 1 + max((boxes[n].row for n in reads), default=-1)
        column = round(2 * np.mean([boxes[n].column for n in reads] or 0)) / 2
        while any(box.row == row and abs(box.column - column) < 1 for box in boxes.values()):
            column += 0.5
        shapes = (", ".join(_SIZES.get(n, str(n)) for n in x.shape) for _, x in arrays(output))
        boxes[number] = Box(row, column, title, " and ".join(f"({s})" for s in shapes), reads)
    return boxes


def _ap_mpcnn(s: Any) -> dict[str, Box]:
    pooled, compared = f"({s.windows}, {s.filters})", MultiPerspective.width(s.windows, s.filters)
    attention, copies = "CosineAttention", 2
    if s.max_attention:
        attention, copies = "CosineAttention, MaxAttention", 3
    return {
        "q": Box(0, 0, "question's word vectors", "(m, d)"),
        "a": Box(0, 1, "answer's word vectors", "(n, d)"),
        "t": Box(1, 0.5, attention, f"(m, {copies}d) and (n, {copies}d)", "qa"),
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
        "l": Box(2, 0, "reverse LSTM, then LSTM", f"h: (n, {s.width})", "c"),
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
        "r": Box(4, 2, "in transfer, a private matcher", f"private features: ({s.hidden},)"),
        "s": Box(5, 1.5, "the domain's Linear", "one score", "or"),
    }


def _transformer(s: Any) -> dict[str, Box]:
    rows, activation = f"(n, {s.width})", "Tanh" if s.pooler == "tanh" else "ReLU"
    return {
        "t": Box(0, 0.7, "[CLS] a [SEP] b [SEP]", "n tokens"),
        "e": Box(1, 0.7, "token + position + segment", rows, "t"),
        "n": Box(2, 0.7, "LayerNorm", rows, "e"),
        "a": Box(3, 0, "SelfAttention", f"{s.heads} heads", "n"),
        "h": Box(4, 0.7, "sum, LayerNorm", rows, "na"),
        "f": Box(5, 0, "Linear, GELU, Linear", f"(n, {s.hidden}) inside", "h"),
        "y": Box(6, 0.7, "sum, LayerNorm", rows, "hf"),
        "b": Box(7, 0.7, f"more such blocks: {s.blocks - 1}", rows, "y"),
        "p": Box(8, 0.7, f"row of [CLS], Linear, {activation}", f"({s.width},)", "b"),
        "s": Box(9, 0.7, "Linear", "one score", "p"),
    }


def _retriever(s: Any) -> dict[str, Box]:
    pool = {"mean": "MeanPool", "max": "MaxPool", "cls": "row of [CLS]"}[s.pooling]
    pool += ", Normalize" if s.normalize else ""
    return {
        "q": Box(0, 0, "[CLS] question [SEP]", "m tokens"),
        "p": Box(0, 1, "[CLS] passage [SEP]", "n tokens"),
        "a": Box(1, 0, f"BERT, of {s.blocks} blocks", f"(m, {s.width})", "q"),
        "b": Box(1, 1, "the same BERT", f"(n, {s.width})", "p"),
        "u": Box(2, 0, pool, f"({s.width},)", "a"),
        "v": Box(2, 1, pool, f"({s.width},), made once", "b"),
        "s": Box(
            3, 0.5, "cosine" if s.similarity == "cosine" else "dot product", "one score", "uv"
        ),
    }


def _reader(s: Any) -> dict[str, Box]:
    return {
        "t": Box(0, 0.5, "[CLS] question [SEP] passage", f"a window of n <= {s.window} tokens"),
        "b": Box(1, 0.5, f"BERT, of {s.blocks} blocks", f"(n, {s.width})", "t"),
        "l": Box(2, 0.5, "Linear", "(n, 2): start and end logits", "b"),
        "s": Box(3, 0, "the best start + end", f"a span of up to {s.longest_answer} tokens", "l"),
        "n": Box(3, 1, "start + end at [CLS]", "no answer", "l"),
    }


def _generator(s: Any) -> dict[str, Box]:
    rows = f"(n, {s.width})"
    return {
        "t": Box(0, 0.7, "the text so far", "n tokens"),
        "e": Box(1, 0.7, "Embedding", rows, "t"),
        "a": Box(2, 0, "RMSNorm, attention", f"{s.heads} heads in {s.groups} groups, rotary", "e"),
        "h": Box(3, 0.7, "sum", rows, "ea"),
        "f": Box(4, 0, "RMSNorm, GatedFeedForward", f"(n, {s.hidden}) inside", "h"),
        "y": Box(5, 0.7, "sum", rows, "hf"),
        "b": Box(6, 0.7, f"more such blocks: {s.blocks - 1}", rows, "y"),
        "n": Box(7, 0.7, "the last row, RMSNorm", f"({s.width},)", "b"),
        "s": Box(
            8, 0.7, "TiedEmbedding" if s.tied else "Projection", "a logit for each token", "n"
        ),
    }


_LAYOUTS: dict[str, Callable[[Any], dict[str, Box]]] = {
    "ap-mpcnn": _ap_mpcnn,
    "dual-entailment": _dual_entailment,
    "xnet": _xnet,
    "mt-hcnn": _mt_hcnn,
    "transformer": _transformer,
    "retriever": _retriever,
    "reader": _reader,
    "generator": _generator,
}
