"""Side effects of a layer's passes, which spoil training even where every derivative is right."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from scratchqa.backend import Array, array_module
from scratchqa.gradcheck.adapt.snapshots import Snapshot, changed, snapshots_of
from scratchqa.gradcheck.adapt.subject import Subject
from scratchqa.gradcheck.report import Broken, Finding, Floats
from scratchqa.utils import nests

IN_PLACE = "Look for +=, *=, out= or an assignment to a slice, and make a new array instead."


def check_forward(subject: Subject) -> None:
    """Forward must leave inputs and weights alone, and give one output for one state."""
    _forbid_changes(subject, "forward", subject.changed_by_forward)
    if not nests.close(nests.flattened(subject.first_output), subject.output()):
        raise Broken(
            "random",
            "Two calls with the same inputs gave different outputs, so there is no slope to "
            "measure. Draw random numbers from np.random, or from a np.random.Generator that is an "
            "attribute or an input: the checker can rewind those.",
        )


def checked_backward(subject: Subject) -> dict[str, Floats]:
    """The gradients, from a backward pass that must change nothing else."""
    upstream = nests.mapped(nests.promoted, subject.upstream)
    handed = list(snapshots_of(upstream, "upstream"))
    generators: list[Snapshot] = []

    def note_generators() -> None:
        generators.extend(Snapshot(s.path, s.thing) for s in subject.layer_state if s.is_random)

    gradients = subject.gradients(upstream, between=note_generators)
    if changed(handed):
        raise Broken(
            "changed",
            "backward changes the upstream gradient that it is given, which the caller may be "
            f"passing to another layer too. {IN_PLACE}",
        )
    if changed(generators) and not subject.is_adapted:
        raise Broken(
            "random",
            "backward draws new random numbers. It must use those that forward drew: return the "
            "mask from forward as part of what is saved.",
        )
    _forbid_changes(subject, "backward", changed(subject.layer_state + subject.input_state))
    return gradients


def _forbid_changes(subject: Subject, method: str, snapshots: list[Snapshot]) -> None:
    for snapshot in snapshots:
        if snapshot in subject.input_state and not snapshot.is_random:
            cause = f"{method} changes this input, which its caller may still need. {IN_PLACE}"
            raise Broken("changed", cause, snapshot.path)
    paths = {path for snapshot in snapshots for path in snapshot.changes()}
    for path, parameter in subject.layer.parameters().items():
        if f"self.{path}._value" not in paths:
            continue
        if parameter.trainable:
            cause = f"{method} changes this parameter's value. Only the optimiser may do that."
            raise Broken("changed", cause, path)
        if not subject.layer.training:
            cause = f"{method} changes this in eval mode. Update it only if self.training."
            raise Broken("changed", cause, path)


def overwritten(subject: Subject, gradients: dict[str, Floats]) -> Iterator[Finding]:
    """Put something into each `.grad` before backward runs: it must still be there afterwards."""
    least = 1e6 * _rounding(gradients) or 1.0
    earlier = {name: max(abs(gradients[name]).max(initial=0), least) for name in subject.parameters}

    def fill() -> None:
        for name, parameter in subject.parameters.items():
            parameter.grad += earlier[name]

    after = subject.gradients(between=fill)
    for name in subject.parameters:
        if abs(after[name] - earlier[name] - gradients[name]).max(initial=0) > 1e-6 * earlier[name]:
            yield Finding(
                "overwritten",
                "backward overwrites this gradient, so a layer that is used twice loses the "
                "first call's share. Add to it: write '.grad +=' for '.grad ='.",
                name,
            )


def remembered(subject: Subject, gradients: dict[str, Floats]) -> Iterator[Finding]:
    """Backward must give the same result after a second forward call, and after a rewind."""

    def call_again() -> None:
        with suppress(Exception):  # the layer may refuse inputs that we made up
            subject.layer(*nests.mapped(_other_values, tuple(subject.inputs.values())))

    def is_same(a: Floats, b: Floats) -> bool:
        return nests.close(a, b, 1e-6) or abs(a - b).max(initial=0) <= _rounding(gradients)

    for disturb in (call_again, subject.rewind):
        with suppress(Exception):  # backward ran before, so an error now is the fault itself
            after = subject.gradients(between=disturb)
            if all(is_same(after[name], gradients[name]) for name in gradients):
                continue
        subject.output()
        statistics = tuple(f"self.{path}." for path in subject.layer.parameters())
        changes = [
            path for s in subject.changed_by_forward if not s.is_random for path in s.changes()
        ]
        kept = [path for path in changes if not path.startswith(statistics)]
        yield Finding(
            "remembered",
            f"backward relies on something that forward left in {', '.join(kept) or 'a variable'}"
            ", which a second call overwrites. Keep nothing about a call on the layer: "
            "'return y, saved' from forward, and backward receives it as its first argument.",
        )
        return


def _rounding(gradients: dict[str, Floats]) -> float:
    """A gradient that should be 0 is made of rounding errors, which on a GPU differ each time."""
    sizes = (abs(x[np.isfinite(x)]).max(initial=0) for x in gradients.values())
    return 1e-13 * float(max(sizes, default=0))


def _other_values(x: Array) -> Array:
    """Different values that are likely to be as valid: the same ones, moved along and shrunk."""
    rolled = array_module(x).roll(x, 1)
    return rolled * np.float64(0.75) if nests.is_float(x) else rolled
