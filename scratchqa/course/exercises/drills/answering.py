"""Exercises in the stages of answering: the search, the choice of a span or a token, the errors.

Each is checked on a few small cases, which are ordered so that the first to fail names the mistake.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from typing import Any, TypeAlias

import numpy as np

from scratchqa.backend import Array
from scratchqa.models.generator.decoding import Sampling
from scratchqa.text.answer_metrics import overlap_f1

Cases: TypeAlias = Sequence[tuple[tuple[Any, ...], str]]
"""Arguments, each with the advice for a function that is right on all the earlier ones."""


def fault_on(cases: Cases, right: Callable[..., Any], own: Callable[..., Any]) -> str:
    for arguments, advice in cases:
        with np.errstate(all="ignore"):
            found, wanted = (function(*deepcopy(arguments)) for function in (own, right))
        if not _agree(found, wanted):
            call = f"{right.__name__}({', '.join(map(_shown, arguments))})"
            return f"{call}\nshould give {_shown(wanted)}, and not {_shown(found)}.\n{advice}"
    return ""


def _agree(found: Any, wanted: Any) -> bool:
    if isinstance(wanted, str) or isinstance(found, str | None):
        return bool(found == wanted)
    return np.shape(found) == np.shape(wanted) and np.allclose(found, wanted, atol=1e-6)


def _shown(value: Any) -> str:
    if isinstance(value, np.ndarray | np.number | float | tuple):
        return str(np.round(value, 3).tolist())
    return repr(value)


def bm25(
    question: set[str],
    counts: Counter[str],
    idf: Mapping[str, float],
    mean_length: float,
    k1: float = 1.2,
    b: float = 0.75,
) -> float:
    damping = k1 * (1 - b + b * counts.total() / mean_length)
    return sum(idf[t] * counts[t] * (k1 + 1) / (counts[t] + damping) for t in question & {*counts})


_IDF = {"red": 2.0, "bell": 0.5}
BM25_CASES: Cases = [
    (({"red"}, Counter(red=1), _IDF, 1), "One occurrence, at the mean length, is worth its idf."),
    (({"red"}, Counter(red=1, bell=1), _IDF, 2), "Sum over the question's terms alone."),
    (({"red", "bell"}, Counter(red=1, bell=1), _IDF, 2), "Add up all the question's terms."),
    (({"red"}, Counter(red=3), _IDF, 3), "f is above and below the line. The length has repeats."),
    (({"red"}, Counter(red=1, bell=3), _IDF, 2), "K grows with the length over the mean length."),
    (({"red", "owl"}, Counter(red=1), _IDF, 1), "A term that no passage has adds nothing."),
    (({"red"}, Counter(red=2), _IDF, 5, 2.0, 0.5), "Use the arguments k1 and b."),
]

NDCG_CASES: Cases = [
    ((np.array(scores), np.array(grades), k), advice)
    for scores, grades, k, advice in [
        ([3.0, 2, 1], [1, 0, 0], 3, "The highest score has rank 1, whose discount is 1 / log2(2)."),
        ([3.0, 2, 1], [0, 1, 0], 3, "Rank r is divided by log2(r + 1)."),
        ([3.0, 2, 1], [0, 2, 1], 3, "Divide by the DCG of the grades in their best order."),
        ([1.0, 3, 2], [0, 0, 1], 3, "Put the grades in the order of the scores."),
        ([3.0, 2, 1], [0, 1, 2], 2, "Both sums stop at rank k. The best order is of all passages."),
        ([2.0, 1], [0, 1], 10, "There may be fewer than k passages."),
    ]
]


def word_f1(found: Sequence[str], right: Sequence[str]) -> float:
    return overlap_f1(Counter(found), Counter(right)) if found or right else 1.0


F1_CASES: Cases = [
    ((found.split(), right.split()), advice)
    for found, right, advice in [
        ("3 may", "3 may", "The same words earn 1."),
        ("on 3 may", "3 may", "It is twice the shared words, over the words of both."),
        ("june", "3 may", "With no shared word, it is 0."),
        ("new new york", "new york", "A word is shared as often as both sides have it."),
        ("bora bora", "bora bora", "A word that both have twice is shared twice."),
        ("may", "", "An answer where there is none earns 0."),
        ("", "", "No answer, where there is none, is right."),
    ]
]


def best_span(starts: Array, ends: Array, longest: int) -> tuple[int, int]:
    n = len(starts)
    spans = ((i, j) for i in range(n) for j in range(i, min(i + longest, n)))
    return max(spans, key=lambda span: starts[span[0]] + ends[span[1]])


SPAN_CASES: Cases = [
    ((np.array(starts, float), np.array(ends, float), longest), advice)
    for starts, ends, longest, advice in [
        ([5, 0, 0, 0], [0, 5, 0, 0], 4, "Return the first token and the last, which is inside it."),
        ([0, 5, 0, 0], [0, 5, 0, 0], 4, "A span may be one token long."),
        ([0, 0, 5], [0, 0, 5], 3, "A span may end at the last token."),
        ([4, 0, 5], [0, 5, 0], 3, "The end cannot come before the start. Choose the two together."),
        ([5, 0, 0], [0, 1, 5], 2, "A span has at most `longest` tokens, and j - i + 1 in all."),
        ([5, 0, 0], [0, 1, 5], 3, "A span may have exactly `longest` tokens."),
        ([-9, -2, -9], [-1, -9, -3], 3, "Every score may be below zero, so 0 rules nothing out."),
    ]
]


def next_token_probabilities(logits: Array, temperature: float, top_p: float) -> Array:
    return Sampling(temperature, top_p).probabilities(logits)


SAMPLING_CASES: Cases = [
    ((np.array(logits, float), temperature, top_p), advice)
    for logits, temperature, top_p, advice in [
        ([2, 1, 0], 1, 1, "With a temperature of 1 and a top-p of 1, it is the softmax."),
        ([2, 1, 0], 0.5, 1, "Divide the logits by the temperature, before the softmax."),
        ([2, 1, 0], 1, 0.8, "Keep the token that takes the sum to top-p, and scale to a sum of 1."),
        ([2, 1, 0], 1, 0.1, "The likeliest token is always kept."),
        ([0, 2, 1], 1, 0.8, "Return the probabilities in the tokens' own order."),
        ([2, 1, 0], 0.5, 0.8, "Apply the temperature first, and top-p after it."),
        ([20, 10, 0], 0.01, 1, "np.exp overflows. Take the maximum off first."),
    ]
]


def blame(f1: float, in_search: bool, from_it: bool) -> str:
    if f1 >= 0.5:
        return "right"
    if not in_search:
        return "search"
    return "reader" if from_it else "reranker"


BLAME_CASES: Cases = [
    ((1.0, True, True), "A right answer blames no stage."),
    ((0.5, True, True), "An F1 of exactly 0.5 counts as right."),
    ((1.0, False, False), "Another passage may have the answer too, so test the F1 first."),
    ((0.0, False, False), "The first stage that lost the passage gets the blame."),
    ((0.0, True, False), "The search found the passage, and another was put before it."),
    ((0.4, True, True), "The passage was right, and the span was not."),
]
