"""Plausible mistakes to plant in a layer: for each, some edits of its source, (right, wrong).

Some change forward and backward together, so a gradient check alone cannot find them.
"""

import re
from typing import TypeAlias

from numpy.random import Generator

from scratchqa.course.exercises.starters import library_starter
from scratchqa.layer import Layer

Mistake: TypeAlias = list[tuple[str, str]]

MISTAKES: dict[str, list[Mistake]] = {
    "Normalize": [
        [("d_y - y * along", "d_y + y * along")],
        [("(d_y - y * along) / length", "d_y - y * along / length")],
        [("(y * d_y).sum(", "(y * d_y).mean(")],
        [("(y * d_y).sum(self.axis", "(y * d_y).sum(-1")],
        [("return y, (y, length)", "return y, (x, length)")],
        [("y = x / length", "x /= length\n        y = x")],
        [("(x * x).sum(", "(x * x).mean("), ("(y * d_y).sum(", "(y * d_y).mean(")],
        [("self.axis = axis", "self.axis = -1")],
    ],
    "MeanPool": [
        [("d_y / counts", "d_y")],
        [("d_y / counts", "d_y * counts")],
        [("d_y / counts", "d_y / counts.mean()")],
        [("d_y / counts", "d_y / counts[::-1]")],
        [("x.spread(d_y / counts)", "x.spread(d_y / counts)[::-1]")],
        [("xp.maximum(x.like(ones).sum(), 1)", "x.like(ones).sum() + 1")],
        [(".sum(), 1)", ".sum(), 2)")],
        [(".sum(), 1)", ".sum(), int(x.lengths.max()))")],
    ],
    "LastStep": [
        [("np.cumsum(x.lengths) - 1", "x.starts")],
        [("np.cumsum(x.lengths) - 1", "x.lengths - 1")],
        [("np.cumsum(x.lengths) - 1", "np.cumsum(x.lengths) - 2 + (x.lengths < 2)")],
        [("np.flatnonzero(x.lengths)", "np.flatnonzero(x.lengths > 1)")],
        [("d_x[last] = d_y[filled]", "d_x[last] = d_y[: len(last)]")],
        [("d_x[last] = d_y[filled]", "d_x[x.starts[filled]] = d_y[filled]")],
        [("d_x[last] = d_y[filled]", "d_x += x.spread(d_y)")],
        [(".zeros_like(x.values)", ".copy(x.values)")],
    ],
    "Distance": [
        [("d_gap, -d_gap", "d_gap, d_gap")],
        [("d_gap, -d_gap", "-d_gap, d_gap")],
        [("d_gap = gap *", "d_gap = 2 * gap *")],
        [("y > 0, y,", "y > 0, y * y,")],
        [("y > 0, y,", "y > 1, y,")],
        [("d_gap = gap *", "d_gap = abs(gap) *")],
        [("gap = a - b", "gap = a + b"), ("d_gap, -d_gap", "d_gap, d_gap")],
        [("gap = a - b", "gap = b - a")],
    ],
    "CrossEntropy": [
        [("d_loss / labels.size", "d_loss")],
        [("d_loss / labels.size", "d_loss / log_p.size")],
        [("d_loss / labels.size", "1 / labels.size")],
        [("xp.exp(log_p) - truth", "truth - xp.exp(log_p)")],
        [("xp.exp(log_p) - truth", "log_p - truth")],
        [("xp.exp(log_p) - truth", "(xp.exp(log_p) - 1) * truth")],
        [("].mean()", "].sum()"), ("d_loss / labels.size", "d_loss")],
        [("return -rows[", "return rows["), ("xp.exp(log_p) - truth", "truth - xp.exp(log_p)")],
    ],
    "ListwiseCrossEntropy": [
        [("truth / truth.sum()", "truth / len(labels)")],
        [("truth / truth.sum()", "truth / len(truth)")],
        [("* shares.spread(shares.sum())", "/ len(shares)")],
        [("* shares.spread(shares.sum())", "* shares.values")],
        [("(predicted - shares.values) * d_loss", "predicted - shares.values * d_loss")],
        [("(predicted - shares.values)", "(shares.values - predicted)")],
        [("log_p = shifted -", "log_p = scores -")],
        [
            (
                "labels.spread(xp.log(labels.like(xp.exp(shifted)).sum()))",
                "xp.log(xp.exp(shifted).sum())",
            )
        ],
    ],
    "DecoderBlock": [
        [("d_h = d_y.values + back", "d_h = back")],
        [("d_x = d_h + back", "d_x = back")],
        [("d_x = d_h + back", "d_x = d_y.values + back")],
        [("d_y.like(d_h)", "d_y")],
        [("self.feed_forward_norm(h)", "self.attention_norm(h)")],
        [
            ("self.feed_forward_norm(h)", "self.feed_forward_norm(x.values)"),
            ("d_y.like(d_h)", "d_y"),
        ],
        [
            ("h = x.values +", "h = z +"),
            ("d_h + back.attention_norm(", "back.attention_norm(d_h + "),
        ],
        [("x.like(z)", "Ragged(z, [len(z)])"), ("d_y.like(d_h)", "Ragged(d_h, [len(d_h)])")],
    ],
}


def versions(right: type[Layer]) -> list[str]:
    """The source of a layer's own file: first as it is, and then with each mistake."""
    sources = [library_starter(right, removed=())]
    for edits in MISTAKES[right.__name__]:
        source = sources[0]
        for old, new in edits:
            assert source.count(old) == 1, old
            source = source.replace(old, new)
        sources.append(source)
    return sources


def disguised(source: str, rng: Generator) -> str:
    """The same layer in other code, so that only running it can tell whether it is right."""

    def padded(header: re.Match[str]) -> str:
        numbers = rng.integers(999, size=rng.integers(1, 4))
        return header[0] + "".join(f"        _ = {number}\n" for number in numbers)

    return re.sub(r"    def (forward|backward)\(.*:\n", padded, source)
