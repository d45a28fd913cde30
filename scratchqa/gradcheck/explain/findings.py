"""From wrong measurements to findings: the layer to blame, the cause, the line, a small case."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from scratchqa.gradcheck.adapt.subject import STREAM, Subject
from scratchqa.gradcheck.explain import causes
from scratchqa.gradcheck.explain.epsilon import lone_epsilon
from scratchqa.gradcheck.explain.fault_localization import Blame, locate
from scratchqa.gradcheck.explain.patterns import diagnose
from scratchqa.gradcheck.explain.smallest_case import describe_case, smallest_case
from scratchqa.gradcheck.explain.sublayers import has_user_parts, innermost_failure
from scratchqa.gradcheck.measure.measurements import Measurements
from scratchqa.gradcheck.report import Finding


def explain(measured: Measurements, find_line: bool) -> Subject | None:
    """Complete the report. Returns the subject whose case it shows."""
    report = measured.report
    if not (measured.wrong and measured.subject):
        return measured.subject
    if inner := innermost_failure(measured.subject):
        path, part = inner
        subject = explain(part, find_line)
        affected = ", ".join(comparison.name for comparison in measured.wrong)
        report.findings = [_under(path, finding) for finding in part.report.findings]
        report.steps, report.by_hand = part.report.steps, part.report.by_hand
        report.notes += part.report.notes
        report.notes.append(
            f"The fault is in {part.report.name}, at {path}, which was checked alone on the inputs "
            f"that it got. Through it, the gradients of {affected} are wrong."
        )
        return subject
    if has_user_parts(measured.subject):
        report.notes.append("Each layer inside is right, so the fault is in how they are joined.")

    for comparison in measured.wrong:
        comparison.measure_pattern(np.random.default_rng(STREAM))
    findings = [diagnose(comparison, measured.comparisons) for comparison in measured.wrong]
    if cause := lone_epsilon(measured.comparisons):
        findings = [replace(finding, kind="epsilon", cause=cause) for finding in findings]
    elif find_line:
        with suppress(Exception):  # code that cannot be taken apart still gets its findings
            blames, report.steps = locate(measured.comparisons)
            findings = [_located(finding, blames) for finding in findings]
    report.findings += findings
    small = smallest_case(measured.wrong[0])
    report.by_hand = describe_case(small)
    return small.meter.subject


def _under(path: str, finding: Finding) -> Finding:
    """A sub-layer's finding, with its tensor named from the outer layer."""
    if not finding.tensor:
        return finding
    return replace(finding, tensor=f"{path}.{finding.tensor}")


def _located(finding: Finding, blames: dict[str, Blame]) -> Finding:
    """The finding with its line and its fix, where those were found."""
    if finding.tensor not in blames:
        return finding
    statement, fix = blames[finding.tensor]
    finding = replace(finding, file=statement.source.file, line=statement.node.lineno)
    if fix is None:
        return finding
    is_rerouted = finding.kind == "path" and fix.kind in causes.REROUTING
    if finding.kind in causes.VAGUE or is_rerouted:  # then the fix says more than the pattern
        count, separator, _ = finding.cause.rpartition("entries measured. ")
        finding = replace(finding, cause=count + separator + causes.EDITS[fix.kind])
    elif finding.kind == "path":  # the pattern says what is lost, and the fix says how
        finding = replace(finding, cause=f"{finding.cause} {causes.EDITS[fix.kind]}")
    return replace(finding, mend=fix.text)
