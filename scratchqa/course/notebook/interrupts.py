"""An interrupted cell says where it was, in place of a traceback through the whole library."""

import sys
import traceback
from types import TracebackType
from typing import Any

from scratchqa.gradcheck.report import is_users


def shorten_interrupts() -> None:
    """For all later cells, if this is a notebook."""
    if "IPython" in sys.modules and (shell := sys.modules["IPython"].get_ipython()):
        shell.set_custom_exc((KeyboardInterrupt,), _show)


def _show(shell: Any, kind: type, error: Any, trace: TracebackType, tb_offset: Any = None) -> None:
    if not hasattr(error, "_render_traceback_"):  # which is IPython's name for a short report
        error._render_traceback_ = lambda: _report(trace)
    shell.showtraceback((kind, error, trace))


def _report(trace: TracebackType) -> list[str]:
    """With the last line of the learner's own that ran, which for an endless loop is inside it."""
    frames = traceback.extract_tb(trace)
    own = [frame for frame in frames if is_users(frame.filename)]
    if not own:
        return ["Interrupted. Run the cell again to start it afresh."]
    place = "this cell" if own[-1].name == "<module>" else own[-1].name
    return [
        f"Interrupted in {place}, at line {own[-1].lineno}:",
        f"    {own[-1].line}",
        "Run the cell again to start it afresh.",
    ]
