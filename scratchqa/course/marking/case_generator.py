"""Drawing a layer's test cases: ordinary inputs, and some for each rule that it must keep.

They come from the layer's `example` by fixed seeds, so every learner meets the same shapes,
settings and edges. A course's seed only adds a few cases with other values, which no one can
answer from memory.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, replace
from inspect import signature
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array, is_array
from scratchqa.course.marking.test_cases import TWICE, Edge, TestCase
from scratchqa.gradcheck.adapt.adapter import input_names
from scratchqa.gradcheck.examples import build_example
from scratchqa.layer import Layer
from scratchqa.ragged import Ragged, values_of
from scratchqa.utils import nests

ORDINARY, PER_RULE, PRIVATE = 7, 2, 3  # how many test cases there are of each kind
_DRAWS = 150  # of the layer's example, to choose those from
LONG = "long sequences"

Amendment: TypeAlias = Callable[[list[TestCase]], list[TestCase]]


@dataclass(frozen=True)
class Subject:
    """A layer that is known to be right, and how to test others against it."""

    right: type[Layer]
    edges: tuple[Edge, ...] = ()
    training: bool = True  # the mode of all test cases but one, which is always in prediction
    amend: Amendment = list  # from the public cases that are drawn, those to use


class Draft(NamedTuple):
    """A test case, before its numbers are drawn."""

    arguments: dict[str, Any]  # of __init__, by name; under "*", those that have no default
    weights: dict[str, Array]
    inputs: tuple[Any, ...]
    training: bool
    rule: str = ""
    calls: int = 1


def public_cases(subject: Subject) -> list[TestCase]:
    """Ordinary ones first, and of those the smallest."""
    right, rng, examples = subject.right, np.random.default_rng(0), _examples(subject)
    cases = [_drawn(right, draft, rng) for draft in examples]
    for draft in _variations(subject, [draft for draft in examples if not draft.rule]):
        with suppress(Exception):  # an instructor's layer need not take every variation
            case = _drawn(right, draft, rng)
            case.forward(case.build(right))
            cases.append(case)
    return subject.amend(cases)


def private_cases(public: list[TestCase], seed: int) -> list[TestCase]:
    """The largest ordinary cases, with other values."""
    rng, largest = np.random.default_rng(seed), [c for c in public if not c.rule][-PRIVATE:]
    return [
        replace(c, calls=_varied(c.calls, rng), upstreams=_varied(c.upstreams, rng), private=True)
        for c in largest
    ]


def _examples(subject: Subject) -> list[Draft]:
    """Some of the layer's own examples: ordinary ones, and ones that test just one rule."""
    drafts = [_example(subject, seed) for seed in range(_DRAWS)]
    tested = [_rules_tested(subject.right, draft) for draft in drafts]
    always = frozenset.intersection(*tested)  # what every example has is ordinary
    seen: Counter[frozenset[tuple[str, int]]] = Counter()
    chosen = []
    for draft, own in zip(drafts, (some - always for some in tested)):
        rules = {rule for rule, _ in own}
        seen[own] += 1
        if len(rules) <= 1 and seen[own] <= (PER_RULE if own else ORDINARY):
            chosen.append(draft._replace(rule=min(rules, default="")))
    chosen.sort(key=lambda draft: (draft.rule, nests.flattened(draft.inputs).size))
    if all(draft.rule for draft in chosen):  # with no ordinary example, no rule can be told apart
        return [draft._replace(rule="") for draft in chosen]
    return chosen


def _example(subject: Subject, seed: int) -> Draft:
    """The layer's example, with the arguments that it was built from."""
    right, noted = subject.right, {}

    def __init__(layer: Layer, *arguments: Any, **options: Any) -> None:
        given = signature(right).bind(*arguments, **options).arguments
        settings = {name: given[name] for name in _defaults(right) if name in given}
        places = [name for name in signature(right).parameters if name not in _defaults(right)]
        noted.update(deepcopy({"*": arguments[: len(places)], **options, **settings}))
        right.__init__(layer, *arguments, **options)

    noting = type(right.__name__, (right,), {"__init__": __init__})
    layer, inputs = build_example(noting, np.random.default_rng(seed))
    weights = {name: p.value for name, p in layer.parameters().items()}
    return Draft(noted, weights, inputs, subject.training)


def _defaults(right: type[Layer]) -> dict[str, Any]:
    parameters = signature(right).parameters.values()
    return {p.name: p.default for p in parameters if p.default is not p.empty}


