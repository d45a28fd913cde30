"""What there is to learn. A task owns its targets, its loss, its metrics and its baselines.

To add one, subclass `Task` or `PairTask` in a file of its own, and list it here. The training loop,
evaluation and the saved folder need no change.
"""

from typing import Any

from scratchqa.data import Dataset, ExampleSet
from scratchqa.tasks.classification import Classification
from scratchqa.tasks.extraction import Extraction
from scratchqa.tasks.generation import Generation, LanguageModeling
from scratchqa.tasks.multiclass import Multiclass
from scratchqa.tasks.pair_task import PairTask
from scratchqa.tasks.ranking import Ranking
from scratchqa.tasks.reading import Reading
from scratchqa.tasks.retrieval import Retrieval
from scratchqa.tasks.task import Task

_OF_CANDIDATES: list[type[PairTask]] = [Multiclass, Extraction, Classification, Ranking]
_OTHERS: list[type[Task]] = [Retrieval, Reading, Generation, LanguageModeling]

TASKS = {task.name: task for task in (*_OF_CANDIDATES, *_OTHERS)}

__all__ = [
    "TASKS",
    "Classification",
    "Extraction",
    "Generation",
    "LanguageModeling",
    "Multiclass",
    "PairTask",
    "Ranking",
    "Reading",
    "Retrieval",
    "Task",
    "pair_task_of",
    "task_of",
]


def task_of(data: ExampleSet[Any]) -> Task:
    """The first task that fits the data."""
    if isinstance(data, Dataset):
        return pair_task_of(data)
    return next(task for task in _OTHERS if task.fits(data))()


def pair_task_of(dataset: Dataset) -> PairTask:
    return next(task for task in _OF_CANDIDATES if task.fits(dataset))(tuple(dataset.classes))
