"""What the checker says about each kind of wrong gradient. `patterns` decides which applies."""

CAUSES = {
    "missing": """The gradient is all zeros, yet the output depends on this tensor: backward never
        computes it, or never adds it to .grad.""",
    "unused": """The output does not depend on this tensor here, so its gradient must be zero.
        Either forward forgets to use it or rounds it away, or backward lacks a mask or a term that
        cancels.""",
    "upstream": """The result {} the upstream gradient. By the chain rule, every term is a local
        derivative times the gradient that backward receives.""",
    "sign": """The sign is flipped. Look for a lost minus, or a subtraction turned round.""",
    "swapped": """The right values went to {}. Return gradients in the order of the inputs, and
        add each parameter's to its own .grad.""",
    "transpose": """A transpose is wrong: transposing {} fixes it. Shapes do not reveal this
        where two axes are equally long, or after a reshape.""",
    "order": """The values are right, but in the wrong places. Look for an index that is off by
        one, or a reversal, sort or reshape that backward does not undo.""",
    "repeats": """Only rows that {} names more than once are wrong: repeated indices are not
        summed. 'grad[ids] += rows' keeps one row for each id. Use np.add.at(grad, ids, rows), or
        Parameter.add_rows.""",
    "precision": """The two are close, but further apart than float64 explains. Look for a step in
        float32, a rounded constant, or an epsilon that only one of the passes has.""",
    "factor": """backward gives {} the true gradient. Look for a constant factor: a mean taken for
        a sum, the 2 from a square, a scale that only one of the passes applies.""",
    "path": """A path is {}. A value that reaches the output in several ways needs the sum of
        their gradients.""",
    "unchanged": """backward hands on the upstream gradient unchanged. Multiply it by the local
        derivative, or by the mask that forward applied.""",
    "mask": """The true gradient is zero at each of them, as they do not reach the output. Apply
        the mask or the selection that forward applied.""",
    "dropped": """backward gives zero at each of them, so a path is missing. Look for a slice or a
        loop that stops short, or a mask that hides too much.""",
    "broadcast": """backward gives the same value all along axis {}. Look for a sum over the wrong
        axis, whose result was then broadcast to this shape.""",
    "rows": """Each row is off by a factor of its own. Look at what backward multiplies or
        divides a row by: a length, a norm, a weight, a local derivative.""",
    "entry": """The rest are right, so look at an edge case, or at the ends of a range.""",
    "diagonal": """backward has only the diagonal of the Jacobian. Each entry of this tensor moves
        several outputs, as in a softmax, so its gradient is a sum over all of them.""",
    "regulariser": """What is lacking is {} times the tensor itself: the gradient of a penalty on
        its squares, which the loss includes.""",
    "time": """Only the last step along axis {} is right. What each step passes back to the one
        before, through the state, is lacking or wrong.""",
    "unknown": """No simple pattern fits. Look for a step whose derivative is wrong or left out, or
        for a value that forward uses twice, which needs the sum of both gradients. And is what
        forward saved the thing that backward takes it for?""",
}

VAGUE = {"unknown", "entry", "rows", "dropped", "time"}
"""Patterns that many mistakes share. If an edit fixes the line, its kind is the better cause."""

REROUTING = {"transpose", "axis", "comparison", "derivative", "order", "swap"}
"""Edits whose mistakes send a gradient elsewhere, so that a path only seems to be forgotten."""

EDITS = {
    "overwrites": "The line overwrites a gradient that it should add to, with += and not =.",
    "accumulates": "The line adds to a value that it should replace: the old one is already used.",
    "sign": "A sign in the line is wrong.",
    "operator": "The line has a wrong operator.",
    "repeats": "The line keeps one row for a repeated index, where the rows should add up.",
    "extra": "The line has a term or a factor that does not belong.",
    "step": "The line changes or replaces a value that was already right.",
    "flag": "The line has True for False, or the reverse.",
    "order": "Two things in the line are in the wrong order.",
    "swap": "Two values in the line have changed places.",
    "transpose": "A transpose in the line is wrong or missing.",
    "comparison": "A comparison in the line is not the one that forward made.",
    "constant": "A number in the line is wrong: a factor, a power, an axis or an index.",
    "function": "The line calls the wrong function, such as a mean for a sum.",
    "axis": "The line reduces over the wrong axis, or loses one that it needs for broadcasting.",
    "direction": "The loop runs in the wrong direction.",
    "index": "An index or a count in the line is off by one.",
    "name": "The line uses one value in place of another. Is what forward saved what it needs?",
    "factor": "The line lacks a factor, or a divisor, that forward applied.",
    "derivative": "A local derivative in the line is wrong or left out. Check what forward saved.",
    "term": "The line lacks a term: a value that forward uses twice needs both gradients.",
}


def cause_text(kind: str, *details: object) -> str:
    """The text for a kind of cause, on one line, with its blanks filled in."""
    return " ".join(CAUSES[kind].split()).format(*details)