def _rules_tested(right: type[Layer], draft: Draft) -> frozenset[tuple[str, int]]:
    """Each rule comes with the place of the input that it is about."""
    rules = set()
    for place, x in enumerate(draft.inputs):
        if isinstance(x, Ragged) and 0 in x.lengths:
            rules.add(("an empty sequence", place))
    for name, default in _defaults(right).items():
        if not np.array_equal(draft.arguments.get(name, default), default):
            rules.add((f"the setting {name}", 0))
    return frozenset(rules)


def _variations(subject: Subject, ordinary: list[Draft]) -> Iterator[Draft]:
    """The largest ordinary draft, changed so as to test each rule in turn."""
    draft = ordinary[-1]
    yield draft._replace(rule=TWICE, calls=2)
    yield draft._replace(rule="prediction, where self.training is false", training=False)
    for name, default in _defaults(subject.right).items():
        if isinstance(default, bool | float):
            other = not default if isinstance(default, bool) else 0.3 + default / 10
            arguments = draft.arguments | {name: other}
            yield draft._replace(rule=f"the setting {name}", arguments=arguments)

    first = draft.inputs[0]
    if not (isinstance(first, Ragged) or (is_array(first) and first.ndim)):
        return
    many = _resized(draft, count=11)
    yield _resized(draft, count=1)._replace(rule="one row")
    yield many._replace(rule="many rows")
    if any(isinstance(x, Ragged) for x in draft.inputs):
        yield _resized(draft, count=2, stretch=6)._replace(rule=LONG)

    for edge in (edge for edge in Edge if edge in subject.edges):
        if edge == Edge.LARGE:
            yield from (one._replace(rule=edge) for one in [*ordinary[-2:], many])
        elif edge == Edge.SOFT_LABELS:
            yield draft._replace(rule=edge, inputs=(first, np.full(len(first), 0.4)))
        else:
            yield draft._replace(rule=edge)


def _resized(draft: Draft, count: int, stretch: int = 1) -> Draft:
    """`count` of its rows or sequences, with repeats if need be, each `stretch` times as long."""
    first, *others = draft.inputs
    length = len(first)
    for x in others:  # as a loss's scores are, the rows may be divided among another's sequences
        if is_array(first) and isinstance(x, Ragged) and len(x) < length == len(x.values):
            grouped = _resized(draft._replace(inputs=(x.like(first), *others)), count, stretch)
            return draft._replace(inputs=(grouped.inputs[0].values, *grouped.inputs[1:]))
    chosen = np.arange(count) % length

    def resized(x: Any) -> Any:
        if isinstance(x, Ragged):
            x = x.take(chosen)
            return Ragged(x.values.repeat(stretch, axis=0), x.lengths * stretch)
        return x[chosen] if is_array(x) and x.shape[:1] == (length,) else x

    return draft._replace(inputs=tuple(map(resized, draft.inputs)))


def _drawn(right: type[Layer], draft: Draft, rng: Generator) -> TestCase:
    dtype, scale = (np.float32, 100) if draft.rule == Edge.LARGE else (np.float64, 1)

    def cast(x: Array, scale: float = 1) -> Array:
        return np.asarray(scale * x, dtype) if nests.is_float(x) else x

    # A bias of zero could be left out unnoticed.
    weights = {k: cast(x + rng.uniform(0.1, 0.4, x.shape)) for k, x in draft.weights.items()}
    case = TestCase(draft.rule, draft.arguments, draft.training, weights, [], [])
    names = input_names(case.build(right), len(draft.inputs))
    for _ in range(draft.calls):
        inputs = nests.mapped(lambda x: cast(x, scale), _varied(draft.inputs, rng))
        if draft.rule == Edge.ZERO:
            values_of(inputs[0])[0] = 0
        if draft.rule == Edge.EQUAL:
            values_of(inputs[0])[0] = 1
        output, _ = case.build(right)(*deepcopy(inputs))
        case.calls.append(dict(zip(names, inputs)))
        case.upstreams.append(nests.mapped(lambda y: cast(rng.normal(size=y.shape)), output))
    if draft.rule == Edge.SOFT_LABELS:
        return replace(case, constants=tuple(names[1:]))
    return case


def _varied(nest: Any, rng: Generator) -> Any:
    """Other values of the same signs, so that an input stays inside its layer's domain."""
    return nests.mapped(
        lambda x: x * rng.uniform(0.5, 1.5, x.shape) if nests.is_float(x) else x, nest
    )
