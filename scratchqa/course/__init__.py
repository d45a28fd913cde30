"""Exercises: for the lessons, for a learner's folder, and for marking a class."""

from scratchqa.course.testing import folder_tests
from scratchqa.course.workbook import show_source, your_turn

__all__ = ["folder_tests", "show_source", "your_turn"]
