"""What a layer makes of one sentence, or of one document."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from scratchqa.backend import Array
from scratchqa.layer import Layer
from scratchqa.layers import LSTM, BiLSTM, ConvBlock, HolisticConv, Scan, ZeroPad
from scratchqa.layers.convolution.zero_pad import Padding, pad_widths
from scratchqa.plots.picture import BLUE, CELL, UNSIGNED, Canvas, Picture, brief, heat_map, plain
from scratchqa.plots.word_matrices import MOST_WORDS, Sentence, checked
from scratchqa.ragged import Ragged
from scratchqa.utils.errors import InputError

MOST_SENTENCES, MOST_WINNERS = 40, 10


def pool_winners(
    sentence: Sentence, convolutions: Sequence[HolisticConv] | ConvBlock, padding: Padding = "same"
) -> Picture:
    """The n-grams that won the max pool most often. A dot stands for a row of zeros."""
    convolutions = convolutions.convs if isinstance(convolutions, ConvBlock) else convolutions
    summary = "The n-grams that won the max pool most often."
    picture = Picture(6, 1 + CELL * 1.3 * MOST_WINNERS, summary)
    draw_winners(picture.subplots(), sentence, convolutions, padding)
    return picture.finished()


def draw_winners(
    axes: Axes, sentence: Sentence, convolutions: Sequence[HolisticConv], padding: Padding
) -> None:
    words, vectors = checked(sentence)
    wins: Counter[str] = Counter()
    for convolution in convolutions:
        window = len(convolution.weight.value)
        left, right = pad_widths(window, padding)
        padded, _ = ZeroPad(left, right)(Ragged(vectors, [len(words)]))
        labels = ["·"] * left + list(words) + ["·"] * right
        starts = convolution(padded)[0].values.argmax(axis=0)
        wins.update(" ".join(labels[start : start + window]) for start in starts)
    grams, counts = zip(*wins.most_common(MOST_WINNERS))
    _bars(axes, [brief(gram, 30) for gram in grams], counts)
    axes.locator_params("x", integer=True)
    plain(axes, xlabel="filters won")


def gates(sentence: Sentence, lstm: LSTM | Scan | BiLSTM) -> Picture:
    """How open each unit's three gates are, at each word in the order of reading.

    Each direction of a BiLSTM gets a column.
    """
    words, vectors = checked(sentence)
    parts = (lstm, *lstm.sublayers().values()) if isinstance(lstm, Layer) else ()
    lstms: list[Any] = [
        part for part in parts if type(part).__name__ == "LSTM" or isinstance(part, LSTM)
    ]
    if not lstms or any(one.weight.value.shape[1] != vectors.shape[1] for one in lstms):
        raise InputError(
            "gates draws an LSTM or a BiLSTM that reads these vectors, such as "
            f"LSTM({vectors.shape[1]}, 8, rng). Of a model, give that part alone."
        )
    summary = (
        "How open each unit's input, forget and output gates are, in that order, at each word of "
        f"“{brief(' '.join(words), 80)}”."
    )
    picture = Picture(1.5 + len(lstms) * (1 + 1.3 * CELL * len(words)), 4.5, summary)
    panels = picture.subplots(3, len(lstms), sharex="col", squeeze=False)
    for column, one in zip(panels.T, lstms):
        zero = np.zeros((1, one.recurrent.value.shape[1]), vectors.dtype)
        _, saved = LSTM.forward(one, Ragged(vectors, [len(words)]), zero, zero)
        openings: Array = np.array(saved.gates)[:, :3, 0].transpose(1, 2, 0)  # (gate, unit, step)
        labels = words[::-1] if one.reverse else words
        column[0].set_title("last word to first" if one.reverse else "first word to last", size=10)
        for axes, opening, name in zip(column, openings, ("input", "forget", "output")):
            image = heat_map(axes, opening, [], labels, cmap=UNSIGNED, vmin=0, vmax=1)
            axes.set_ylabel(f"{name} gate")
    picture.colorbar(image, ax=panels, label="opening, with a row for each unit")
    return picture.finished()


def saliency(
    texts: Mapping[str, Sentence], label: str = "gradient × input: raises the score →"
) -> Picture:
    """For each named text, a bar for each word: its vector times the score's gradient there.

    In a long text, a bar is the sum over a span of words.
    """
    sums = {
        name: ([*map(span_label, spans(words))], np.array([*map(sum, spans(effects))]))
        for name, (words, effects) in texts.items()
    }
    picture = Picture(8, 1.5 + CELL * _longest(sums), "What each word does to the score.")
    draw_effects(picture, sums, label)
    return picture


def draw_effects(canvas: Canvas, texts: Mapping[str, Sentence], label: str) -> None:
    """For each named text, a bar for the effect of each word or span on the score."""
    (panels,) = canvas.subplots(1, len(texts), sharex=True, squeeze=False)
    for axes, (name, (labels, effects)) in zip(panels, texts.items()):
        _bars(axes, [brief(text, 24) for text in labels], effects)
        axes.set(ylim=(_longest(texts) - 0.5, -0.5), title=name)
        axes.axvline(0, color="#555555", linewidth=0.8)
        plain(axes, xlabel=label)


def spans(items: Sequence[Any], most: int = MOST_WORDS) -> list[Sequence[Any]]:
    """All the items, in at most so many spans. Only the last may be shorter than the others."""
    size = math.ceil(len(items) / most)
    return [items[start : start + size] for start in range(0, len(items), size)]


def span_label(words: Sequence[str]) -> str:
    if len(words) <= 2:
        return " ".join(words)
    return f"{brief(words[0], 10)} … {brief(words[-1], 10)}"


def _longest(texts: Mapping[str, Sentence]) -> int:
    return max(len(labels) for labels, _ in texts.values())


def sentence_scores(
    sentences: Sequence[str], scores: Sequence[float], attention: Mapping[str, Array] | None = None
) -> Picture:
    """Each sentence's score, and its attention to each named item of side information.

    Of a long document, the best sentences are shown, in their order.
    """
    shown = np.sort(np.argsort(np.negative(scores), kind="stable")[:MOST_SENTENCES])
    items = dict(attention or {})
    summary = "Each sentence's score" + (", and its attention to each item." if items else ".")
    height = 1 + 2 * bool(items) + 1.3 * CELL * len(shown)
    picture = Picture(8 + 2 * CELL * len(items), height, summary)
    widths = [10, 1.5 * len(items)][: 1 + bool(items)]
    (panels,) = picture.subplots(1, len(widths), sharey=True, squeeze=False, width_ratios=widths)
    if items:
        weights = np.transpose(list(items.values()))[shown]
        image = heat_map(panels[1], weights, [], [], cmap=UNSIGNED, vmin=0, vmax=1)
        labels = [brief(item, 28) for item in items]
        panels[1].set_xticks(range(len(items)), labels, rotation=90, fontsize=9)
        picture.colorbar(image, label="attention")
    _bars(panels[0], [f"{n + 1}. {brief(sentences[n], 60)}" for n in shown], np.take(scores, shown))
    plain(panels[0], xlabel="score")
    return picture.finished()


def _bars(axes: Axes, labels: Sequence[str], lengths: Array) -> None:
    axes.barh(range(len(labels)), lengths, color=BLUE)
    axes.set_yticks(range(len(labels)), labels, fontsize=9)
    axes.set_ylim(len(labels) - 0.5, -0.5)
