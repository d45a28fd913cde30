"""Which of the layers in a course folder are ready to train a model."""

from pathlib import Path

from scratchqa.course.exercises.catalogue import assignment_of
from scratchqa.course.exercises.kinds import Derive, Hunt, Rewrite
from scratchqa.course.marking.marks import UNFINISHED
from scratchqa.course.student.folder import plan_of, root_of
from scratchqa.course.student.layer_files import checked_layer
from scratchqa.course.student.marked_files import choice_for
from scratchqa.layer import Layer
from scratchqa.layers.user_files import load_layers
from scratchqa.utils.errors import InputError


def written_layers(path: Path) -> tuple[list[type[Layer]], list[str]]:
    """The layers in a course folder, or in one assignment's, and some notes for their writer.

    A starter that is not finished is left out, and so is a planted mistake that is not fixed.
    A starter that is not begun gives way to the layer that a lesson has saved.
    """
    root, layers, notes, unfinished = root_of(path), [], [], []
    for exercise in plan_of(root).points:
        file = root / assignment_of(exercise) / f"{exercise.name}.py"
        if not isinstance(exercise, Rewrite) or isinstance(exercise, Derive) or exercise.is_custom:
            continue  # it has no layer of the library's to replace
        if path.resolve() not in file.parents:
            continue
        if choice := choice_for(root, exercise):
            notes.append(str(choice))
        if choice and choice.takes_saved:
            try:
                layers.append(checked_layer(choice.saved))
            except InputError as error:
                notes.append(str(error))
            continue
        for layer in load_layers(file) if file.exists() else ():
            if layer.__name__ != exercise.right.__name__:
                continue
            hunted = isinstance(exercise, Hunt)
            marks = exercise.answer_key(0).marks_here(layer)
            wrong = any(mark.share < 1 for mark in marks)
            if wrong and (hunted or marks[1].feedback == UNFINISHED):
                unfinished.append(file.name)
                continue
            layers.append(layer)
            if wrong:
                notes.append(f"{file.name} fails 'scratchqa course check {file.stem}'.")
    if unfinished:
        notes.append(f"Not finished, so the library's are used: {', '.join(unfinished)}.")
    return layers, notes
