"""From an answer's characters to its tokens, and from the tokens' logits back to characters."""

import unicodedata
from collections.abc import Sequence

import numpy as np

from scratchqa.backend import Array
from scratchqa.functions import sigmoid
from scratchqa.tasks.reading import Span
from scratchqa.text.windows import Window


def span_labels(window: Window, answer: tuple[int, int] | None) -> Array:
    """(tokens, 2), with a 1 at the answer's first token and at its last.

    Both are at [CLS] if the window does not have the whole answer.
    """
    labels, (starts, ends) = np.zeros((len(window.ids), 2), np.int64), window.offsets.T
    first = last = 0
    if answer and len(starts) and starts[0] <= answer[0] and answer[1] <= ends[-1]:
        inside = np.flatnonzero((ends > answer[0]) & (starts < answer[1]))
        first, last = window.first + inside[[0, -1]] if len(inside) else (0, 0)
    labels[first, 0] = labels[last, 1] = 1
    return labels


def best_span(
    passage: str, windows: Sequence[Window], logits: Sequence[Array], longest: int, skip: int = 0
) -> Span:
    """The span with the highest score in any window, after the first `skip` characters.

    It is set against the lowest score of no answer, since most windows rightly have none.
    """
    best, place = -np.inf, (0, 0)
    for window, own in zip(windows, logits):
        starts, ends = window.offsets.T
        allowed = np.flatnonzero((starts >= skip) & (ends > starts))
        if len(allowed):
            start_logits, end_logits = own[window.first + allowed].T
            scores = start_logits[:, None] + end_logits  # of the span from token i to token j
            lengths = allowed - allowed[:, None] + 1
            scores[(lengths < 1) | (lengths > longest)] = -np.inf
            i, j = np.unravel_index(scores.argmax(), scores.shape)
            if scores[i, j] > best:
                best, place = scores[i, j], (int(starts[allowed[i]]), int(ends[allowed[j]]))
    no_answer = min(own[0].sum() for own in logits)
    start, end = _whole_characters(passage, *place)
    score = float(sigmoid(np.array([best - no_answer], np.float64))[0])
    return Span(passage[start:end], start, end, score) if end > start else Span("", score=0.0)


def _whole_characters(passage: str, start: int, end: int) -> tuple[int, int]:
    """Without spaces at its ends, and with any accent that the tokenizer dropped from the last."""
    while 0 < end < len(passage) and unicodedata.combining(passage[end]):
        end += 1
    text = passage[start:end]
    return end - len(text.lstrip()), start + len(text.rstrip())
