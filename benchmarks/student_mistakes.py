"""Is the wrong line named? The checker on model-written mistakes, beside PyTorch's `gradcheck`.

python benchmarks/student_mistakes.py          the held-out mistakes; writes docs/checker-record.md
python benchmarks/student_mistakes.py dev      those on which the checker was developed
"""

import runpy
import sys
import tempfile
import time
import tomllib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from checkers import by_torch
from scratchqa import check_gradients
from scratchqa.gradcheck import Finding
from tables import publish

CORPUS = Path(__file__).with_name("mistakes")


class Program(NamedTuple):
    name: str
    source: str
    lines: frozenset[int] = frozenset()  # those that are wrong

    def case(self, folder: str):
        """A function from a generator to the arguments and the options of one check."""
        path = Path(tempfile.mkdtemp(dir=folder), "student.py")
        path.write_text(self.source, "utf-8")
        return runpy.run_path(str(path))["case"]


def right_programs(part: str) -> list[Program]:
    return [Program(code["name"], code["source"]) for code in _codes(part)]


def wrong_programs(part: str) -> Iterator[Program]:
    for code in _codes(part):
        for mistake in code["mistake"]:
            before, after = code["source"].split(mistake["right"])
            source = before + mistake["wrong"] + after
            marked = [text.strip() for text in mistake.get("blame", ())]
            if marked:
                lines = [n for n, x in enumerate(source.splitlines(), 1) if x.strip() in marked]
            else:
                first = before.count("\n") + 1
                lines = range(first, first + len(mistake["wrong"].splitlines()))
            yield Program(f"{code['name']}: {mistake['what']}", source, frozenset(lines))


def _codes(part: str) -> list[dict]:
    return tomllib.loads((CORPUS / f"{part}.toml").read_text("utf-8"))["code"]


def outcomes(findings: list[Finding], program: Program) -> Iterator[str]:
    """The columns of the table in which this report counts."""
    if any(finding.entry is not None for finding in findings):
        yield "caught"
    lines = {finding.line for finding in findings} - {None}
    if lines:
        yield "the true line" if lines <= program.lines else "a wrong line"
    if any(finding.mend for finding in findings):
        yield "a fix"
    if any(finding.mend or finding.kind != "unknown" for finding in findings):
        yield "a cause or a fix"


def main(part: str = "held_out") -> None:
    counts, slowest = Counter(), 0.0
    with tempfile.TemporaryDirectory() as folder:
        programs = list(wrong_programs(part))
        for program in programs:
            (code, *inputs), options = program.case(folder)(np.random.default_rng(0))
            start = time.perf_counter()
            findings = check_gradients(code, *inputs, **options).findings
            slowest = max(slowest, time.perf_counter() - start)
            counts.update(outcomes(findings, program))
            if not by_torch(code, inputs, 0, **options):
                counts["torch"] += 1
    columns = ["caught", "the true line", "a wrong line", "a fix", "a cause or a fix"]
    ours = [f"{counts[name]} ({counts[name] / len(programs):.0%})" for name in columns]
    theirs = [f"{counts['torch']} ({counts['torch'] / len(programs):.0%})", *["names none"] * 4]
    rows = [
        ["`check_gradients`", *ours, f"{slowest:.1f} s"],
        ["PyTorch's `gradcheck`", *theirs, ""],
    ]
    header = [f"of {len(programs)} mistakes", *columns, "slowest report"]
    publish("mistakes" if part == "held_out" else None, header, rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
