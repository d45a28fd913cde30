"""The trials of a layer: ordinary inputs, and some for each rule that its starter states.

They are drawn from the layer's `example` by fixed seeds, so every learner meets the same shapes,
settings and edges. A course's seed only adds a few trials with other values, which no one can
answer from memory.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from inspect import signature
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array, is_array
from scratchqa.course.trial import LARGE, Trial
from scratchqa.gradcheck.adapt.adapter import input_names
from scratchqa.gradcheck.examples import build_example
from scratchqa.layer import Layer
from scratchqa.layers import SelfAttention
from scratchqa.ragged import Ragged, values_of
from scratchqa.utils import nests

ORDINARY, PRIVATE = 7, 3  # trials of those kinds; each edge that the example draws gets two
EMPTY, ZERO = "an empty sequence", "a zero vector"
TWICE = "two calls before either backward pass"


class Draft(NamedTuple):
    arguments: dict[str, Any]  # by name, and under "*" those that have no default
    weights: dict[str, Array]
    inputs: tuple[Any, ...]


def public_trials(right: type[Layer]) -> list[Trial]:
    """Ordinary ones first, and of those the smallest."""
    rng, drafts = np.random.default_rng(0), [_draft(right, seed) for seed in range(150)]
    edges = [_edges(right, draft) for draft in drafts]
    always = set.intersection(*edges)  # what every example has is no edge
    seen: Counter[frozenset[tuple[str, int]]] = Counter()
    chosen = []
    for draft, own in zip(drafts, (frozenset(some - always) for some in edges)):
        rules = {rule for rule, _ in own}
        seen[own] += 1
        if len(rules) <= 1 and seen[own] <= (2 if own else ORDINARY):
            chosen.append((min(rules, default=""), draft))
    chosen.sort(key=lambda pair: (pair[0], nests.flattened(pair[1].inputs).size))
    if chosen[0][0]:  # no example is free of edges, so none can be told apart
        chosen = [("", draft) for _, draft in chosen]
    trials = [_trial(right, rule, draft, rng) for rule, draft in chosen]

    ordinary = [draft for rule, draft in chosen if not rule]
    for rule, draft, changes in _variations(right, ordinary):
        with suppress(Exception):  # an instructor's layer need not take every variation
            trial = _trial(right, rule, draft, rng, **changes)
            trial.forward(trial.build(right))
            trials.append(trial)
    return trials


def private_trials(public: list[Trial], seed: int) -> list[Trial]:
    """The largest ordinary trials, with other values."""
    rng = np.random.default_rng(seed)
    return [
        replace(t, calls=_stirred(t.calls, rng), upstreams=_stirred(t.upstreams, rng), private=True)
        for t in [trial for trial in public if not trial.rule][-PRIVATE:]
    ]


def _draft(right: type[Layer], seed: int) -> Draft:
    noted = {}

    def __init__(layer: Layer, *arguments: Any, **options: Any) -> None:
        given = signature(right).bind(*arguments, **options).arguments
        settings = {name: given[name] for name in _defaults(right) if name in given}
        places = [name for name in signature(right).parameters if name not in _defaults(right)]
        noted.update(deepcopy({"*": arguments[: len(places)], **options, **settings}))
        right.__init__(layer, *arguments, **options)

    noting = type(right.__name__, (right,), {"__init__": __init__})
    layer, inputs = build_example(noting, np.random.default_rng(seed))
    return Draft(noted, {name: p.value for name, p in layer.parameters().items()}, inputs)


def _defaults(right: type[Layer]) -> dict[str, Any]:
    parameters = signature(right).parameters.values()
    return {p.name: p.default for p in parameters if p.default is not p.empty}


def _edges(right: type[Layer], draft: Draft) -> set[tuple[str, int]]:
    """Each rule that a draft would try, with the place of the input that it is about."""
    sequences = [(n, x) for n, x in enumerate(draft.inputs) if isinstance(x, Ragged)]
    return {(EMPTY, n) for n, x in sequences if 0 in x.lengths} | {
        (f"the setting {name}", 0)
        for name, default in _defaults(right).items()
        if not np.array_equal(draft.arguments.get(name, default), default)
    }


def _variations(right: type[Layer], ordinary: list[Draft]) -> Iterator[tuple[str, Draft, Any]]:
    draft, stated = ordinary[-1], " ".join((right.__doc__ or "").split())
    first, *rest = draft.inputs
    yield TWICE, draft, {"calls": 2}
    yield "prediction, where self.training is false", draft, {"training": False}
    for name, default in _defaults(right).items():
        if isinstance(default, bool | float):
            other = not default if isinstance(default, bool) else 0.3 + default / 10
            changed = draft._replace(arguments=draft.arguments | {name: other})
            yield f"the setting {name}", changed, {}
    if not (isinstance(first, Ragged) or (is_array(first) and first.ndim)):
        return
    yield "one row", _resized(draft, 1, 1), {}
    yield "many rows", (many := _resized(draft, 11, 1)), {}
    if any(isinstance(x, Ragged) for x in draft.inputs):
        yield "long sequences", _resized(draft, 2, 6), {}
    for one in [*ordinary[-2:], many] if "must not overflow" in stated else ():
        yield LARGE, one, {}
    for words, rule, row in ("zero vector", ZERO, 0), ("equal entries", "equal entries", 1):
        if words in stated:
            yield rule, draft, {"first_row": row}
    if "a probability between" in stated:
        soft = draft._replace(inputs=(first, np.full(len(first), 0.4)))
        yield "labels between 0 and 1", soft, {"constants": len(rest)}


def _resized(draft: Draft, count: int, times: int) -> Draft:
    """So many of its rows or sequences, with repeats if need be, each so many times as long."""
    length = len(draft.inputs[0])
    chosen = np.arange(count) % length

    def resized(x: Any) -> Any:
        if isinstance(x, Ragged):
            return Ragged((x := x.take(chosen)).values.repeat(times, axis=0), x.lengths * times)
        return x[chosen] if is_array(x) and x.shape[:1] == (length,) else x

    return draft._replace(inputs=tuple(map(resized, draft.inputs)))


def _trial(right: type[Layer], rule: str, draft: Draft, rng: Generator, **changes: Any) -> Trial:
    dtype, scale = (np.float32, 100) if rule == LARGE else (np.float64, 1)

    def cast(x: Array, scale: float = 1) -> Array:
        return np.asarray(scale * x, dtype) if nests.is_float(x) else x

    # A bias of zero could be left out unnoticed.
    weights = {k: cast(x + rng.uniform(0.1, 0.4, x.shape)) for k, x in draft.weights.items()}
    # Dropout's draws follow the layout of the attention weights, which is the learner's choice.
    training = changes.get("training", right is not SelfAttention)
    trial = Trial(rule, draft.arguments, training, weights, [], [])
    names = input_names(trial.build(right), len(draft.inputs))
    for _ in range(changes.get("calls", 1)):
        inputs = nests.mapped(lambda x: cast(x, scale), _stirred(draft.inputs, rng))
        if "first_row" in changes:
            values_of(inputs[0])[0] = changes["first_row"]
        output, _ = trial.build(right)(*deepcopy(inputs))
        trial.calls.append(dict(zip(names, inputs)))
        trial.upstreams.append(nests.mapped(lambda y: cast(rng.normal(size=y.shape)), output))
    return replace(trial, constants=tuple(names[len(names) - changes.get("constants", 0) :]))


def _stirred(nest: Any, rng: Generator) -> Any:
    """Other values of the same signs, so that an input stays inside its layer's domain."""
    return nests.mapped(
        lambda x: x * rng.uniform(0.5, 1.5, x.shape) if nests.is_float(x) else x, nest
    )
