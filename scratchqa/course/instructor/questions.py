"""The written questions of an assignment, and each student's answers to them."""

import re
from collections.abc import Sequence
from html.parser import HTMLParser
from typing import NamedTuple

from scratchqa.course.exercises.catalogue import ASSIGNMENTS
from scratchqa.course.instructor.plan import Plan
from scratchqa.course.marking.submissions import PICTURES, File, Submission

OTHER = "other text"  # what belongs to no one question, such as a text typed into Moodle
_HEADING = r"^(?:#+|\*\*) *(?:Q(?:uestion)? *)?(\d+)\b[.:)*]*"
_NUMBERED = r"^(\d+)[.)] "


class Question(NamedTuple):
    name: str  # such as "xnet 2"
    text: str
    points: float
    rubric: str


def questions(plan: Plan) -> list[Question]:
    found = []
    for assignment in plan.written:
        section = plan.handout(f"{assignment}.md").split("## Questions")[1]
        texts = dict(re.findall(r"^(\d+)\. (.*(?:\n   .*)*)", section, re.MULTILINE))
        for n, points, rubric in re.findall(
            r"^\| (\d+) \| (\d+) \| (.*) \|", section, re.MULTILINE
        ):
            found.append(
                Question(f"{assignment} {n}", " ".join(texts[n].split()), int(points), rubric)
            )
    return found


def answers_in(submission: Submission, asked: Sequence[Question]) -> dict[str, str]:
    """The text under each question's heading or number. Nothing that was written is left out."""
    found: dict[str, str] = {}
    names = [question.name for question in asked]
    assignments = dict.fromkeys(name.split()[0] for name in names)
    for assignment in assignments:
        for file in submission.named("answers.md", assignment):
            if file.path.parent.name != assignment and _has_folders(submission):
                continue
            text = re.sub(r"^# .*: answers to the questions.*", "", _text(file))
            pattern = _HEADING if re.search(_HEADING, text, re.MULTILINE | re.I) else _NUMBERED
            before, *parts = re.split(pattern, text, flags=re.MULTILINE | re.I)
            for name, answer in [("", before), *zip(parts[::2], parts[1::2])]:
                key = f"{assignment} {name}" if f"{assignment} {name}" in names else OTHER
                found[key] = f"{found.get(key, '')}\n{answer}".strip()
    for file in submission.files:
        if file.path.name in ("onlinetext.html", "text.html"):
            found[OTHER] = f"{found.get(OTHER, '')}\n{_without_tags(_text(file))}".strip()
    return {name: text for name, text in found.items() if text}


def attachments_in(submission: Submission) -> list[File]:
    """Pictures and documents, less those that an older zip repeats."""
    kinds = *PICTURES, ".pdf", ".txt", ".csv"
    files = [file for file in submission.files if file.path.suffix.lower() in kinds]
    return [
        file for file in files if file in submission.named(file.path.name, file.path.parent.name)
    ]


def _has_folders(submission: Submission) -> bool:
    return any(
        f.path.name == "answers.md" and f.path.parent.name in ASSIGNMENTS for f in submission.files
    )


def _text(file: File) -> str:
    return file.content.decode("utf-8-sig", "replace").replace("\r\n", "\n")


def _without_tags(html: str) -> str:
    parts: list[str] = []
    parser = HTMLParser()
    parser.handle_data = parts.append  # type: ignore[method-assign, assignment]
    parser.feed(re.sub(r"<br\s*/?>|</p>", "\n", html))
    return "".join(parts)
