"""Is a backward pass the derivative of its forward pass? If not: where, and why?

Read `check` first. It calls `adapt`, `measure` and `explain` in turn, and fills in a `report`.
`strategies` needs Hypothesis, so it is imported by its own name.
"""

from scratchqa.gradcheck.check import assert_gradients, check_gradients
from scratchqa.gradcheck.examples import check_class
from scratchqa.gradcheck.report import Finding, Report

__all__ = ["Finding", "Report", "assert_gradients", "check_class", "check_gradients"]
