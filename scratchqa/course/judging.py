"""From a learner's answers to marks, and to feedback on the smallest trial that went wrong.

A pass earns the share of its outputs, or of its gradients, that are right on ordinary inputs. Each
stated rule that it breaks then costs a fifth of that.
"""

from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple, cast

import numpy as np

from scratchqa.backend import Array
from scratchqa.course.attempt import attempt, code_of
from scratchqa.course.drawing import TWICE, ZERO, private_trials, public_trials
from scratchqa.course.feedback import difference, listing
from scratchqa.course.marks import UNFINISHED, Answers, Mark
from scratchqa.course.trial import LARGE, Trial, named
from scratchqa.gradcheck.measure.finite_differences import true_gradients
from scratchqa.layer import Layer

# The public trials decide what is close enough, so that `check` and `grade` agree.
TOLERANCE, PRIVATE_TOLERANCE = 1e-5, 1e-3
RULE_COST = 0.2
PASSES = "forward", "backward"
_RULES = {"the input": "inputs are left as they were", "the stored": "what the layer stores"}
_ADVICE = {
    LARGE: "On inputs of about 100, in float32, it overflows or loses its value. In a softmax, "
    "subtract each sequence's own maximum before exp. Write any log(1 + exp(x)) as "
    "np.logaddexp(0, x).",
    TWICE: "One call is right, but a second overwrites something of the first. Add to .grad with "
    "+= and not =. Keep nothing about a call on the layer: return it from forward.",
}


class Fault(NamedTuple):
    trial: int
    rule: str
    item: str  # none, if the whole pass raised an error
    text: str


class Judge(NamedTuple):
    """One exercise's trials, and the right answers of each pass to each."""

    trials: list[Trial]
    truths: list[dict[str, Answers]]

    def marks(self, answers: Answers, diagnose: Callable[[Trial], str]) -> tuple[Mark, Mark]:
        """For forward and backward. `diagnose` runs the checker on one trial."""
        if "error" in answers:
            flag, error = str(answers.get("flag", "")), str(answers["error"])
            first, second = (
                Mark(p, 0, error * (not flag), flag, ("it did not run",)) for p in PASSES
            )
            return first, second
        faults = list(self._faults(answers, "forward"))
        forward, failed = self._mark("forward", faults), {fault.trial for fault in faults}
        if any(not (fault.rule or fault.item) for fault in faults):
            waits = UNFINISHED if forward.feedback == UNFINISHED else "Mend forward first."
            return forward, Mark("backward", 0, waits)
        faults = [
            f for f in self._faults(answers, "backward") if not (f.rule and f.trial in failed)
        ]
        if faults and (f := faults[0]).item and not f.rule and f.trial not in failed:
            faults[0] = f._replace(text=diagnose(self.trials[f.trial]) or f.text)
        signs = [str(x) for name, x in answers.items() if name.endswith("/measured")]
        flag = f"It seems to take finite differences: {signs[0]}." if len(signs) > 1 else ""
        return forward, self._mark("backward", faults)._replace(flag=flag)

    def marks_here(
        self, cls: type[Layer], diagnose: Callable[[Trial], str] = lambda _: ""
    ) -> tuple[Mark, Mark]:
        """The marks of a class that is trusted to run in this process."""
        return self.marks(attempt(cls, self.trials, code_of(cls.__name__)), diagnose)

    def _faults(self, answers: Answers, stage: str) -> Iterator[Fault]:
        for number, (trial, truth) in enumerate(zip(self.trials, self.truths)):
            if trial.rule == ZERO and stage == "backward":  # where there is no slope
                continue
            if (error := answers.get(f"{number}/{stage}/error")) is not None:
                yield Fault(number, trial.rule, "", str(error))
                continue
            for name, wanted in truth[stage].items():
                found, item = answers.get(f"{number}/{stage}/{name}", np.zeros(0)), name[2:]
                if not _agree(found, wanted, trial, stage):
                    rule = trial.rule or _RULES.get(" ".join(item.split()[:2]), "")
                    yield Fault(number, rule, item, difference(item, found, wanted))

    def _mark(self, stage: str, faults: list[Fault]) -> Mark:
        ordinary = [t[stage] for trial, t in zip(self.trials, self.truths) if not trial.rule]
        items = {  # a gradient that is always zero could be had by doing nothing
            name[2:]
            for truth in ordinary
            for name, x in truth.items()
            if not name[2:].startswith(tuple(_RULES)) and (abs(x) > 1e-9).any()
        }
        wrong = {fault.item: fault for fault in reversed(faults) if not fault.rule}
        share = 0 if "" in wrong else 1 - len(items & wrong.keys()) / max(len(items), 1)
        always = {fault.item for fault in faults if not self.trials[fault.trial].rule}
        news = [f for f in faults if not (self.trials[f.trial].rule and f.item in always)]
        broken = {fault.rule: fault for fault in reversed(news) if fault.rule and share}
        share *= max(1 - RULE_COST * (len(broken) + bool(wrong.keys() - items)), RULE_COST)
        findings = [f"{item} is wrong" if item else "an error" for item in sorted(wrong)]
        findings += [f"it fails on a rule: {rule}" for rule in sorted(broken)]
        if not findings:
            return Mark(stage, 1)
        first = min(wrong.values() or broken.values(), key=faults.index)
        if first.text == UNFINISHED:
            return Mark(stage, 0, UNFINISHED, findings=("not written",))
        text = _ADVICE.get(first.rule, first.text)
        summary = f"{'; '.join(findings)}.\n" * (findings != ["an error"])
        feedback = f"{summary[:1].upper()}{summary[1:]}{text}\n{listing(self.trials[first.trial])}"
        return Mark(stage, share, feedback, findings=tuple(findings))


