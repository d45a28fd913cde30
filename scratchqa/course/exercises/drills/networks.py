"""Exercises in which a learner writes the backward pass of one of the models' own networks."""

from typing import Any

import numpy as np

from scratchqa.layer import Layer, Parameter
from scratchqa.models import Model
from scratchqa.models.toy_data import toy_data
from scratchqa.tasks import Ranking


def backward_fault(kind: type[Model], plain: type[Layer], changes: dict[str, Any], own: Any) -> str:
    """Which weights of a tiny model get the wrong gradient, with `own` in the place of `plain`."""
    if not (isinstance(own, type) and issubclass(own, plain)):
        return f"Keep the line that makes your class a subclass of {plain.__name__}."
    spec, corpus = toy_data(Ranking(), np.random.default_rng(0))
    settings = kind.settings_from(changes).given_source(False)
    ours, theirs = kind.build(settings, spec, 0), kind.build(settings, spec, 0, [own])
    step = ours.steps(ours.prepare(corpus), np.random.default_rng(0), 1)[0]
    for model in ours, theirs:
        _, back = model(step)
        back(1.0)
    wanted, found = _parameters(ours, plain), _parameters(theirs, plain)
    wrong = {
        name.split(".")[0]: None
        for name, p in wanted.items()
        if p.trainable and not np.allclose(found[name].grad, p.grad, rtol=1e-3, atol=1e-6)
    }
    if not wrong:
        return ""
    return (
        f"The weights inside these parts get the wrong gradient: {', '.join(wrong)}.\n"
        "Look at the steps that forward takes after them. Was one left out, or "
        "was a value\nused in more places than its gradient has terms?"
    )


def _parameters(model: Model, cls: type[Layer]) -> dict[str, Parameter]:
    """Those of the model's part of this class."""
    return next(part for part in model.sublayers().values() if isinstance(part, cls)).parameters()
