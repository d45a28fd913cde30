"""Which steps of a backward pass are right, and which could be the first wrong one.

Each value in the forward pass has a true gradient, which finite differences can measure. A value in
the backward pass that equals one of those is right. Of the others, only one that could be changed
so as to make every gradient right can be to blame: that is a *suspect*.
"""

import ast
import re
from contextlib import suppress
from functools import cache

import numpy as np

from scratchqa.gradcheck.adapt.subject import STREAM
from scratchqa.gradcheck.explain.expected_gradients import ExpectedGradients
from scratchqa.gradcheck.explain.instrumentation import Hooks, Site, cut_like, flat, targets_of
from scratchqa.gradcheck.explain.work import Work
from scratchqa.gradcheck.measure.comparison import Comparison
from scratchqa.gradcheck.report import Floats
from scratchqa.utils import nests

_STEP = 1e-6
_MOST_ENTRIES = 300  # of a forward value whose whole gradient is measured


class Steps:
    """The values of both passes. Use it while its hooks are installed."""

    def __init__(self, hooks: Hooks, comparisons: list[Comparison], work: Work) -> None:
        self.hooks, self.work = hooks, work
        self.meter = comparisons[0].meter
        self.rng = np.random.default_rng(STREAM)
        self.true_gradients = {
            c.name: np.where(c.wrong, c.numeric, c.analytic) for c in comparisons
        }
        self.values = {site: v for site, v in hooks.record().items() if flat(v).size}
        self.measured = cache(self._measured)
        self.is_gradient = cache(self._is_gradient)

        # For each forward value, a random direction and the slope along it. One that the output
        # ignores is only there for the gradients, wherever it is computed.
        self.slopes: dict[Site, tuple[Floats, float]] = {}
        for site in self.values:
            if site.in_backward:
                continue
            direction = self.rng.normal(size=flat(self.values[site]).size)
            if slope := self._slope(site, direction):
                self.slopes[site] = direction, slope
        self.forward = {site.statement for site in self.slopes}
        self.backward = [site for site in self.values if site.statement not in self.forward]
        self.copies = {site for site in self.backward if self._is_copy(site)}
        self.right = {site for site in self.backward if self._is_right(site)}

    def named(self) -> dict[Site, bool]:
        """Each last `d_name` that has a matching `name` in forward, and whether it is right."""
        names = {_bare(site.name) for site in self.slopes}
        names |= {_bare(name) for name in self.meter.subject.tensors}
        last = {_bare(site.name): site for site in self.backward}
        matching = [site for name, site in last.items() if _gradient_of(name) & names]
        return {site: self.is_gradient(site) for site in sorted(matching, key=self.backward.index)}

    def suspects(self, expected: ExpectedGradients, limit: float) -> dict[Site, float]:
        """In the order of running, each with the number of directions in which it moves the result.

        The fewer those are, the less likely it is that it could cancel the error by chance.
        """
        wrong = abs(expected.error) > 0
        possible = [site for site in self.backward if site not in self.right]
        possible = [site for site in possible if (self._response(site, expected) != 0)[wrong].all()]
        share = (limit - self.work.done) / max(len(possible), 1)
        ranks = {site: self._rank(site, expected, self.work.done + share) for site in possible}
        return {site: rank for site, rank in ranks.items() if rank}

    def is_confirmed(self, site: Site, expected: ExpectedGradients, limit: float) -> bool:
        """With the true gradient of some forward value in its place, is all that follows right?"""
        for candidate, order in self._forward_candidates(site):
            if self.work.done < limit and flat(self.values[site]).size <= _MOST_ENTRIES:
                parts = cut_like(self.measured(candidate), self.values[candidate])[::order]
                with suppress(Exception):
                    if expected.matches(self.hooks.gradients((site, parts), replace=True)):
                        return True
        return False

    def _is_right(self, site: Site) -> bool:
        """A true gradient, or else zeros to start a sum with, or something that forward had.

        A mask's numbers do not show where it came from, and a new name may be for the wrong thing.
        """
        if site in self.copies:
            return False
        own, subject, node = flat(self.values[site]), self.meter.subject, site.statement.node
        value = getattr(node, "value", None)
        text = _text(value)
        if len(text) > 8 and any(text in _text(statement.node) for statement in self.forward):
            return True  # it repeats an expression of forward
        given = nests.flattened([subject.tensors, subject.inputs, subject.first_output])
        in_forward = flat([given, *(flat(self.values[s]) for s in self.slopes)])
        is_mask = any(isinstance(part, ast.Compare) for part in ast.walk(node))
        is_new_name = isinstance(value, ast.Name) and len(targets_of(node)) == 1
        if _all_among(own, in_forward) and not (is_mask or is_new_name):
            return True
        return not own.any() or self.is_gradient(site)

    def _is_copy(self, site: Site) -> bool:
        """Does it only hand on a gradient? That may be a true one, but of another value."""
        earlier = [s for s in self.backward[: self.backward.index(site)] if self.is_gradient(s)]
        upstream, own = nests.flattened(self.meter.subject.upstream), flat(self.values[site])
        gradients = flat([upstream, *(flat(self.values[s]) for s in earlier)])
        as_named = any(self.is_gradient(site, name) for name in _gradient_of(_bare(site.name)))
        return bool(site.name and own.any()) and not as_named and _all_among(own, gradients)

    def _is_gradient(self, site: Site, of: str | None = None) -> bool:
        """Is it the true gradient of the forward value of that name, or of any?"""
        for candidate, order in self._forward_candidates(site):
            direction, slope = self.slopes[candidate]
            gap = abs(flat(self.values[site][::order]) @ direction - slope)
            if of in (None, _bare(candidate.name)) and gap <= 1e-5 * abs(slope):
                return True
        last = self.values[site][-1].ravel()
        ends = (x for name, x in self.true_gradients.items() if of in (None, _bare(name)))
        return any(nests.close(last, x.ravel(), 1e-5) for x in ends)

    def _forward_candidates(self, site: Site) -> list[tuple[Site, int]]:
        """Forward values of the same sizes. A loop back through time takes them in reverse."""
        sizes = [value.size for value in self.values[site]]
        orders = (-1, 1) if len(sizes) > 1 else (1,)
        return [
            (candidate, order)
            for candidate in self.slopes
            for order in orders
            if sizes == [value.size for value in self.values[candidate]][::order]
        ]

    def _slope(self, site: Site, direction: Floats) -> float:
        try:
            steps = (cut_like(t * direction, self.values[site]) for t in (_STEP, -_STEP))
            ahead, behind = (self.hooks.output((site, step)) for step in steps)
            return float(self.meter.upstream @ (ahead - behind)) / (2 * _STEP)
        except Exception:  # a mask that serves as an index cannot be moved
            return np.nan

    def _measured(self, site: Site) -> Floats:
        """The true gradient of a forward value, entry by entry."""
        return np.array([self._slope(site, unit) for unit in np.eye(flat(self.values[site]).size)])

    def _response(
        self, site: Site, expected: ExpectedGradients, seed: int = 0, step: float = 1e-3
    ) -> Floats:
        """How the gradients move with one random change of this value. NaN if it cannot change."""
        direction = np.random.default_rng([*STREAM, seed]).normal(size=flat(self.values[site]).size)
        try:
            moved = self.hooks.gradients((site, cut_like(step * direction, self.values[site])))
            return (expected.vector(moved) - expected.claimed) / step
        except Exception:
            return expected.error * np.nan

    def _rank(self, site: Site, expected: ExpectedGradients, limit: float) -> float:
        """Of how many such responses is the error a sum? 0 if of none, and infinity if unknown."""
        response, rest = self._response(site, expected, step=1), expected.error
        if not nests.close(response, self._response(site, expected), 1e-6):
            return np.inf  # the gradients are not linear in this value
        basis = np.zeros((0, rest.size))
        while self.work.done < limit:
            new = response - basis.T @ (basis @ response)
            new -= basis.T @ (basis @ new)  # twice, to remove the rounding error of the first
            if np.linalg.norm(new) <= 1e-8 * np.linalg.norm(response):
                return 0
            basis = np.vstack([basis, new / np.linalg.norm(new)])
            self.work.add_numbers(basis.size)
            rest = rest - basis[-1] * (basis[-1] @ rest)
            if abs(rest).max() <= expected.tolerance * abs(expected.error).max():
                return len(basis)
            response = self._response(site, expected, len(basis), step=1)
        return np.inf


def _all_among(values: Floats, others: Floats) -> bool:
    """Are these numbers all among those, in whatever shape and order?"""
    return bool(np.isin(values.round(10), others.round(10)).all())


def _text(node: ast.AST | None) -> str:
    return ast.unparse(node).replace("self.", "") if node else ""


def _bare(name: str) -> str:
    """The name without its owner or its index: "self.h[t]" is "h"."""
    return re.sub(r"\[.*", "", name).removeprefix("self.")


def _gradient_of(name: str) -> set[str]:
    """The names of which this may be the gradient."""
    forms = "d(.+)", "d_(.+)", "grad_(.+)", "g(.+)", "g_(.+)", "dL_?d(.+)", "(.*)_grad"
    matches = [re.fullmatch(form, name) for form in forms]
    return {match[1] for match in matches if match}
