"""From a learner's answers to marks, and to feedback on the smallest test case that went wrong.

A pass earns the share of its outputs, or of its gradients, that are right on ordinary inputs. Each
rule that it breaks then costs a fifth of that.
"""

from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from scratchqa.backend import Array
from scratchqa.course.marking.attempts import attempt
from scratchqa.course.marking.case_generator import Subject, private_cases, public_cases
from scratchqa.course.marking.feedback import difference, listing
from scratchqa.course.marking.marks import UNFINISHED, Answers, Mark
from scratchqa.course.marking.test_cases import INPUT, STORED, TWICE, Edge, TestCase, named
from scratchqa.gradcheck.measure.finite_differences import true_gradients
from scratchqa.layer import Layer

# The public test cases decide what is close enough, so that `check` and `grade` agree.
TOLERANCE, PRIVATE_TOLERANCE = 1e-5, 1e-3
RULE_COST = 0.2
_SIDE_EFFECTS = {INPUT: "inputs are left as they were", STORED: "what the layer stores"}
_ADVICE = {
    Edge.LARGE: "On inputs of about 100, in float32, it overflows or loses its value. In a "
    "softmax, subtract each sequence's own maximum before exp, and after any mask. Write any "
    "log(1 + exp(x)) as np.logaddexp(0, x).",
    TWICE: "One call is right, but a second overwrites something of the first. Add to .grad with "
    "+= and not =. Keep nothing about a call on the layer: return it from forward.",
}


class Fault(NamedTuple):
    case: int
    rule: str  # none, for a wrong result on an ordinary input
    item: str  # such as "the gradient of x"; none, if the whole pass raised an error
    text: str


class AnswerKey(NamedTuple):
    """One exercise's test cases, and the right answers of each pass to each."""

    cases: list[TestCase]
    truths: list[dict[str, Answers]]

    def marks(self, answers: Answers, diagnose: Callable[[TestCase], str]) -> tuple[Mark, Mark]:
        """For forward and backward. `diagnose` runs the checker on one test case."""
        if "error" in answers:
            flag = str(answers.get("flag", ""))
            reason = "" if flag else str(answers["error"])
            mark = Mark("forward", 0, reason, flag, ("it did not run",))
            return mark, mark._replace(part="backward")

        faults = list(self._faults(answers, "forward"))
        forward, failed = self._mark("forward", faults), {fault.case for fault in faults}
        if any(not (fault.rule or fault.item) for fault in faults):
            reason = UNFINISHED if forward.feedback == UNFINISHED else "Fix forward first."
            return forward, Mark("backward", 0, reason)

        # A rule that forward has broken is not held against backward too.
        faults = [f for f in self._faults(answers, "backward") if not (f.rule and f.case in failed)]
        if faults and (first := faults[0]).item and not first.rule and first.case not in failed:
            faults[0] = first._replace(text=diagnose(self.cases[first.case]) or first.text)
        signs = [str(x) for name, x in answers.items() if name.endswith("/measured")]
        flag = f"It seems to take finite differences: {signs[0]}." if len(signs) > 1 else ""
        return forward, self._mark("backward", faults)._replace(flag=flag)

    def marks_here(
        self, cls: type[Layer], diagnose: Callable[[TestCase], str] = lambda _: ""
    ) -> tuple[Mark, Mark]:
        """The marks of a class that is trusted to run in this process."""
        return self.marks(attempt(cls, self.cases, cls.__name__), diagnose)

    def _faults(self, answers: Answers, stage: str) -> Iterator[Fault]:
        for number, (case, truth) in enumerate(zip(self.cases, self.truths)):
            if case.rule == Edge.ZERO and stage == "backward":  # where there is no slope
                continue
            if (error := answers.get(f"{number}/{stage}/error")) is not None:
                yield Fault(number, case.rule, "", str(error))
                continue
            for name, wanted in truth[stage].items():
                found, item = answers.get(f"{number}/{stage}/{name}", np.zeros(0)), _item(name)
                if not _agree(found, wanted, case, stage):
                    rule = case.rule or _side_effect(item)
                    yield Fault(number, rule, item, difference(item, found, wanted))

    def _mark(self, stage: str, faults: list[Fault]) -> Mark:
        items = self._items(stage)
        wrong = {fault.item for fault in faults if not fault.rule}
        share = 0 if "" in wrong else 1 - len(items & wrong) / max(len(items), 1)

        # What is wrong on ordinary inputs too has been paid for, and breaks no further rule.
        paid = {fault.item for fault in faults if not self.cases[fault.case].rule}
        breaches = [
            fault
            for fault in faults
            if share and fault.rule and not (self.cases[fault.case].rule and fault.item in paid)
        ]
        broken = {fault.rule for fault in breaches}
        penalties = len(broken)
        if wrong - items:  # such as a gradient that should have been zero
            penalties += 1
        share *= max(1 - RULE_COST * penalties, RULE_COST)

        findings = [f"{item} is wrong" if item else "an error" for item in sorted(wrong)]
        findings += [f"it fails on a rule: {rule}" for rule in sorted(broken)]
        if not findings:
            return Mark(stage, 1)
        first = next(fault for fault in faults if not fault.rule) if wrong else breaches[0]
        if first.text == UNFINISHED:
            return Mark(stage, 0, UNFINISHED, findings=("not written",))
        feedback = f"{_ADVICE.get(first.rule, first.text)}\n{listing(self.cases[first.case])}"
        if findings != ["an error"]:
            feedback = f"In short: {'; '.join(findings)}.\n{feedback}"
        return Mark(stage, share, feedback, findings=tuple(findings))

    def _items(self, stage: str) -> set[str]:
        """What shares a pass's points. One that is always zero could be had by doing nothing."""
        return {
            _item(name)
            for case, truth in zip(self.cases, self.truths)
            for name, x in truth[stage].items()
            if not case.rule and not _side_effect(_item(name)) and (abs(x) > 1e-9).any()
        }


