"""A learner's layers, kept from one lesson for the later ones and for the assignments."""

from contextlib import suppress
from pathlib import Path

from scratchqa.course.exercises.catalogue import EXERCISES, assignment_of
from scratchqa.course.exercises.kinds import Rewrite
from scratchqa.course.notebook.cells import standalone
from scratchqa.course.student.folder import require_upgraded, root_of
from scratchqa.layer import Layer
from scratchqa.layers.user_files import load_layers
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


def my_layers(model: str | type[Layer], source: bool = False) -> list[type[Layer]]:
    """Those of the layers that you have saved in any lesson which this model runs, for `train`.

    With `source`, the model is to be trained on a second domain too.
    """
    require_upgraded(Path.cwd().parent)  # the notebook is in a course folder's lessons, if in any
    files = sorted(FOLDER.glob("*.py"))
    saved = [cls for file in files for cls in load_layers(file) if cls.__name__ == file.stem]
    kind = model_kind(model)
    settings = kind.settings_from(
        {"preset": "tiny"} if "tiny" in kind.presets else {}
    )  # no download
    runs = usage(Run(kind, settings.given_source(source), Ranking(), source), saved)
    print(f"Using your {', '.join(runs)}." if runs else "Using the library's layers alone.")
    return [cls for cls in saved if cls.__name__ in runs]
