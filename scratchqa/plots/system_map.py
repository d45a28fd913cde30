"""The answering system from documents to an answer, with each lesson's part in it."""

from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from scratchqa.plots.picture import Picture
from scratchqa.utils.errors import InputError


class Part(NamedTuple):
    name: str
    job: str
    lessons: dict[int, str]


STAGES = [
    Part("Search", "finds a few likely passages", {19: "retrieval"}),
    Part(
        "Reranker",
        "reads each, and sorts them",
        {
            8: "AP-MPCNN, and judging a ranker",
            11: "paraphrase",
            12: "external attention",
            13: "matching as an image",
            14: "transfer between domains",
            16: "a pretrained transformer",
        },
    ),
    Part(
        "Reader", "marks or writes the answer", {20: "reading", 21: "a language model", 22: "LoRA"}
    ),
    Part("Answer", "cites its source, or declines", {23: "the whole system"}),
]
FOUNDATIONS = [
    Part(
        "Layers",
        "make up the networks",
        {
            3: "word vectors and batches",
            5: "cosine attention",
            6: "convolution",
            9: "LSTM",
            10: "batch norm and maxout",
            15: "self-attention",
        },
    ),
    Part(
        "Training",
        "finds their weights",
        {
            1: "the chain rule",
            2: "checking gradients",
            4: "Adam, dropout and diagnosis",
            7: "wiring a whole model",
            17: "autograd",
            18: "fast code",
        },
    ),
]
SHORT_PATH = 1, 3, 4, 15, 19, 20, 23

_WIDTH, _LINE = 3.5, 0.21  # inches. Places are measured in lines, from the top.
_DARK, _HEADING, _HIGHLIGHT = "#555555", "#DCEBF5", "#FFE3A3"


def system_map(lesson: int | None = None) -> Picture:
    """The stages of `ask`, and what they are made of. The given lesson is highlighted."""
    parts = STAGES + FOUNDATIONS
    numbers = [number for part in parts for number in part.lessons]
    if lesson is not None and lesson not in numbers:
        raise InputError(f"The lessons are numbered from 1 to {max(numbers)}, and not {lesson!r}.")
    lines = len(numbers) + 2.5 * len(parts) + 3.5
    picture = Picture(_WIDTH, _LINE * lines, _summary(lesson))
    axes = picture.subplots()
    axes.set(xlim=(-0.01, 1.01), ylim=(lines, 0))
    axes.axis("off")

    axes.text(0.5, 0.5, "your documents, and a question", ha="center", va="center", style="italic")
    top = 1.0
    for stage in STAGES:
        arrow = {"arrowstyle": "-|>", "color": _DARK, "shrinkA": 0, "shrinkB": 0}
        axes.annotate("", (0.5, top + 1), (0.5, top), arrowprops=arrow)
        top = _draw_part(axes, stage, top + 1, lesson)
    axes.text(
        0.5, top + 1.5, "what the stages are made of", ha="center", va="center", style="italic"
    )
    top += 1.75
    for foundation in FOUNDATIONS:
        top = _draw_part(axes, foundation, top + 0.5, lesson)
    axes.text(0.03, top + 1, "● on the short path", va="center", weight="bold")
    return picture.finished()


def _draw_part(axes: Axes, part: Part, top: float, highlighted: int | None) -> float:
    """A heading, and below it a line for each lesson. Returns where the box ends."""
    height = len(part.lessons) + 1.5
    axes.add_patch(Rectangle((0, top), 1, 1.25, color=_HEADING))
    name = axes.text(0.03, top + 0.65, f"{part.name} ", va="center", weight="bold")
    axes.annotate(part.job, (1, 0), xycoords=name, va="bottom")
    for row, (number, title) in enumerate(part.lessons.items()):
        middle, weight = top + 1.9 + row, "bold" if number in SHORT_PATH else "normal"
        if number == highlighted:
            axes.add_patch(Rectangle((0, middle - 0.55), 1, 1, color=_HIGHLIGHT))
        if number in SHORT_PATH:
            axes.text(0.03, middle, "●", va="center")
        axes.text(0.16, middle, str(number), ha="right", va="center", weight=weight)
        axes.text(0.19, middle, title, va="center", weight=weight)
    axes.add_patch(Rectangle((0, top), 1, height, fill=False, color=_DARK))
    return top + height


def _summary(lesson: int | None) -> str:
    def sentences(parts: list[Part]) -> str:
        return " ".join(f"{name} {job}: {_listed(lessons)}." for name, job, lessons in parts)

    return (
        f"A map of the answering system. Its stages, in order: {sentences(STAGES)} "
        f"What they are made of: {sentences(FOUNDATIONS)} "
        f"The short path is lessons {', '.join(map(str, SHORT_PATH))}."
    ) + (f" Lesson {lesson} is highlighted." if lesson else "")


def _listed(lessons: dict[int, str]) -> str:
    return "; ".join(f"lesson {number}, {title}" for number, title in lessons.items())
