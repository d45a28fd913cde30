"""The line at which a gradient first goes wrong. Where the evidence is divided, none is named."""

import math
from typing import NamedTuple

from scratchqa.gradcheck.explain.backward_steps import Steps
from scratchqa.gradcheck.explain.edits import assignment_edits, small_edits
from scratchqa.gradcheck.explain.expected_gradients import ExpectedGradients
from scratchqa.gradcheck.explain.fixes import Fix, Round, find_fixes, protecting
from scratchqa.gradcheck.explain.instrumentation import Hooks
from scratchqa.gradcheck.explain.larger_edits import FAMILIES, missing_factors
from scratchqa.gradcheck.explain.source import Statement, fed_by, statements_run
from scratchqa.gradcheck.explain.work import Work
from scratchqa.gradcheck.measure.comparison import Comparison

WORK = 10_000_000  # for the whole search, which then takes about three seconds
_UNLIKELY = "constant", "flag", "extra", "step", "swap"  # these often make up for another mistake


class Blame(NamedTuple):
    """The statement that is wrong, and its fix if one was found."""

    statement: Statement
    fix: Fix | None


class Evidence(NamedTuple):
    """About one mistake, which spoils the gradients of these tensors."""

    tensors: list[str]
    expected: ExpectedGradients
    suspects: dict[Statement, float]  # with their ranks, in the order of running
    confirmed: list[Statement]  # given the true gradient, all that follows these is right

    @property
    def likeliest(self) -> list[Statement]:
        """The first suspect, if it stands out.

        It does if it is alone, or cancels the error in fewer directions than any other, or is the
        local derivative that the one confirmed step uses.
        """
        order, ranks = list(self.suspects), list(self.suspects.values())
        if len(order) == 2 and self.confirmed == order[1:] and ranks[0] < math.inf:
            return order[:1]
        if all(ranks[0] < rank for rank in ranks[1:]):
            return order[:1]
        return []


def locate(comparisons: list[Comparison]) -> tuple[dict[str, Blame], dict[str, bool]]:
    """The statement to blame for each wrong tensor, and which of the named steps are right."""
    subject = comparisons[0].meter.subject
    statements, hooks = statements_run(subject), Hooks(subject)
    work = Work(subject)
    blames: dict[str, Blame] = {}
    with protecting(statements):
        with hooks.installed(statements):
            steps = Steps(hooks, comparisons, work)
            named = steps.named()
            mistakes = _mistakes(steps, comparisons, WORK / 3)
        for number, evidence in enumerate(mistakes):
            if blames.keys() >= set(evidence.tensors):
                continue
            share = (WORK - work.done) / (len(mistakes) - number)  # of what is left
            rounds = _rounds(evidence, steps, statements)
            fixes = find_fixes(steps.meter, evidence.expected, rounds, work, work.done + share)
            if fixes:
                best = _most_likely(fixes, evidence, [site.statement for site in named])
                if best:
                    blames |= dict.fromkeys(evidence.tensors, Blame(best.statement, best))
            elif evidence.likeliest and (
                number == 0 or evidence.likeliest == evidence.confirmed[:1]
            ):
                blames |= dict.fromkeys(evidence.tensors, Blame(evidence.likeliest[0], None))
    # A d_name that is not the gradient of name may be a right part of it, unless the mistake leads
    # to it. With no line to blame, there is no telling.
    spoiled = fed_by({blame.statement for blame in blames.values()}, statements)
    return blames, {site.name: ok for site, ok in named.items() if ok or site.statement in spoiled}


def _most_likely(fixes: list[Fix], evidence: Evidence, named: list[Statement]) -> Fix | None:
    """Where edits of several lines would each do, the one that the evidence favours, if any."""
    fixes = [fix for fix in fixes if fix.kind not in _UNLIKELY] or fixes
    confirmed = [fix for fix in fixes if fix.statement in evidence.confirmed]
    first, *others = fixes
    if others and first.kind in ("factor", "swap") and first.statement in evidence.suspects:
        return next((fix for fix in confirmed if fix.statement in named), None)
    if first.kind != "term":
        return first
    return confirmed[0] if confirmed else fixes[-1]


def _mistakes(steps: Steps, comparisons: list[Comparison], limit: float) -> list[Evidence]:
    """One for all the wrong tensors; and if no value could be behind them all, one for each."""

    def evidence(wrong: list[Comparison]) -> Evidence:
        expected = ExpectedGradients([c for c in comparisons if c in wrong or not c.wrong.any()])
        ranks = steps.suspects(expected, limit)
        confirmed = [site for site in ranks if steps.is_confirmed(site, expected, limit + WORK / 6)]
        sites = list(ranks)
        # What follows a confirmed d_name is no suspect, unless a loop computes that d_name again.
        named = [site for site in confirmed if site in steps.named()]
        if named and len(steps.values[named[0]]) == 1:
            sites = sites[: sites.index(named[0]) + 1]
        return Evidence(
            tensors=[comparison.name for comparison in wrong],
            expected=expected,
            suspects={site.statement: ranks[site] for site in sites},
            confirmed=[site.statement for site in confirmed],
        )

    wrong = [comparison for comparison in comparisons if comparison.wrong.any()]
    together = evidence(wrong)
    if together.suspects or len(wrong) == 1:
        return [together]
    return [together, *(evidence([comparison]) for comparison in wrong)]


def _rounds(evidence: Evidence, steps: Steps, statements: list[Statement]) -> list[Round]:
    """Small edits first: of the suspects, and of what cannot be measured, such as an index."""
    last_forward = max((statement.order for statement in steps.forward), default=-1)
    late = [s for s in statements if s.in_backward or s.order > last_forward]
    # What comes after every suspect could only make up for the mistake.
    end = max((statement.order for statement in evidence.suspects), default=math.inf)
    settled = {*steps.forward, *evidence.suspects}
    others = [s for s in reversed(late) if s.order < end and s not in settled]
    # A line that gives a true gradient is tried last, unless there is no suspect at all.
    proven = {s.statement for s in steps.right if evidence.suspects and steps.is_gradient(s)}
    rest = [statement for statement in evidence.suspects if statement not in evidence.likeliest]
    return [
        (small_edits, list(evidence.suspects)),
        (small_edits, [statement for statement in others if statement not in proven]),
        (assignment_edits, others),  # a right value can still be stored wrongly
        *((family, some) for some in (evidence.likeliest, rest) for family in FAMILIES),
        (small_edits, [statement for statement in others if statement in proven]),
        (missing_factors, others),  # a step that was left out follows the last right one
    ]
