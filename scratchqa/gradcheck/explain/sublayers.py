"""In a layer made of layers, the innermost that is wrong on the inputs that it really got."""

from collections import Counter
from copy import deepcopy
from typing import Any

from scratchqa.gradcheck.adapt.subject import Subject
from scratchqa.gradcheck.measure.measurements import Measurements, measure
from scratchqa.layer import Layer
from scratchqa.utils.hooks import Call, watching

_MOST_CALLS = 3  # of one layer, in a loop


def innermost_failure(subject: Subject) -> tuple[str, Measurements] | None:
    """The path of that layer, and what was found. The library's own layers are taken as right."""
    calls: list[tuple[str, Layer, Any]] = []
    counts: Counter[str] = Counter()

    def keep(call: Call) -> None:
        counts[call.path] += 1
        if _is_users_layer(call.layer) and counts[call.path] <= _MOST_CALLS:
            calls.append((call.path, call.layer, deepcopy(call.arguments)))

    if has_user_parts(subject):
        with watching(subject.layer, keep):
            subject.output()
    for path, layer, arguments in calls:  # an inner call ends before the one that made it
        found = measure(layer, arguments, subject.scope._replace(wrt=None, other_points=True))
        kinds = {finding.kind for finding in found.report.findings}
        if found.wrong or kinds - {"inconclusive", "contract"}:
            found.report.name = type(layer).__name__
            return path, found
    return None


def has_user_parts(subject: Subject) -> bool:
    """Is the whole of a layer under check, with some of the user's code in or around its parts?"""
    parts, scope = subject.layer.sublayers().values(), subject.scope
    whole = scope.term is None and scope.parameters is None
    return whole and bool(parts) and any(map(_is_users_layer, (subject.layer, *parts)))


def _is_users_layer(layer: Layer) -> bool:
    return not type(layer).__module__.startswith("scratchqa.")
