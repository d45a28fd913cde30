"""A learner's layers, kept from one lesson for the later ones and for the assignments."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from scratchqa.course.exercises.catalogue import EXERCISES, assignment_of
from scratchqa.course.exercises.kinds import Rewrite
from scratchqa.course.notebook.cells import standalone
from scratchqa.course.student.folder import require_upgraded, root_of
from scratchqa.layer import Layer
from scratchqa.layers.user_files import load_layers
from scratchqa.models import Scorer
from scratchqa.models.registry import model_kind
from scratchqa.tasks import Ranking
from scratchqa.training.layer_usage import Run, usage
from scratchqa.utils.errors import InputError
from scratchqa.utils.files import write_text

FOLDER = Path("my_layers")  # beside the notebook


def keep(cls: type[Layer]) -> str:
    """Save a right layer, and copy it into its assignment. Returns what to tell the learner."""
    path = FOLDER / f"{cls.__name__}.py"
    try:
        before = path.read_text("utf-8") if path.exists() else None
        write_text(path, source := standalone(cls))
    except (InputError, SyntaxError) as error:
        return f"No model can use it, since it could not be saved: {str(error).rstrip('.')}."
    for exercise in EXERCISES.values():
        if type(exercise) is Rewrite and exercise.right.__name__ == cls.__name__:
            with suppress(InputError, OSError):  # the lesson may be outside any course folder
                file = root_of(Path()) / assignment_of(exercise) / f"{exercise.name}.py"
                if file.read_text("utf-8") in (before, *exercise.starters(0).values()):
                    write_text(file, source)
                    return f"It is saved in {FOLDER}, and as {file.parent.name}/{file.name}."
    return f"It is saved in {FOLDER}."


def my_layers(
    model: str | type[Layer] | None = None,
    source: bool = False,
    settings: Mapping[str, Any] | None = None,
) -> list[type[Layer]]:
    """The layers that you have saved in any lesson, for `train`, `load` and `Index`.

    With a `model`, they are those that it runs with these `settings`, or else with its defaults.
    With `source`, the model is to be trained on a second domain too.
    """
    require_upgraded(Path.cwd().parent)  # the notebook is in a course folder's lessons, if in any
    files = sorted(FOLDER.glob("*.py"))
    layers = [cls for file in files for cls in load_layers(file) if cls.__name__ == file.stem]
    if model is not None:
        kind = model_kind(model)
        chosen = kind.settings_from(settings or {}).given_source(source)
        task = Ranking() if issubclass(kind, Scorer) else kind.toy_task(np.random.default_rng(0))
        running = usage(Run(kind, chosen, task, source), layers)
        layers = [cls for cls in layers if cls.__name__ in running]
    names = ", ".join(cls.__name__ for cls in layers)
    print(f"Using your {names}." if layers else "Using the library's layers alone.")
    return layers
