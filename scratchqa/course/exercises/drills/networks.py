"""Exercises in which a learner writes the backward pass of one of the models' own networks."""

from copy import deepcopy
from typing import Any

import numpy as np

from scratchqa.layer import Layer
from scratchqa.models import Model
from scratchqa.models.toy_data import toy_data


def backward_fault(kind: type[Model], plain: type[Layer], changes: dict[str, Any], own: Any) -> str:
    """Which weights of a tiny model get the wrong gradient, with `own` in the place of `plain`."""
    if not (isinstance(own, type) and issubclass(own, plain)):
        return f"Keep the line that makes your class a subclass of {plain.__name__}."
    spec, corpus = toy_data("ranking", np.random.default_rng(0))
    model = kind.build(kind.settings_from(changes).given_source(False), spec, 0)
    batch = model.training_batches(model.prepare(corpus), np.random.default_rng(0), 1)[0]
    theirs = deepcopy(model)
    for part in theirs.sublayers().values():
        part.__class__ = own if type(part) is plain else type(part)
    for one in (model, theirs):
        one(batch)[1](one.loss_weights)
    found = theirs.weights()
    wrong = {
        name.removeprefix("shared.").split(".")[0]: None
        for name, p in model.weights().items()
        if p.trainable and not np.allclose(found[name].grad, p.grad, rtol=1e-3, atol=1e-6)
    }
    if not wrong:
        return ""
    return (
        f"The weights inside these parts get the wrong gradient: {', '.join(wrong)}.\n"
        "Look at the steps that forward takes after them. Was one left out, or "
        "was a value\nused in more places than its gradient has terms?"
    )
