"""What a check found, as data and as text."""

import html
import linecache
import os
import textwrap
import traceback
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from scratchqa.utils.error_hints import hint_for
from scratchqa.utils.errors import ContractError

Floats: TypeAlias = NDArray[np.float64]
Entry: TypeAlias = tuple[int, ...]

NOT_CHECKED = "Not checked"  # how each note begins that names something left out

# Our code's own record of its file, since the marker's sandbox has it compiled and elsewhere.
_OURS = Path(hint_for.__code__.co_filename).parents[1]
_FOLDERS = _OURS, Path(np.__file__).parents[1], Path(textwrap.__file__).parent
_LIBRARIES = tuple(f"{folder}{os.sep}" for folder in _FOLDERS)


@dataclass(frozen=True, eq=False)
class Finding:
    """One thing that is wrong. The fields from `entry` on are set for a wrong gradient."""

    kind: str  # a word for programs, such as "sign"; docs/checker.md lists them
    cause: str  # the same for people, with the remedy
    tensor: str | None = None  # the name of an input, or the path of a parameter
    entry: Entry | None = None  # where the two gradients are furthest apart
    analytic: float | None = None  # what backward gives there
    numeric: float | None = None  # what finite differences give there
    analytic_gradient: Floats | None = field(default=None, repr=False)
    numeric_gradient: Floats | None = field(default=None, repr=False)  # NaN where not measured
    file: str | None = None  # where in the user's source the gradient first goes wrong
    line: int | None = None
    mend: str | None = field(default=None, repr=False)  # the fix: that line, corrected

    @property
    def place(self) -> str:
        """The file and the line, with that line's text, if they are known."""
        if self.file is None or self.line is None:
            return ""
        text = linecache.getline(self.file, self.line).strip()
        cell = "ipykernel" in self.file or self.file.startswith("<")
        where = f"line {self.line} of its cell" if cell else f"{self.file}, line {self.line}"
        return f"It first goes wrong at {where}:\n    {text}"

    def __str__(self) -> str:
        if self.tensor is None:
            return _paragraph(self.cause, "")
        if self.entry is None or self.numeric is None:
            return f"{_subscript(self.tensor, self.entry or ())}\n{_paragraph(self.cause, '  ')}"
        return (
            f"{_subscript(self.tensor, self.entry)}: backward gives {self.analytic:.7g}, "
            f"finite differences give {self.numeric:.7g}\n{_paragraph(self.cause, '  ')}"
        )


