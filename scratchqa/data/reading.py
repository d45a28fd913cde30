"""Reading comprehension: a question, a passage, and the part of the passage that answers it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from reprlib import repr as brief

from scratchqa.data.example import checked_id, checked_texts
from scratchqa.data.example_set import ExampleSet
from scratchqa.text.tokens import tokenize
from scratchqa.utils.errors import InputError


@dataclass(frozen=True, slots=True)
class ReadingExample:
    """`answers` are all the right ones. It is empty if the passage has none, and None if unknown.

    `start` is the number of characters in the passage before the first of the answers.
    """

    question: str
    passage: str
    answers: Sequence[str] | None = None
    start: int | None = None
    _: KW_ONLY
    id: str | None = None
    article: str = ""
    split: str | None = None

    def __post_init__(self) -> None:
        checked_texts("question", [self.question])
        checked_texts("context", [self.passage])
        if not self.question.strip():
            raise InputError("The question is blank. Fill it in, or remove the example.")
        if self.start is not None and type(self.start) is not int:
            raise InputError(f"'answer_start' must be a whole number, not {brief(self.start)}.")
        if self.answers is not None:
            answers = checked_texts("answers", self.answers)
            object.__setattr__(self, "answers", tuple(filter(str.strip, answers)))
        object.__setattr__(self, "id", None if self.id is None else checked_id(self.id))

    @property
    def topic(self) -> str:
        return self.article or self.passage

    def span(self) -> tuple[int, int] | None:
        """Where the first answer lies in the passage, if the text settles that.

        Offsets are often a little off: counted in bytes, from 1, or before the text was cleaned.
        So a wrong one stands for the answer's only occurrence, or for one that is much the nearest.
        """
        if not self.answers:
            return None
        answer, start = self.answers[0], self.start
        if start is not None and start >= 0 and self.passage.startswith(answer, start):
            start += len(answer) - len(answer.lstrip())
            return start, start + len(answer.strip())
        found = _occurrences(answer, self.passage)
        if len(found) > 1 and start is not None:
            found.sort(key=lambda span: abs(span[0] - start))
            nearest, second = (abs(span[0] - start) for span in found[:2])
            return found[0] if 2 * nearest < second else None
        return found[0] if len(found) == 1 else None


class ReadingSet(ExampleSet[ReadingExample]):
    holds = "questions on passages"

    def labelled(self) -> "ReadingSet":
        """Itself, once it is known to have the answers that training and evaluation need."""
        for number, example in enumerate(self.examples, start=1):
            if example.answers is None:
                raise InputError(
                    f"{self.name}: example {example.id or number!r} does not say what its answer "
                    "is, which training and evaluation need. Add 'answers', or a column 'answer'."
                )
        return self

    def word_counts(self) -> Counter[str]:
        texts = dict.fromkeys(text for e in self.examples for text in (e.question, e.passage))
        return Counter(word for text in texts for word in tokenize(text))

    def with_offset_warnings(self) -> "ReadingSet":
        """The same examples, with a warning for each way in which answers miss their passages."""
        oddities: dict[str, list[str | None]] = {}
        for example in self.examples:
            if oddity := _oddity(example):
                oddities.setdefault(oddity, []).append(example.id)
        lines = [f"{what}: {len(ids):,} (from id {ids[0]!r})." for what, ids in oddities.items()]
        return replace(self, warnings=[*self.warnings, *lines])


def _oddity(example: ReadingExample) -> str:
    if not example.answers:
        return ""
    if example.span():
        answer, start = example.answers[0], example.start
        is_right = start is None or (start >= 0 and example.passage.startswith(answer, start))
        return "" if is_right else "Answers with a wrong offset, which the text has corrected"
    if _occurrences(example.answers[0], example.passage):
        return "Answers that could be in several places, on which a reader cannot train"
    return "Answers that are not in their passages, on which a reader cannot train"


def _occurrences(answer: str, passage: str) -> list[tuple[int, int]]:
    """With any spacing. Whole words count before parts of words, and its own case before others."""
    words = r"\s+".join(map(re.escape, answer.split()))
    for pattern in (rf"(?<!\w){words}(?!\w)", rf"(?i)(?<!\w){words}(?!\w)", words):
        if found := [match.span() for match in re.finditer(pattern, passage)]:
            return found
    return []
