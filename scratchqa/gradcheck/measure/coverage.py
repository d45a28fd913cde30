"""What a check leaves out.

A gradient that the code gives and the checker cannot compare makes the check inconclusive. Floats
for which the code gives no gradient are named in a note.
"""

from collections.abc import Container, Iterator

from scratchqa.backend import is_array
from scratchqa.gradcheck.adapt.frameworks import framework_of
from scratchqa.gradcheck.adapt.objects import Stateful
from scratchqa.gradcheck.adapt.return_values import unreadable, why_unreadable
from scratchqa.gradcheck.adapt.snapshots import attributes
from scratchqa.gradcheck.adapt.subject import Subject
from scratchqa.gradcheck.report import NOT_CHECKED, Broken, Finding
from scratchqa.layer import Parameter
from scratchqa.utils import nests


def check_readable(subject: Subject) -> None:
    """Every output must be in plain sight, and so must every array of PyTorch's or JAX's."""
    y, term = subject.first_output, subject.scope.term
    if term is not None and isinstance(y, tuple) and -len(y) <= term < len(y):
        y = y[term]
    for name, item in unreadable(y, "output"):
        raise Broken("inconclusive", f"The {name} {why_unreadable(item)}")
    for name in subject.wrt:
        for path, item in unreadable(subject.inputs[name], name):
            if any(framework_of(x) for _, x in nests.walk(item, attributes, set())):
                raise Broken("inconclusive", f"This input {why_unreadable(item)}", path)


def findings(subject: Subject, checked: Container[str]) -> Iterator[Finding]:
    """The inputs that were asked for, and the weights, whose gradients were not compared."""
    layer, scope = subject.layer, subject.scope
    if scope.wrt is not None:
        for name in subject.wrt:
            if not any(path in checked for path, _ in nests.arrays(subject.inputs[name], name)):
                cause = "wrt= names this input, but backward gives no gradient for it."
                yield Finding("inconclusive", cause, name)
    elif isinstance(layer, Stateful) and not layer.has_names:
        subject.rewind()
        if written := layer.unnamed_gradients(list(subject.inputs.values()), subject.upstream):
            yield Finding(
                "inconclusive",
                f"backward writes {', '.join(written)} on the object, and that was not checked. "
                "Name each weight and its gradient, as in weights={'W': 'dW'}, or pass weights={} "
                "to check the inputs alone.",
            )
    if not subject.is_adapted and scope.parameters is None:
        known = layer.parameters().values()
        for keys, part in nests.walk(layer, attributes, set()):
            if isinstance(part, Parameter) and part.trainable and part not in known:
                yield Finding(
                    "inconclusive",
                    "Neither the checker nor an optimiser finds this Parameter. Keep it in an "
                    "attribute of a Layer, or in a list or a dict there.",
                    ".".join(map(str, keys)),
                )


def notes(subject: Subject, checked: Container[str]) -> Iterator[str]:
    """Notes that name the floats for which there is no gradient to check."""
    if unchecked := [name for name in _floats(subject) if name not in checked]:
        note = f"{NOT_CHECKED}, for lack of a gradient: {', '.join(unchecked)}."
        if subject.is_adapted and subject.wrt and subject.wrt[0] in checked:
            note += " If a gradient was taken for another input's, name its own in wrt=."
        yield note
    if isinstance(subject.layer, Stateful) and (arrays := subject.layer.unchecked()):
        yield f"{NOT_CHECKED}: {', '.join(arrays)}. Name any weights among them in weights=."
    if nests.flattened(subject.whole_output).size > nests.flattened(subject.first_output).size:
        yield f"{NOT_CHECKED}: the dict in the output, which is taken for metrics."


def _floats(subject: Subject) -> Iterator[str]:
    """The name of each input that may hold floats, and of each array that a Layer keeps."""
    for name in subject.wrt:
        x = subject.inputs[name]
        is_batch = nests.is_data(x) and len(subject.inputs) == 1 and not subject.is_adapted
        if not is_batch:
            yield from (path for path, array in nests.arrays(x, name) if nests.is_float(array))
            yield from (path for path, item in unreadable(x, name) if not nests.is_float(item))
    if not subject.is_adapted:
        for owner, part in {"self": subject.layer, **subject.layer.sublayers()}.items():
            for keys, x in nests.walk(vars(part), seen=set()):
                if is_array(x) and nests.is_float(x):
                    yield f"{owner}{''.join(map(nests.subscript, keys))}, which is no Parameter"
