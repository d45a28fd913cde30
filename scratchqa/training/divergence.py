"""Finding where a NaN first arose."""

import numpy as np

from scratchqa.models import Model
from scratchqa.models.spec import Step
from scratchqa.utils.hooks import Call, watching
from scratchqa.utils.nests import flattened

_LARGE = 1e6  # inputs beyond this show that training has diverged, whichever layer then overflows
_DIVERGED = "Lower learning_rate."


def first_culprit(model: Model, step: Step) -> tuple[str, str]:
    """Run a batch again. Returns the first pass that gives NaN or infinity, and the remedy."""
    culprits: list[tuple[str, str]] = []

    def see(call: Call) -> None:
        if call.method == "forward":
            given, made = flattened(call.arguments), call.result[0]
        else:
            given = flattened(call.arguments[1])
            made = [call.result, *(p.grad for p in call.layer.parameters().values() if p.trainable)]
        if culprits or np.isfinite(flattened(made)).all():
            return
        cls, largest = type(call.layer), abs(given).max(initial=0)
        place = f"{cls.__name__}.{call.method}, at {call.path.removeprefix('network.')}"
        if cls.__module__.startswith("scratchqa.") or not largest < _LARGE:
            culprits.append((place, _DIVERGED))
            return
        remedy = (
            f"That pass was given no number beyond {largest:.3g}, so look in it for exp of a large "
            "number, or the log of a probability that float32 rounds to 0."
        )
        culprits.append((f"your {place}", remedy))

    model.zero_grad()
    with watching(model, see):
        model(step)[1](1.0)
    return culprits[0] if culprits else ("the size of the gradient", _DIVERGED)
