"""Changes to the test cases of a few layers, for which those that are drawn are not enough.

Each function takes a layer's public test cases, and gives those that it is marked on.
"""

from dataclasses import replace

import numpy as np

from scratchqa.course.marking.case_generator import LONG
from scratchqa.course.marking.test_cases import Edge, TestCase
from scratchqa.layers.attention.key_value_cache import Continuation

_CACHED = 3  # tokens
_CONTINUED = f"positions come from x.positions, which start at {_CACHED} after so many in a cache"


def for_contrastive_loss(cases: list[TestCase]) -> list[TestCase]:
    """Only what training meets: each question has a wrong passage, and large scores lie close.

    Scores that are thousands apart would underflow in some forms that are right for any cosines.
    """

    def amended(case: TestCase) -> TestCase:
        calls = []
        for call in case.calls:
            questions, passages, right = call.values()
            right = right.copy()
            right[right.all(axis=1), 0] = 0
            if case.rule == Edge.LARGE:  # a last column adds 100 to each dot product
                questions = np.pad(questions / 100, [(0, 0), (0, 1)], constant_values=1)
                passages = np.pad(passages / 100, [(0, 0), (0, 1)], constant_values=100)
            calls.append({"questions": questions, "passages": passages, "right": right})
        return replace(case, calls=calls)

    return list(map(amended, cases))


def for_span_loss(cases: list[TestCase]) -> list[TestCase]:
    """A sequence is made long by repeating its rows, which would give it several starts."""
    return [case for case in cases if case.rule != LONG]


def for_causal_attention(cases: list[TestCase]) -> list[TestCase]:
    """In decoding, the newest token alone has a query."""
    case = _largest(cases)
    (call,), (d_y,) = case.calls, case.upstreams
    calls, upstreams = [call | {"q": call["q"][:, :, -1:]}], [d_y[:, :, -1:]]
    return [*cases, replace(case, rule="one query", calls=calls, upstreams=upstreams)]


def for_rotary(cases: list[TestCase]) -> list[TestCase]:
    """A layer that counted from 0 by itself would train well, and then generate nonsense."""
    case = _largest(cases)
    x, d_y = (Continuation(r.values, r.lengths, _CACHED) for r in (*case.inputs, *case.upstreams))
    return [*cases, replace(case, rule=_CONTINUED, calls=[{"x": x}], upstreams=[d_y])]


def _largest(cases: list[TestCase]) -> TestCase:
    return [case for case in cases if not case.rule][-1]
