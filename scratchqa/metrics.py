"""How good are these scores?

Candidates with equal scores could come in any order, so they earn the mean over all those orders.
Left in file order, they would give a constant score a perfect result wherever the right answers
are listed first.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from scratchqa.backend import Array

__all__ = [
    "accuracy",
    "auc",
    "average_precision",
    "best_threshold",
    "f1",
    "macro_f1",
    "ndcg_at",
    "precision_at_1",
    "recall_at",
    "reciprocal_rank",
]


class Tie(NamedTuple):
    """Candidates with one and the same score. Most often there is only one."""

    above: int  # candidates with a higher score
    right_above: int  # and how many of those are right
    size: int
    right: int


def _ties(scores: ArrayLike, labels: ArrayLike) -> Iterator[Tie]:
    """The ties that hold a right candidate, best first."""
    _, sizes, positives = _tally(scores, labels)
    above, right_above = np.cumsum(sizes) - sizes, np.cumsum(positives) - positives
    for k in np.flatnonzero(positives):
        yield Tie(int(above[k]), int(right_above[k]), int(sizes[k]), int(positives[k]))


def _tally(scores: ArrayLike, labels: ArrayLike) -> tuple[Array, Array, Array]:
    """The distinct scores from the top down, how many candidates have each, and how many right."""
    negated, group, sizes = np.unique(np.negative(scores), return_inverse=True, return_counts=True)
    return -negated, sizes, np.bincount(group, weights=np.asarray(labels, float))


def top(scores: ArrayLike, count: int) -> list[int]:
    """The places of the highest scores, in their own order. Of equals, the earlier is taken."""
    return sorted(np.argsort(np.negative(scores), kind="stable")[:count].tolist())


def average_precision(scores: ArrayLike, labels: ArrayLike) -> float:
    """The mean, over right candidates, of the share of right ones down to that candidate's rank."""
    total = 0.0
    for tie in _ties(scores, labels):
        # A right candidate is equally likely at each place in its tie. Each place before it holds
        # one of the other right ones with probability (right - 1) / (size - 1).
        before = np.arange(tie.size)
        right_so_far = tie.right_above + 1 + before * (tie.right - 1) / max(tie.size - 1, 1)
        total += tie.right * np.mean(right_so_far / (tie.above + before + 1))
    return float(total / max(np.sum(labels), 1))


def reciprocal_rank(scores: ArrayLike, labels: ArrayLike) -> float:
    """1 over the rank of the first right candidate."""
    for tie in _ties(scores, labels):
        before = np.arange(tie.size - tie.right + 1)
        right_here = tie.right / (tie.size - before)  # given that all before it were wrong
        all_wrong_before = np.cumprod([1, *(1 - right_here[:-1])])
        return float(np.sum(all_wrong_before * right_here / (tie.above + before + 1)))
    return 0.0


def precision_at_1(scores: ArrayLike, labels: ArrayLike) -> float:
    """Is the top candidate right?"""
    return sum((tie.right / tie.size for tie in _ties(scores, labels) if tie.above == 0), 0.0)


def recall_at(scores: ArrayLike, labels: ArrayLike, k: int) -> float:
    """The share of the right candidates that are among the top k."""
    found = sum(
        tie.right * np.clip((k - tie.above) / tie.size, 0, 1) for tie in _ties(scores, labels)
    )
    return float(found / max(np.sum(labels), 1))


def ndcg_at(scores: ArrayLike, grades: ArrayLike, k: int) -> float:
    """The grades of the top k, each divided by log2(rank + 1), as a share of the best order's."""
    _, sizes, totals = _tally(scores, grades)
    found = np.repeat((totals / sizes)[:k], sizes[:k])[:k]  # a tie's places share its grades
    best = -np.sort(np.negative(grades, dtype=float))[:k]
    discounts = 1 / np.log2(np.arange(len(best)) + 2)
    return float(found @ discounts / (best @ discounts)) if best.any() else 0.0


def auc(scores: ArrayLike, labels: ArrayLike) -> float:
    """The chance that a right candidate outscores a wrong one; 0.5 if either kind is missing."""
    _, sizes, positives = _tally(scores, labels)
    negatives = sizes - positives
    negatives_below = negatives.sum() - np.cumsum(negatives)
    pairs = positives.sum() * negatives.sum()
    return float(positives @ (negatives_below + negatives / 2) / pairs) if pairs else 0.5


def accuracy(decisions: ArrayLike, labels: ArrayLike) -> float:
    """The share of decisions that are right: of yes or no, or of a class."""
    return float(np.mean(np.equal(decisions, labels)))


def f1(decisions: ArrayLike, labels: ArrayLike) -> float:
    """The harmonic mean of the precision and the recall of "yes"."""
    right = np.sum(np.multiply(decisions, labels))
    return float(2 * right / max(np.sum(decisions) + np.sum(labels), 1))


def macro_f1(decisions: ArrayLike, labels: ArrayLike) -> float:
    """The mean of each class's F1, over the classes that occur or are chosen."""
    classes = np.union1d(decisions, labels)
    return float(np.mean([f1(np.equal(decisions, k), np.equal(labels, k)) for k in classes]))


def best_threshold(scores: ArrayLike, labels: ArrayLike) -> float:
    """The score from which to say yes: half way between two that occur.

    Where yes is rare, always saying no is accurate, and of no use. So this is the most accurate
    threshold of those that give both answers an F1 of 0.5, or else the one that comes nearest.
    """
    distinct, sizes, positives = _tally(scores, labels)
    edges = [np.nextafter(distinct[0], np.inf), *(distinct[:-1] + distinct[1:]) / 2, distinct[-1]]
    true_yes, false_yes = np.cumsum([0, *positives]), np.cumsum([0, *(sizes - positives)])
    true_no, false_no = false_yes[-1] - false_yes, true_yes[-1] - true_yes
    errors, rarer = false_yes + false_no, np.minimum(true_yes, true_no)
    lower_f1 = 2 * rarer / np.maximum(2 * rarer + errors, 1)
    return float(edges[np.lexsort((errors, -np.minimum(lower_f1, 0.5)))[0]])
