"""Each word of one sentence against each word of another."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from scipy.special import softmax

from scratchqa.backend import Array, is_array
from scratchqa.layers import Normalize
from scratchqa.plots.picture import (
    BLUE,
    CELL,
    SIGNED,
    UNSIGNED,
    Canvas,
    Picture,
    heat_map,
    plain,
)
from scratchqa.utils.errors import InputError

Sentence: TypeAlias = tuple[Sequence[str], Array]
"""Some words, and a vector for each."""

MOST_WORDS = 60  # along one axis


def cosine_attention(question: Sentence, answer: Sentence) -> Picture:
    """The cosines of two sentences' words, with the attention weights that their sums give."""
    summary = "The cosines of a question's words with an answer's, and each word's weight."
    picture = Picture(*size_for(question, answer), summary)
    draw_cosine_attention(picture, question, answer)
    return picture.finished()


def draw_cosine_attention(canvas: Canvas, question: Sentence, answer: Sentence) -> None:
    rows, columns = _labels(question), _labels(answer)
    cosines = Normalize()(question[1])[0] @ Normalize()(answer[1])[0].T
    ratios = {"width_ratios": [len(columns) + 1, 4], "height_ratios": [4, len(rows) + 1]}
    (top, corner), (matrix, side) = canvas.subplots(2, 2, sharex="col", sharey="row", **ratios)  # type: ignore[call-overload]
    top.bar(range(len(columns)), softmax(cosines.sum(axis=0))[: len(columns)], color=BLUE)
    side.barh(range(len(rows)), softmax(cosines.sum(axis=1))[: len(rows)], color=BLUE)
    image = heat_map(matrix, _cut(cosines), rows, columns, cmap=SIGNED, vmin=-1, vmax=1)
    plain(top, ylabel="weight")
    plain(side, xlabel="weight")
    corner.axis("off")
    bar = corner.inset_axes((0, 0.75, 1, 0.15))
    canvas.colorbar(image, cax=bar, orientation="horizontal", label="cosine")


def alignment(a: Sentence, b: Sentence) -> Picture:
    """Where each word looks in the other sentence, in both directions. Each row adds up to 1."""
    widths = [len(_labels(sentence)) + 3 for sentence in (b, a)]
    summary = "The weight that each word of one sentence gives to each word of the other."
    picture = Picture(4 + CELL * sum(widths), 2 + CELL * max(widths), summary)
    panels = picture.subplots(1, 2, width_ratios=widths)
    for axes, own, other, title in zip(panels, (a, b), (b, a), ("a looks in b", "b looks in a")):
        weights = _cut(softmax(own[1] @ other[1].T, axis=1))
        image = heat_map(axes, weights, _labels(own), _labels(other), cmap=UNSIGNED, vmin=0, vmax=1)
        axes.set_title(title)
    picture.colorbar(image, ax=panels, label="weight", shrink=0.7)
    return picture.finished()


def interactions(turns: Sequence[Sentence], reply: Sentence) -> Picture:
    """For each turn, the dot products of its words with those of a reply."""
    widths = [len(_labels(turn)) + 2 for turn in turns]
    summary = "The dot products of a reply's words, in rows, with each turn's words, in columns."
    picture = Picture(3 + CELL * sum(widths), 2.2 + CELL * len(_labels(reply)), summary)
    (panels,) = picture.subplots(1, len(turns), sharey=True, squeeze=False, width_ratios=widths)
    matrices = [_cut(reply[1] @ vectors.T) for _, vectors in turns]
    limit = max(np.abs(matrix).max() for matrix in matrices) or 1
    style = {"cmap": SIGNED, "vmin": -limit, "vmax": limit}
    for number, (axes, turn, matrix) in enumerate(zip(panels, turns, matrices), start=1):
        image = heat_map(axes, matrix, _labels(reply), _labels(turn), **style)
        axes.set_title(f"turn {number}")
    panels[0].set_ylabel("reply")
    picture.colorbar(image, ax=panels, label="dot product")
    return picture.finished()


def size_for(rows: Sentence, columns: Sentence) -> tuple[float, float]:
    return 3.2 + CELL * len(_labels(columns)), 3 + CELL * len(_labels(rows))


def checked(sentence: Sentence) -> Sentence:
    """The sentence itself, if it has the form of one."""
    match sentence:
        case (words, vectors) if is_array(vectors) and 0 < len(words) == len(vectors):
            return words, vectors
    raise InputError(
        "To be drawn, a sentence needs at least one word, and a vector for each. Give the pair "
        "(words, array): words = tokenize(text), and np.array([vectors.vector(w) for w in words])."
    )


def _labels(sentence: Sentence) -> list[str]:
    words = list(checked(sentence)[0])
    if len(words) > MOST_WORDS:
        words[MOST_WORDS - 1 :] = [f"{words[MOST_WORDS - 1]} (+{len(words) - MOST_WORDS})"]
    return words


def _cut(matrix: Array) -> Array:
    return matrix[:MOST_WORDS, :MOST_WORDS]
