"""What lessons/README.md says of each lesson, and of the two ways through them."""

import re
from typing import NamedTuple

from tests.lessons.notebooks import FOLDER, LESSONS


class Row(NamedTuple):
    lesson: str
    needs: set[int]


def numbers_in(text):
    return [int(number) for number in re.findall(r"\d+", text)]


def number_of(lesson):
    return int(lesson[:2])


_README = (FOLDER / "README.md").read_text("utf-8")
_ROW = r"^\| (\d+) \| \[.*\]\((\w+)\.ipynb\) \|.*?\|(.*?)\|"
ROWS = {
    int(number): Row(lesson, set(numbers_in(needs)))
    for number, lesson, needs in re.findall(_ROW, _README, re.MULTILINE)
}
SHORT_PATH = numbers_in(re.search(r"\*\*The short path\*\* is lessons ([^.]+)", _README)[1])
WAYS = {
    "full course": LESSONS,
    "short path": [lesson for lesson in LESSONS if number_of(lesson) in SHORT_PATH],
}
