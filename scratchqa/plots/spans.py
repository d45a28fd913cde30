"""Where a reader thinks that the answer starts and ends."""

import numpy as np
from scipy.special import softmax

from scratchqa.data import ReadingExample, ReadingSet
from scratchqa.models import Reader
from scratchqa.plots.picture import BLUE, CELL, ORANGE, Picture, brief, plain
from scratchqa.utils.errors import InputError

_MOST_TOKENS = 48  # around the answer


def reader_explanation(model: Reader, example: ReadingExample, threshold: float) -> Picture:
    """Of the window that has the best span."""
    if not isinstance(example, ReadingExample) or not example.passage.strip():
        raise InputError("A reader's picture needs a question and a passage with words in it.")
    data = model.prepare(ReadingSet("", [example]))
    (span,), (windows,) = model.predictions(data), data.each
    start, end = span.start or 0, span.end or 0
    holding = (n for n, w in enumerate(windows) if end <= w.offsets.max(initial=0))
    window, logits = list(zip(windows, model.logits(data)))[next(holding, 0)]

    at_answer = int(np.searchsorted(window.offsets[:, 1], start, side="right"))
    first = max(min(at_answer - _MOST_TOKENS // 3, len(window.offsets) - _MOST_TOKENS), 0)
    offsets = window.offsets[first : first + _MOST_TOKENS]
    labels = ["no answer", *(brief(example.passage[a:b]) for a, b in offsets)]
    p = softmax(logits, axis=0)[[0, *(window.first + first + np.arange(len(offsets)))]]

    summary = "For each token, how likely the answer is to start there, and to end there."
    picture = Picture(max(CELL * len(labels) + 1, 7), 3.8, summary)
    axes, places = picture.subplots(), np.arange(len(labels))
    axes.bar(places - 0.2, p[:, 0], 0.4, color=BLUE, label="starts here")
    axes.bar(places + 0.2, p[:, 1], 0.4, color=ORANGE, label="ends here", hatch="///")
    axes.set_xticks(places, labels, rotation=90, fontsize=9)
    plain(axes, ylabel="probability")
    axes.set(xlim=(-1, len(labels)), ylim=(0, 1))
    axes.legend(frameon=False)
    answer = span.decided(threshold).answer or "(no answer)"
    picture.suptitle(
        f"{brief(example.question, 70)}\n{brief(answer, 50)}, with score {span.score:.2f}"
    )
    return picture.finished()