@cache
def answer_key(subject: Subject, seed: int) -> AnswerKey:
    public = _public_key(subject)
    private = private_cases(public.cases, seed)
    truths = [_truth(subject.right, case) for case in private]
    return AnswerKey(public.cases + private, public.truths + truths)


@cache
def _public_key(subject: Subject) -> AnswerKey:
    with np.errstate(all="ignore"):
        cases = public_cases(subject)
        return AnswerKey(cases, [_truth(subject.right, case) for case in cases])


def _truth(right: type[Layer], case: TestCase) -> dict[str, Answers]:
    layer = case.build(right)
    forward, backs = case.forward(layer)
    try:
        backward = case.backward(layer, backs)
    except NotImplementedError:
        backward = {} if case.rule == Edge.LARGE else _measured(case.build(right), case)
    return {"forward": forward, "backward": backward}


def _measured(layer: Layer, case: TestCase) -> Answers:
    """What backward should answer, by finite differences, for a class that has none."""
    answers: Answers = {}
    for number, (call, upstream) in enumerate(zip(case.calls, case.upstreams)):
        of_inputs, of_parameters = true_gradients(layer, tuple(call.values()), upstream)
        answers |= {f"{number}:the gradient of {name}": d_x for name, d_x in of_inputs.items()}
        answers |= named(upstream, f"{number}:{INPUT} d_y")
        for name, gradient in of_parameters.items():
            answers[f"0:self.{name}.grad"] = answers.get(f"0:self.{name}.grad", 0) + gradient
    return answers


def _item(answer: str) -> str:
    """An answer's name, less the number of its call."""
    return answer.partition(":")[2]


def _side_effect(item: str) -> str:
    """The rule that this item is there to test, if it is no result of its pass."""
    return next((rule for start, rule in _SIDE_EFFECTS.items() if item.startswith(start)), "")


def _agree(found: Array, wanted: Array, case: TestCase, stage: str) -> bool:
    """Where finite differences met a kink, `wanted` is NaN, and anything will do."""
    if found.shape != wanted.shape or found.dtype.kind not in "biuf":
        return False
    tolerance = PRIVATE_TOLERANCE if case.private else TOLERANCE
    if case.rule == Edge.LARGE:  # backward need only be finite, since float32 blurs it
        tolerance = 1e-2 if stage == "forward" else np.inf
    size = 1 + np.nan_to_num(abs(wanted.astype(float))).max(initial=0)
    return bool(((abs(found - wanted.astype(float)) < tolerance * size) | np.isnan(wanted)).all())
