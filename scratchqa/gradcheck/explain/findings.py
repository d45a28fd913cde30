"""From wrong measurements to findings: the layer to blame, the cause, the line, a small case."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from scratchqa.gradcheck.adapt.subject import STREAM, Subject
from scratchqa.gradcheck.explain import causes
from scratchqa.gradcheck.explain.epsilon import lone_epsilon
from scratchqa.gradcheck.explain.fault_localization import Blame, locate
from scratchqa.gradcheck.explain.patterns import diagnose
from scratchqa.gradcheck.explain.smallest_case import by_hand, smallest
from scratchqa.gradcheck.explain.sublayers import has_own_parts, innermost_failure
from scratchqa.gradcheck.measure.measurements import Examination
from scratchqa.gradcheck.report import Finding


def explain(found: Examination, find_line: bool) -> Subject | None:
    """Complete the report. Returns the subject that it speaks of."""
    report = found.report
    if not (found.wrong and found.subject):
        return found.subject
    if inner := innermost_failure(found.subject):
        path, part = inner
        subject, spoilt = explain(part, find_line), ", ".join(s.name for s in found.wrong)
        report.findings = [
            replace(f, tensor=f.tensor and f"{path}.{f.tensor}") for f in part.report.findings
        ]
        report.steps, report.by_hand = part.report.steps, part.report.by_hand
        report.notes += part.report.notes
        report.notes.append(
            f"The fault is in {part.report.name}, at {path}, which was checked alone on the inputs "
            f"that it got. Through it, the gradients of {spoilt} are wrong."
        )
        return subject
    if has_own_parts(found.subject):
        report.notes.append("Each layer inside is right, so the fault is in how they are joined.")

    for survey in found.wrong:
        survey.measure_pattern(np.random.default_rng(STREAM))
    findings = [diagnose(survey, found.surveys) for survey in found.wrong]
    if cause := lone_epsilon(found.surveys):
        findings = [replace(finding, kind="epsilon", cause=cause) for finding in findings]
    elif find_line:
        with suppress(Exception):  # code that cannot be taken apart still gets its findings
            blames, report.steps = locate(found.surveys)
            findings = [
                _located(f, blames[f.tensor]) if f.tensor in blames else f for f in findings
            ]
    report.findings += findings
    small = smallest(found.wrong[0])
    report.by_hand = by_hand(small)
    return small.meter.subject


def _located(finding: Finding, blame: Blame) -> Finding:
    """A mend says more of the cause than a pattern that fits many mistakes."""
    statement, mend = blame
    finding = replace(finding, file=statement.source.file, line=statement.node.lineno)
    if mend and finding.kind in causes.VAGUE:
        count, dot, _ = finding.cause.rpartition("entries measured. ")
        finding = replace(finding, cause=count + dot + causes.EDITS[mend.kind])
    return replace(finding, mend=mend and mend.text)
