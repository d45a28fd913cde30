"""The pages that come out: each student's feedback, the written answers, and a summary."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath
from statistics import mean
from typing import Any

from scratchqa.course.exercises.kinds import number_from
from scratchqa.course.instructor.final_marks import Score
from scratchqa.course.instructor.plan import Plan
from scratchqa.course.instructor.questions import OTHER, Question
from scratchqa.course.instructor.records import Record
from scratchqa.course.instructor.similarity import Pair
from scratchqa.course.marking.submissions import PICTURES, links


def pages(
    scores: Sequence[Score], plan: Plan, asked: Sequence[Question], alike: Sequence[Pair]
) -> dict[str, str]:
    from jinja2 import Environment, PackageLoader

    templates = Environment(loader=PackageLoader("scratchqa.course.instructor"), autoescape=True)
    templates.filters["g"] = "{:g}".format
    shared: dict[str, Any] = {"plan": plan, "asked": asked, "scores": scores, "pictures": PICTURES}
    shared["out_of"] = out_of(plan, asked)
    found = {
        "summary.html": templates.get_template("summary.html").render(
            shared, rows=_summary(scores, plan), alike=alike
        )
    }
    if asked:
        found["answers.html"] = templates.get_template("answers.html").render(
            shared, other=OTHER, figures=_figures
        )
    names = file_names(score.label for score in scores)
    for score in scores:
        if score.record.checksum != "unknown":
            page = templates.get_template("feedback.html").render(shared, score=score)
            found[f"feedback/{names[score.label]}.html"] = page
    return found


def out_of(plan: Plan, asked: Sequence[Question]) -> float:
    return sum(plan.points.values()) + sum(question.points for question in asked)


def file_names(labels: Iterable[str]) -> dict[str, str]:
    plain = {label: re.sub(r"[^\w -]", "_", label)[:60] for label in labels}
    counts = Counter(name.lower() for name in plain.values())
    return {
        label: name if counts[name.lower()] == 1 else f"{name}-{number_from(label):x}"
        for label, name in plain.items()
    }


def _figures(record: Record, question: str) -> dict[str, str]:
    """The attachments that an answer links to. Those that none links to go with the other text."""

    def linked(texts: Iterable[str]) -> set[str]:
        return {PurePosixPath(link).name for text in texts for link in links(text)}

    own, every = linked([record.answers.get(question, "")]), linked(record.answers.values())
    names = {copy: PurePosixPath(name).name for name, copy in record.attachments.items()}
    return {c: n for c, n in names.items() if n in own or (question == OTHER and n not in every)}


def _summary(scores: Sequence[Score], plan: Plan) -> list[dict[str, Any]]:
    """For each exercise, the hardest first, what those who handed in made of it."""
    handed_in, rows = [score for score in scores if score.record.checksum], []
    if not handed_in:
        return []
    for exercise, worth in plan.points.items():
        points = [score.points[exercise.name] for score in handed_in]
        results = filter(None, (score.record.results.get(exercise.name) for score in handed_in))
        findings = Counter(
            f for r in results for f in {f for mark in r.marks for f in mark.findings}
        )
        commonest = sorted(findings.items(), key=lambda item: (-item[1], item[0]))[:3]
        full = sum(point >= worth for point in points)
        rows.append(
            {
                "name": exercise.name,
                "worth": worth,
                "mean": mean(points),
                "full": full,
                "findings": commonest,
            }
        )
    return sorted(rows, key=lambda row: row["mean"] / (row["worth"] or 1))