def _judge_for(right: type[Layer], seed: int) -> Judge:
    public = _public(right)
    private = private_trials(public.trials, seed)
    return Judge(public.trials + private, public.truths + [_truth(right, t) for t in private])


def _public_judge(right: type[Layer]) -> Judge:
    with np.errstate(all="ignore"):
        return Judge(trials := public_trials(right), [_truth(right, trial) for trial in trials])


_public = cast("Callable[[type[Layer]], Judge]", cache(_public_judge))
judge_for = cast("Callable[[type[Layer], int], Judge]", cache(_judge_for))


def _truth(right: type[Layer], trial: Trial) -> dict[str, Answers]:
    layer = trial.build(right)
    forward, backs = trial.forward(layer)
    try:
        backward = trial.backward(layer, backs)
    except NotImplementedError:
        backward = {} if trial.rule == LARGE else _measured(trial.build(right), trial)
    return {"forward": forward, "backward": backward}


def _measured(layer: Layer, trial: Trial) -> Answers:
    """What backward should answer, by finite differences, for a class that has none."""
    answers: Answers = {}
    for number, (call, upstream) in enumerate(zip(trial.calls, trial.upstreams)):
        of_inputs, of_parameters = true_gradients(layer, tuple(call.values()), upstream)
        answers |= {f"{number}:the gradient of {name}": d_x for name, d_x in of_inputs.items()}
        answers |= named(upstream, f"{number}:the input d_y")
        for name, gradient in of_parameters.items():
            answers[f"0:self.{name}.grad"] = answers.get(f"0:self.{name}.grad", 0) + gradient
    return answers


def _agree(found: Array, wanted: Array, trial: Trial, stage: str) -> bool:
    """Where finite differences met a kink, `wanted` is NaN, and anything will do."""
    if found.shape != wanted.shape or found.dtype.kind not in "biuf":
        return False
    tolerance = PRIVATE_TOLERANCE if trial.private else TOLERANCE
    if trial.rule == LARGE:  # backward need only be finite, since float32 blurs it
        tolerance = 1e-2 if stage == "forward" else np.inf
    size = 1 + np.nan_to_num(abs(wanted.astype(float))).max(initial=0)
    return bool(((abs(found - wanted.astype(float)) < tolerance * size) | np.isnan(wanted)).all())
