"""The pages that come out: each student's feedback, the written answers, and a summary."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from pathlib import PurePosixPath
from statistics import mean
from typing import Any

from jinja2 import Environment, PackageLoader
from markupsafe import Markup

from scratchqa.course.exercises.kinds import number_from
from scratchqa.course.instructor.final_marks import Score
from scratchqa.course.instructor.markdown import rendered
from scratchqa.course.instructor.plan import Plan
from scratchqa.course.instructor.questions import OTHER, figures
from scratchqa.course.instructor.records import Contents
from scratchqa.course.marking.unpacking import PICTURES


def pages(report: Any, tables: Collection[str]) -> dict[str, str]:
    """`tables` are the names of those that are written beside the pages."""
    templates = Environment(loader=PackageLoader("scratchqa.course.instructor"), autoescape=True)
    templates.filters |= {"g": "{:g}".format, "markdown": _markdown}
    scores, names = report.scores, page_names(score.label for score in report.scores)
    shared = {
        "report": report,
        "page_of": {s.label: s.record.page or names[s.label] for s in scores},
        "number_of": {score.label: n for n, score in enumerate(scores, start=1)},
        "score_of": {score.label: score for score in scores},
    }
    found = {
        "summary.html": templates.get_template("summary.html").render(
            shared, exercises=_exercises(scores, report.plan), tables=tables
        )
    }
    if report.asked:
        found["answers.html"] = templates.get_template("answers.html").render(
            shared, other=OTHER, figures=figures, pictures=PICTURES
        )
    feedback = templates.get_template("feedback.html")
    return found | {
        names[s.label]: feedback.render(shared, score=s) for s in scores if not s.record.page
    }


def page_names(labels: Iterable[str]) -> dict[str, str]:
    """The feedback page of each, from the folder of marks."""
    plain = {label: re.sub(r"[^\w -]", "_", label)[:60] for label in labels}
    counts = Counter(name.lower() for name in plain.values())
    for label, name in plain.items():
        if counts[name.lower()] > 1:
            plain[label] = f"{name}-{number_from(label):x}"
    return {label: f"feedback/{name}.html" for label, name in plain.items()}


def _markdown(text: str, contents: Contents | None = None) -> Markup:
    attachments = contents.attachments if contents else {}
    pictures = {
        PurePosixPath(name).name: copy
        for name, copy in reversed(attachments.items())
        if copy.endswith(PICTURES)
    }
    return Markup(rendered(text, pictures))


def _exercises(scores: Sequence[Score], plan: Plan) -> list[dict[str, Any]]:
    """For each one, the hardest first, what those who handed in made of it."""
    handed_in, rows = [score for score in scores if score.record.checksum], []
    for exercise, worth in plan.points.items() if handed_in else ():
        points = [score.points[exercise.name] for score in handed_in]
        results = filter(None, (score.record.results.get(exercise.name) for score in handed_in))
        findings = Counter(
            f for r in results for f in {f for mark in r.marks for f in mark.findings}
        )
        commonest = sorted(findings.items(), key=lambda item: (-item[1], item[0]))[:3]
        full = sum(point >= worth for point in points)
        row = {"name": exercise.name, "worth": worth, "mean": mean(points), "full": full}
        rows.append(row | {"findings": commonest})
    return sorted(rows, key=lambda row: row["mean"] / (row["worth"] or 1))
