"""Finding where a NaN first arose."""

from typing import Any

import numpy as np

from scratchqa.models import Model
from scratchqa.nests import flattened
from scratchqa.watch import Call, watching


def first_culprit(model: Model, batch: Any) -> str:
    """Run a batch again, and name the first pass that gives NaN or infinity."""
    culprits: list[str] = []

    def see(call: Call) -> None:
        if call.method == "forward":
            made = call.result[0]
        else:
            made = [call.result, *(p.grad for p in call.layer.parameters().values() if p.trainable)]
        if not culprits and not np.isfinite(flattened(made)).all():
            culprits.append(f"{type(call.layer).__name__}.{call.method}, at {call.path}")

    model.zero_grad()
    with watching(model.network, see):
        model(batch)[1](model.loss_weights)
    return culprits[0] if culprits else "the size of the gradient"