@dataclass(repr=False)
class Report:
    """The result of a check. It is true if `ok`, and printing it explains what is not."""

    name: str
    findings: list[Finding] = field(default_factory=list)
    mode: str | None = None  # "training" or "eval": where the findings arose
    compared: int = 0  # entries and directions, over both modes
    skipped: dict[str, list[Entry]] = field(default_factory=dict)  # entries with no clear slope
    skipped_directions: int = 0  # random directions with none
    sampled: list[str] = field(default_factory=list)  # tensors not checked entry by entry
    example: str | None = None  # from `check_class`: the inputs that it failed on
    notes: list[str] = field(default_factory=list)  # what fails no check, but should be known
    steps: dict[str, bool] = field(default_factory=dict)  # of backward: is each one's value right?
    by_hand: str = ""  # the smallest failing input that was found, with both gradients

    @property
    def ok(self) -> bool:
        """Did the check run, and find nothing wrong?"""
        return not self.findings

    @property
    def inconclusive(self) -> bool:
        """Was nothing found wrong, but too little compared to call it right?"""
        return {finding.kind for finding in self.findings} == {"inconclusive"}

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        notes = [_paragraph(note, "") for note in self._notes()]
        parts = [self.explanation, *notes, self.by_hand]
        details = [textwrap.indent(part, "  ") for part in parts if part]
        return "\n".join([f"{self.name}: {self._verdict()}", *details])

    def _repr_html_(self) -> str:
        """In a notebook, the fixes are hidden until they are clicked."""
        return f"<pre>{html.escape(str(self))}</pre>{folded(self.mends)}"

    @property
    def explanation(self) -> str:
        """The findings, each line that is to blame, and the steps. It shows no fix."""
        parts = [str(finding) for finding in self.findings]
        if self.steps:
            steps = [f"{name} {'right' if ok else 'WRONG'}" for name, ok in self.steps.items()]
            parts.append(_paragraph(f"Step by step: {', '.join(steps)}.", ""))
        parts += dict.fromkeys(f.place for f in self.findings if f.kind != "exception")
        return "\n".join(part for part in parts if part)

    @property
    def mends(self) -> str:
        """The fixes, each with the number of its line."""
        return "\n".join(dict.fromkeys(f"line {f.line}: {f.mend}" for f in self.findings if f.mend))

    def _verdict(self) -> str:
        if self.ok:
            return f"ok, {self.compared:,} slopes agree"
        verdict = "INCONCLUSIVE" if self.inconclusive else "FAILED"
        return f"{verdict} in eval mode" if self.mode == "eval" else verdict

    def _notes(self) -> list[str]:
        notes = [*self.notes]
        for tensor, entries in self.skipped.items():
            first = ", ".join(_subscript(tensor, entry) for entry in entries[:3])
            rest = f" and {len(entries) - 3} more" if len(entries) > 3 else ""
            notes.append(f"Skipped {first}{rest}: no clear slope, as at a kink.")
        if self.skipped_directions:
            notes.append(f"Skipped {self.skipped_directions} random directions that met a kink.")
        if self.sampled:
            notes.append(f"Not entry by entry, for their size: {', '.join(self.sampled)}.")
        if self.example:
            notes.append(f"Checked on {self.example}.")
        return notes


class Broken(Exception):
    """Raised for a finding after which the check cannot go on."""

    def __init__(self, kind: str, cause: str, tensor: str | None = None, entry: Entry = ()) -> None:
        self.finding = Finding(kind, cause, tensor, entry or None)


def finding_for(error: BaseException) -> Finding:
    """An exception from the code under check, told by the last line of that code which ran."""
    if isinstance(error, Broken):
        return error.finding
    if isinstance(error, ContractError):
        return Finding("contract", str(error))
    frames = traceback.extract_tb(error.__traceback__)
    users = [frame for frame in frames if is_users(frame.filename)]
    frame = users[-1] if users else frames[-1]
    cause = (
        f"{frame.name} raised {type(error).__name__}: {str(error).strip()}\n"
        f"  {frame.filename}, line {frame.lineno}\n    {frame.line}\n{hint_for(error)}"
    ).rstrip()
    if users:
        return Finding("exception", cause, file=frame.filename, line=frame.lineno)
    return Finding("exception", cause)


def is_users(file: str) -> bool:
    """Is this source the user's, and not ours, another library's or Python's own?"""
    return not file.startswith((*_LIBRARIES, "<frozen"))


def folded(fixes: str) -> str:
    """HTML that shows the fixes on a click."""
    if not fixes:
        return ""
    summary = "<summary>Show the corrected line</summary>"
    return f"<details>{summary}<pre>{html.escape(fixes)}</pre></details>"


def entry_at(position: int | np.integer, shape: tuple[int, ...]) -> Entry:
    """The index of the entry that is at `position` in the flattened array."""
    return tuple(int(index) for index in np.unravel_index(position, shape))


def _subscript(tensor: str, entry: Entry) -> str:
    return f"{tensor}{list(entry)}" if entry else tensor


def _paragraph(text: str, indent: str) -> str:
    """Wrap prose to the width of a terminal. Indented lines are code, and stay whole."""
    lines = [line if line[:1] == " " else textwrap.fill(line, 76) for line in text.splitlines()]
    return textwrap.indent("\n".join(lines), indent)
