"""Marking a class: a row of marks.csv and a feedback page for each student."""

import csv
import os
import re
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from scratchqa.course.exercises import number_from
from scratchqa.course.plan import Plan, Result
from scratchqa.course.submissions import Submission


def grade(
    students: Mapping[str, Path], plan: Plan, out: Path
) -> Iterator[tuple[str, list[Result]]]:
    """Yields each student's results, and writes marks.csv after the last."""

    def results_of(path: Path) -> list[Result]:
        submission = Submission.read(path)
        return [plan.result(exercise, submission) for exercise in plan.points]

    (out / "feedback").mkdir(parents=True, exist_ok=True)
    rows = [["student", *(exercise.name for exercise in plan.points), "total", "out_of"]]
    with ThreadPoolExecutor(os.cpu_count()) as pool:  # each thread only waits for its child
        for student, results in zip(students, pool.map(results_of, students.values())):
            page = out / "feedback" / _file_name(student, students)
            page.write_text(_page(student, results), "utf-8", errors="replace")
            figures = *(result.points for result in results), *totals(results)
            rows.append([_as_text(student), *(f"{figure:g}" for figure in figures)])
            yield student, results
    # The byte-order mark makes Excel read names as UTF-8.
    with (out / "marks.csv").open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        csv.writer(file).writerows(rows)


def totals(results: list[Result]) -> tuple[float, float]:
    return round(sum(r.points for r in results), 2), sum(r.out_of for r in results)


def _page(student: str, results: list[Result]) -> str:
    from jinja2 import Template

    source = (Path(__file__).parent / "templates" / "feedback.html").read_text("utf-8")
    page: str = Template(source, autoescape=True).render(
        student=student, results=results, totals=totals(results)
    )
    return page


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if re.match(r"\s*[=+@-]", cell) else cell


def _file_name(student: str, students: Mapping[str, Path]) -> str:
    def plain(name: str) -> str:
        return re.sub(r"[^\w -]", "_", name)[:60]

    alike = sum(plain(other).lower() == plain(student).lower() for other in students) > 1
    return f"{plain(student)}{f'-{number_from(student):x}' * alike}.html"
