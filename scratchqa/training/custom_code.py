"""Before training with a user's code: is it right, and will it count?"""

from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from scratchqa.gradcheck.examples import check_cases
from scratchqa.layer import Case, Layer
from scratchqa.layers.library import library_layers
from scratchqa.models import MODELS, Model, Scorer
from scratchqa.models.custom.model import CustomModel
from scratchqa.models.replacement import replaced_by, replacements
from scratchqa.models.toy_data import toy_data
from scratchqa.tasks import Ranking
from scratchqa.training.layer_usage import Run, Usage, usage
from scratchqa.utils.errors import ContractError, InputError, warn
from scratchqa.utils.nests import describe, flattened
from scratchqa.utils.progress import Progress

_EXAMPLES = 3  # for each gradient check


def as_loss(loss: Any) -> Layer | None:
    """What a user gave as `loss`, once it is known to be a layer."""
    if loss is None or isinstance(loss, Layer):
        return loss
    raise InputError(
        f"'loss' takes a layer that is already built, as in loss=MyLoss(), and not {loss!r}. Its "
        "forward(scores, labels) gives one number, and its backward (d_scores, None)."
    )


def review(
    model: Model, layers: Sequence[type[Layer]], loss: Layer | None, source: bool, report: Progress
) -> None:
    """Warn of wrong gradients, and say which of the user's layers training really depends on."""
    cases: dict[type, Callable[[Generator], Case]] = {
        own: partial(_example, type(model), plain, own)
        for plain, own in replacements(layers).items()
    }
    run = Run(type(model), model.settings, model.spec.task, source, loss)
    if isinstance(model, CustomModel):  # which may count on the real width
        run = run._replace(width=model.spec.vectors.width)
        sizes = model.settings, run.width, run.task.outputs
        cases[model.scorer_class] = partial(model.scorer_example, *sizes)
    if loss and isinstance(model, Scorer):
        cases[type(loss)] = partial(_loss_example, loss, model)
        _check_loss(*_loss_example(loss, model, np.random.default_rng(0)))
    for cls, draw in cases.items():
        checked = check_cases(cls.__name__, draw, examples=_EXAMPLES)
        if not (checked.ok or checked.inconclusive):
            warn(f"Your {cls.__name__} fails its gradient check.\n{checked}")
        for note in checked.notes if checked.ok else ():
            report.say(f"Note on your {cls.__name__}: {note}")
    if isinstance(model, CustomModel) and _is_random(cases[model.scorer_class]):
        warn(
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
    with replaced_by([own]):
        return plain.example(rng) if plain in library_layers().values() else kind.example(rng)


def _loss_example(loss: Layer, model: Scorer, rng: Generator) -> Case:
    """Random scores for a few pairs, and their targets in the form that the loss asks for."""
    task = model.task
    _, corpus = toy_data(task, rng)
    pairs = np.arange(len(corpus.candidates))
    targets = task.targets(model.target_form, corpus, corpus.labels.values, pairs)
    scores = rng.normal(size=len(pairs) if task.outputs == 1 else (len(pairs), task.outputs))
    return deepcopy(loss), (scores, targets)


def _check_loss(loss: Layer, inputs: tuple[Any, ...]) -> None:
    name, (value, back) = type(loss).__name__, loss(*inputs)
    if np.ndim(value):
        raise ContractError(
            f"{name}.forward must give one number, the mean over the batch, not {describe(value)}."
        )
    d_inputs = back(1.0)
    if not isinstance(d_inputs, tuple) or np.shape(d_inputs[0]) != inputs[0].shape:
        raise ContractError(
            f"{name}.backward must return (d_scores, None), where d_scores has the shape of the "
            f"scores, and not {describe(d_inputs)}."
        )


def _is_random(draw: Callable[[Generator], Case]) -> bool:
    layer, inputs = draw(np.random.default_rng(0))
    first, second = (flattened(layer.eval()(*inputs)[0]) for _ in range(2))
    return not np.array_equal(first, second, equal_nan=True)


def _keeps(found: Usage, name: str, lost: Sequence[str]) -> bool:
    return name in found and (not lost or len(found[name]) < len(lost))


def _users(name: str, layers: Sequence[type[Layer]], lost: Sequence[str]) -> Iterator[str]:
    """The models that use the layer, and more of its gradients, by default."""
    for kind in MODELS.values():
        settings = kind.settings_from({}).given_source(False)
        task = Ranking() if issubclass(kind, Scorer) else kind.toy_task(np.random.default_rng(0))
        if _keeps(usage(Run(kind, settings, task, False), layers), name, lost):
            yield kind.name


def _remedy(remedies: Sequence[str], users: Iterator[str]) -> str:
    if remedies:
        return f"To change that, {remedies[0]}."
    if others := " or ".join(users):
        return f"No one setting changes that, but training {others} does."
    return "No one setting changes that."
