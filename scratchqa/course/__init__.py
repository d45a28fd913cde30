"""Exercises: for the lessons, for a learner's folder, and for marking a class."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__all__ = [
    "NOTES",
    "UNKNOWN_RUNS",
    "folder_tests",
    "my_layers",
    "show_source",
    "timetable",
    "your_turn",
]

# These load on first use: the process that runs a submission must do without their answers.
if TYPE_CHECKING:
    from scratchqa.course.exercises.capstone import timetable
    from scratchqa.course.exercises.drills.training import UNKNOWN_RUNS
    from scratchqa.course.notebook.saved_layers import my_layers
    from scratchqa.course.notebook.source_view import show_source
    from scratchqa.course.notebook.your_turn import your_turn
    from scratchqa.course.student.self_check import folder_tests
    from scratchqa.data.named.bundled import NOTES

_MODULES = {
    "NOTES": "scratchqa.data.named.bundled",
    "UNKNOWN_RUNS": ".exercises.drills.training",
    "folder_tests": ".student.self_check",
    "my_layers": ".notebook.saved_layers",
    "show_source": ".notebook.source_view",
    "timetable": ".exercises.capstone",
    "your_turn": ".notebook.your_turn",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(name)
    return getattr(import_module(_MODULES[name], __name__), name)
