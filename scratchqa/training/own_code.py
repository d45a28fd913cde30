"""Before training with a user's code: is it right, and will it count?"""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from numpy.random import Generator

from scratchqa.gradcheck.examples import check_cases
from scratchqa.layer import Case, Layer
from scratchqa.layers.library import library_layers
from scratchqa.models import MODELS, Model
from scratchqa.models.own.model import OwnModel, model_example
from scratchqa.models.swapping import replaced_by, replacements
from scratchqa.training.usage import Run, Usage, usage
from scratchqa.utils.nests import flattened
from scratchqa.utils.progress import Progress

_EXAMPLES = 3  # for each gradient check


def review(model: Model, layers: Sequence[type[Layer]], source: bool, report: Progress) -> None:
    """Warn of wrong gradients, and say which of the user's layers training really depends on."""
    cases = {
        own: partial(_example, type(model), plain, own)
        for plain, own in replacements(layers).items()
    }
    run = Run(type(model), model.settings, model.spec.task, source)
    if isinstance(model, OwnModel):  # which may count on the real width
        run = run._replace(width=model.spec.vectors.width)
        cases[model.scorer_class] = partial(model_example, model.scorer_class, run.width)
    for cls, draw in cases.items():
        checked = check_cases(cls.__name__, draw, examples=_EXAMPLES)
        if not (checked.ok or checked.inconclusive):
            report.warn(f"Your {cls.__name__} fails its gradient check.\n{checked}")
        for note in checked.notes if checked.ok else ():
            report.say(f"Note on your {cls.__name__}: {note}")
    if isinstance(model, OwnModel) and _is_random(model.scorer_class, run.width):
        report.warn(
            f"Your {model.name} gives a pair different scores each time, even in prediction. Build "
            "each Dropout in __init__, or draw random numbers only if self.training."
        )
    if layers and report.shown:
        for line in notes(run, layers):
            report.say(line)


def notes(run: Run, layers: Sequence[type[Layer]]) -> Iterator[str]:
    """Which layers the run uses and which gradients it discards, each with its remedy."""
    found = usage(run, layers)
    if found:
        yield f"Using your {', '.join(found)}."
    if found.keys() == {cls.__name__ for cls in layers} and not any(found.values()):
        return
    # The library's code stands in for the user's, which may be slow.
    stand_ins = [type(own.__name__, (plain,), {}) for plain, own in replacements(layers).items()]
    others = {remedy: usage(other, stand_ins) for remedy, other in run.variations()}
    for name in (cls.__name__ for cls in layers):
        lost = found.get(name, [])
        if name in found and not lost:
            continue
        remedies = [remedy for remedy, other in others.items() if _keeps(other, name, lost)]
        remedy = _remedy(remedies, _users(name, stand_ins, lost))
        if lost:
            yield (
                f"The gradient that your {name} gives for {' and '.join(lost)} is discarded: it "
                f"changes no weight. {remedy}"
            )
        else:
            yield f"Not using your {name}: this {run.kind.name} has no such layer. {remedy}"


def _example(kind: type[Model], plain: type[Layer], own: type[Layer], rng: Generator) -> Case:
    """A layer is checked alone, and a part of a network inside a tiny model."""
    if plain in library_layers().values():
        with replaced_by([own]):
            return plain.example(rng)
    model, inputs = kind.example(rng)
    for part in model.sublayers().values():
        part.__class__ = own if type(part) is plain else type(part)
    return model, inputs


def _is_random(cls: type[Layer], width: int) -> bool:
    layer, inputs = model_example(cls, width, np.random.default_rng(0))
    first, second = (flattened(layer.eval()(*inputs)[0]) for _ in range(2))
    return not np.array_equal(first, second, equal_nan=True)


def _keeps(found: Usage, name: str, lost: Sequence[str]) -> bool:
    return name in found and (not lost or len(found[name]) < len(lost))


def _users(name: str, layers: Sequence[type[Layer]], lost: Sequence[str]) -> Iterator[str]:
    """The models that use the layer, and more of its gradients, by default."""
    for kind in MODELS.values():
        settings = kind.settings_from({}).given_source(False)
        if _keeps(usage(Run(kind, settings, "ranking", False), layers), name, lost):
            yield kind.name


def _remedy(remedies: Sequence[str], users: Iterator[str]) -> str:
    if remedies:
        return f"To change that, {remedies[0]}."
    elsewhere = " or ".join(users)
    return f"No one setting changes that{f', but training {elsewhere} does' if elsewhere else ''}."
