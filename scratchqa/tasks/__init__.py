"""What there is to learn. A task owns its targets, its loss, its metrics and its baselines.

To add one, subclass `Task` in a file of its own, and list it here. The training loop, evaluation
and the saved folder need no change.
"""

from scratchqa.data import Dataset
from scratchqa.tasks.classification import Classification
from scratchqa.tasks.extraction import Extraction
from scratchqa.tasks.multiclass import Multiclass
from scratchqa.tasks.ranking import Ranking
from scratchqa.tasks.task import Task

TASKS: dict[str, type[Task]] = {
    task.name: task for task in (Multiclass, Extraction, Classification, Ranking)
}

__all__ = ["TASKS", "Classification", "Extraction", "Multiclass", "Ranking", "Task", "task_of"]


def task_of(dataset: Dataset) -> Task:
    """The first task that fits the data."""
    return next(task for task in TASKS.values() if task.fits(dataset))(tuple(dataset.classes))
