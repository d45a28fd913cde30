"""The line at which a gradient first goes wrong. Where the evidence is divided, none is named."""

import math
import time
from typing import NamedTuple

from scratchqa.gradcheck.explain.backward_steps import Steps
from scratchqa.gradcheck.explain.edits import assignment_edits, small_edits
from scratchqa.gradcheck.explain.expected_gradients import Goal
from scratchqa.gradcheck.explain.fixes import Mend, Round, mends, protecting
from scratchqa.gradcheck.explain.instrumentation import Hooks
from scratchqa.gradcheck.explain.larger_edits import FAMILIES, missing_factors
from scratchqa.gradcheck.explain.source import Statement, statements_run
from scratchqa.gradcheck.measure.comparison import Survey

SECONDS = 3.0  # for the whole search
_FAR_FETCHED = "constant", "extra", "swap"  # such edits often make up for a mistake elsewhere


class Blame(NamedTuple):
    statement: Statement
    mend: Mend | None


class Evidence(NamedTuple):
    """About one mistake, which spoils the gradients of these tensors."""

    tensors: list[str]
    goal: Goal
    suspects: dict[Statement, float]  # with their ranks, in the order of running
    confirmed: list[Statement]  # given the true gradient, all that follows these is right

    @property
    def likeliest(self) -> list[Statement]:
        """The first suspect, if it stands out.

        It does if it is alone, or cancels the error in fewer directions than any other, or is the
        local derivative that the one confirmed step uses.
        """
        order, ranks = list(self.suspects), list(self.suspects.values())
        feeds = len(order) == 2 and self.confirmed == order[1:] and ranks[0] < math.inf
        return order[:1] if feeds or all(ranks[0] < rank for rank in ranks[1:]) else []


def locate(surveys: list[Survey]) -> tuple[dict[str, Blame], dict[str, bool]]:
    """The statement to blame for each wrong tensor, and which of the named steps are right."""
    end, subject = time.monotonic() + SECONDS, surveys[0].meter.subject
    statements, hooks = statements_run(subject), Hooks(subject)
    blames: dict[str, Blame] = {}
    with protecting(statements):
        with hooks.installed(statements):
            steps = Steps(hooks, surveys)
            named, mistakes = steps.named(), _mistakes(steps, surveys, end - SECONDS * 2 / 3)
        for number, evidence in enumerate(mistakes):
            if blames.keys() >= set(evidence.tensors):
                continue
            deadline = end - (end - time.monotonic()) * (1 - 1 / (len(mistakes) - number))
            rounds = _rounds(evidence, steps, statements)
            if found := mends(steps.meter, evidence.goal, rounds, deadline):
                if best := _most_likely(found, evidence, [site.statement for site in named]):
                    blames |= dict.fromkeys(evidence.tensors, Blame(best.statement, best))
            elif number == 0 or evidence.likeliest == evidence.confirmed[:1]:
                blames |= {t: Blame(s, None) for t in evidence.tensors for s in evidence.likeliest}
    first = min((blame.statement.order for blame in blames.values()), default=0)
    # Before the line to blame, a d_name that is not the gradient of name is only a part of it.
    return blames, {s.name: ok for s, ok in named.items() if ok or s.statement.order >= first}


def _most_likely(found: list[Mend], evidence: Evidence, named: list[Statement]) -> Mend | None:
    """Where edits of several lines would each do, the one that the evidence favours, if any."""
    found = [mend for mend in found if mend.kind not in _FAR_FETCHED] or found
    confirmed = [mend for mend in found if mend.statement in evidence.confirmed]
    first, *others = found
    if others and first.kind in ("factor", "swap") and first.statement in evidence.suspects:
        return next((mend for mend in confirmed if mend.statement in named), None)
    return [*confirmed, found[-1]][0] if first.kind == "term" else first


def _mistakes(steps: Steps, surveys: list[Survey], deadline: float) -> list[Evidence]:
    """One for all the wrong tensors; and if no value could be behind them all, one for each."""

    def evidence(wrong: list[Survey]) -> Evidence:
        goal = Goal([survey for survey in surveys if survey in wrong or not survey.wrong.any()])
        ranks = steps.suspects(goal, deadline)
        confirmed = [site for site in ranks if steps.is_confirmed(site, goal, deadline + 0.5)]
        # What follows a confirmed d_name is cleared, unless a loop carries it round again.
        for last in [site for site in confirmed if site in steps.named()][:1]:
            cleared = list(ranks)[list(ranks).index(last) + 1 :] * (len(steps.values[last]) == 1)
            ranks = {site: rank for site, rank in ranks.items() if site not in cleared}
        suspects = {site.statement: rank for site, rank in ranks.items()}
        return Evidence([s.name for s in wrong], goal, suspects, [s.statement for s in confirmed])

    wrong = [survey for survey in surveys if survey.wrong.any()]
    together = evidence(wrong)
    apart = [] if together.suspects or len(wrong) == 1 else wrong
    return [together, *(evidence([survey]) for survey in apart)]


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
