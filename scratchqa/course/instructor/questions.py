"""The written questions of an assignment, and each student's answers to them."""

import re
from collections.abc import Collection, Iterable
from html.parser import HTMLParser
from pathlib import PurePosixPath
from typing import NamedTuple

from scratchqa.course.instructor.plan import Plan
from scratchqa.course.instructor.records import Contents
from scratchqa.course.marking.submissions import links

OTHER = "other text"  # what belongs to no one question, such as a text typed into Moodle
_TITLE = re.compile(r"\A\s*# (.*): answers to the questions.*")
_CODE = re.compile(r"^(```|~~~).*?^\1", re.MULTILINE | re.DOTALL)
_NAMED = r"(?:(?:#+|\*\*) *|(?=Q\w* *\d+ *(?:[.:)]|$)))Q(?:uestion)? *(\d+)\b(?!\.\d)[.:)*]*"
_NUMBERED = (  # from the highest level to the lowest
    *(rf"#{{{level}}} *(\d+)\b(?!\.\d)[.:)]*" for level in range(1, 7)),
    r"\*\*(\d+)[.:)]?(?:\*\*[.:)]?|(?= ))",
    r"(\d+)[.)] ",
)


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


def assignment_named_in(text: str) -> str:
    """That of the title which answers.md is handed out with."""
    return found[1] if (found := _TITLE.match(text)) else ""


def answers_in(text: str, assignment: str, asked: Collection[str]) -> dict[str, str]:
    """The text under each question's heading. Nothing that was written is left out."""
    text = _TITLE.sub("", text)
    headings = _headings(text)
    names = [OTHER, *(f"{assignment} {heading[1]}" for heading in headings)]
    starts = [0, *(heading.end() for heading in headings)]
    ends = [*(heading.start() for heading in headings), len(text)]
    found: dict[str, str] = {}
    for name, start, end in zip(names, starts, ends):
        key = name if name in asked else OTHER
        found[key] = f"{found.get(key, '')}\n\n{text[start:end]}".strip()
    return {name: answer for name, answer in found.items() if answer}


def figures(contents: Contents, question: str) -> dict[str, str]:
    """The attachments that an answer links to. Those that none links to go with the other text."""

    def linked(texts: Iterable[str]) -> set[str]:
        return {PurePosixPath(link).name for text in texts for link in links(text)}

    own, every = linked([contents.answers.get(question, "")]), linked(contents.answers.values())
    names = {copy: PurePosixPath(name).name for name, copy in contents.attachments.items()}
    return {c: n for c, n in names.items() if n in own or (question == OTHER and n not in every)}


def without_tags(html: str) -> str:
    parts: list[str] = []
    parser = HTMLParser()
    parser.handle_data = parts.append  # type: ignore[method-assign, assignment]
    parser.feed(re.sub(r"<br\s*/?>|</p>", "\n", html))
    parser.close()
    return "".join(parts).strip()


def _headings(text: str) -> list[re.Match[str]]:
    """Those that say "Question"; or else the highest level of numbers, if they only rise.

    So the numbered steps of an answer stay in that answer.
    """
    prose = _CODE.sub(lambda code: " " * len(code[0]), text)
    for pattern in _NAMED, *_NUMBERED:
        if found := list(re.finditer(f"^{pattern}", prose, re.MULTILINE | re.IGNORECASE)):
            numbers = [int(heading[1][:9]) for heading in found]
            return found if pattern == _NAMED or numbers == sorted(set(numbers)) else []
    return []
