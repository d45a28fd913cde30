"""The folder my_layers, which is the one home of the layers that a learner writes in the lessons.

Each is in a file of its own name. A file runs only after its text has passed the lesson's marking
in a fresh process, whether a cell wrote it or the learner did.
"""

import hashlib
import importlib
import sys
from contextlib import suppress
from functools import cache, partial
from importlib import metadata
from pathlib import Path

from scratchqa.course.exercises.catalogue import EXERCISES
from scratchqa.course.exercises.drills import DRILLS
from scratchqa.course.exercises.kinds import Rewrite
from scratchqa.course.marking import plain_data
from scratchqa.course.marking.imports import neighbours
from scratchqa.course.marking.scoring import AnswerKey
from scratchqa.course.marking.submissions import Submission
from scratchqa.course.sandbox.parent import Limits, ask
from scratchqa.course.student.folder import require_upgraded
from scratchqa.layer import Layer
from scratchqa.layers.library import layers_defined_in, library_layers
from scratchqa.layers.user_files import run_file
from scratchqa.utils.errors import ContractError, InputError

FOLDER = "my_layers"  # beside the notebooks
_PASSED = ".passed"  # inside that: an empty file for each text that has passed, named by its hash


@cache
def replaceable() -> dict[str, type[Layer]]:
    """What a model can take from a learner, by its name in the lessons: layers, and networks."""
    rights = {name: drill.right for name, drill in DRILLS.items()}
    networks = {n: c for n, c in rights.items() if isinstance(c, type) and issubclass(c, Layer)}
    return library_layers() | networks


def answer_key_for(right: type[Layer]) -> AnswerKey:
    """Where an assignment has this layer too, both mark it alike."""
    exercises = (e for e in EXERCISES.values() if isinstance(e, Rewrite) and e.right is right)
    return next(exercises, Rewrite(right.__name__, right)).answer_key(0)


def layer_files(folder: Path) -> list[Path]:
    """The saved layers. Any other file in the folder may be a helper of theirs."""
    return sorted(file for file in folder.glob("*.py") if file.stem in replaceable())


def is_saved_layers(folder: Path) -> bool:
    """Is this the lessons' folder, and not just any folder of layers?"""
    return folder.resolve().name == FOLDER and bool(layer_files(folder))


def passing_layers(folder: Path) -> tuple[list[type[Layer]], list[str]]:
    """The saved layers that pass, and a note on each of the others."""
    require_upgraded(folder.resolve().parent.parent)  # if it is among a course folder's lessons
    layers, notes, helpers = [], [], set()
    for file in layer_files(folder):
        try:
            layers.append(cls := checked_layer(file))
            notes += [
                f"{file} also defines {name}, which a model takes only from {name}.py."
                for name in _other_layers_beside(cls)
            ]
        except InputError as error:
            notes.append(str(error))
        helpers |= set(_imported_from(folder))
    notes += [
        f"{file} does not run, since no layer is named {file.stem}."
        for file in sorted(folder.glob("*.py"))
        if file.stem not in replaceable() and file.stem not in helpers
    ]
    return layers, notes


def checked_layer(file: Path) -> type[Layer]:
    """The class in a saved file. Raises an InputError, which names the file, unless it passes."""
    try:
        check_text(file, text := file.read_text("utf-8-sig"))
        for name in _imported_from(file.parent):  # which may have been edited since
            del sys.modules[name]
        cls = getattr(run_file(file), file.stem)
        _import_helpers(file, text)
        if not (isinstance(cls, type) and issubclass(cls, Layer)):
            raise InputError(f"{file.stem} must be a subclass of scratchqa.Layer.")
    except (InputError, OSError, UnicodeError) as error:
        raise InputError(f"{file} does not run, since it fails its check.\n{error}") from error
    return cls


def check_text(file: Path, text: str) -> None:
    """Raise an InputError with the feedback, unless the file would pass if it had this text."""
    texts = {file.name: text} | neighbours(file, text)
    key = repr((metadata.version("scratchqa"), sorted(texts.items())))
    record = file.parent / _PASSED / hashlib.sha256(key.encode()).hexdigest()[:32]
    if record.exists():
        return
    if fault := _fault(file.stem, texts):
        raise InputError(fault)
    with suppress(OSError):  # in a folder that cannot be written, it is marked each time
        record.parent.mkdir(parents=True, exist_ok=True)
        record.touch()


def _other_layers_beside(cls: type[Layer]) -> list[str]:
    """The others in its file that have the name of one of ours. Its bases run as part of it."""
    defined = layers_defined_in(sys.modules[cls.__module__])
    return [c.__name__ for c in defined if c.__name__ in replaceable() and c not in cls.__mro__]


def _import_helpers(file: Path, text: str) -> None:
    """A method may import one only as it runs, when the folder is no longer on the path."""
    sys.path.append(folder := str(file.parent.resolve()))
    try:
        for name in neighbours(file, text):
            with suppress(Exception):  # the check has passed, so this one is never needed
                importlib.import_module(Path(name).parts[0].removesuffix(".py"))
    finally:
        sys.path.remove(folder)


def _imported_from(folder: Path) -> list[str]:
    """The helpers in this folder that a saved layer has imported."""
    files = {file.stem: str(file) for file in folder.resolve().glob("*.py")}
    return [name for name in files if getattr(sys.modules.get(name), "__file__", "") == files[name]]


def _fault(name: str, texts: dict[str, str]) -> str:
    """What is wrong with the layer, if anything, in a process that has only these files."""
    caller = {"drill.py": f"from {__name__} import check_drill"}
    asked = partial(ask, Submission.of(texts | caller), Limits())
    if name in DRILLS:
        answers = asked("drill.py", kind="calls", function="check_drill", calls=[(name,)])
        said = str(answers.get("error", answers.get("0")))
        return "" if said == plain_data.dumps(None) else said
    key = answer_key_for(library_layers()[name])
    answers = asked(f"{name}.py", kind="cases", layer=name, cases=key.cases)
    return next((str(mark) for mark in key.marks(answers, lambda _: "") if mark.share < 1), "")


def check_drill(name: str) -> None:
    """In the fresh process: raise what is wrong with the saved answer to a drill, if anything."""
    mark = DRILLS[name].mark(getattr(importlib.import_module(name), name))
    if mark.share < 1:
        raise ContractError(str(mark))
