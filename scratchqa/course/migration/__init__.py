"""How a course that an earlier release wrote is brought up to date. `source.py` rewrites its code.

A folder is upgraded on disk, by `course start`. Submissions and an instructor's own exercises are
upgraded each time that they are read, and their files stay as they are.
"""

import ast
import atexit
import json
import os
import shutil
import tempfile
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import count
from pathlib import Path

from scratchqa import layers
from scratchqa.course.exercises.catalogue import ASSIGNMENTS, EXERCISES, HANDOUTS, MODEL_FILES
from scratchqa.course.exercises.kinds import Derive, Exercise
from scratchqa.course.marking.imports import neighbours
from scratchqa.course.marking.submissions import Submission
from scratchqa.course.marking.test_cases import Edge
from scratchqa.course.marking.unpacking import is_clutter
from scratchqa.course.migration.source import upgraded_source
from scratchqa.utils.files import replacing, write_text

FORMAT = 3  # of a plan, and so of the folder that holds it
EDITION = 3  # of the assignments. A plan keeps the edition that it was written for.
BACKUP = ".backup"


# Plans


def edition_of(plan_format: int) -> int:
    return min(max(plan_format, 1), EDITION)


def assignments_of(edition: int) -> dict[str, list[Exercise]]:
    """Earlier editions had layers to derive that the package has since gained.

    Those stay as they were, since their students were given the forward pass.
    """
    known = EXERCISES | {exercise.name: exercise for exercise in _ONCE_DERIVED}
    changed = [earlier for last, earlier in _EARLIER_ASSIGNMENTS.items() if edition <= last]
    return ASSIGNMENTS | {name: [known[e] for e in names.split()] for name, names in changed}


def usual_assignments(edition: int) -> list[str]:
    """Those of a plan that lists none. One that lists them may have later ones too."""
    return [name for name in ASSIGNMENTS if _FIRST_EDITIONS.get(name, 1) <= edition]


def model_files_of(edition: int) -> dict[str, str]:
    """Until the third edition, the capstone had none."""
    return {name: file for name, file in MODEL_FILES.items() if edition > 2 or name != "capstone"}


def handout_of(edition: int, name: str) -> Path:
    """A handout is kept under the last edition that had it so."""
    kept = (HANDOUTS / f"edition-{later}" / name for later in range(edition, EDITION))
    return next(filter(Path.exists, kept), HANDOUTS / name)


def plan_warnings(exercises: list[Exercise]) -> Iterator[str]:
    if names := [exercise.name for exercise in _ONCE_DERIVED if exercise in exercises]:
        yield (
            f"This plan has {' and '.join(names)} to derive, though the package has the answers. "
            f"For a new course, begin the plan with the line format = {FORMAT}."
        )


_FIRST_EDITIONS = {"transformer": 2, "capstone": 2, "answering": 3, "generator": 3}
_EARLIER_ASSIGNMENTS = {  # by the last edition that had each so
    1: ("xnet", "external_attention compare additive_attention layer_norm hunt_mean_pool"),
    2: ("transformer", "gelu position_embedding self_attention transformer_block rms_norm rotary"),
}
_ONCE_DERIVED = (
    Derive("layer_norm", layers.LayerNorm, (Edge.EQUAL,)),
    Derive("rms_norm", layers.RMSNorm),
    Derive("rotary", layers.Rotary),
)


# An instructor's own exercises, in a plan before format 3


def upgraded_exercise(path: Path, tests: str) -> tuple[Path, str]:
    """An exercise's file and its file of tests; or, if they need it, those of an upgraded copy."""
    texts = {path.name: path.read_text("utf-8-sig")}
    if tests and (path.parent / tests).is_file():
        texts[Path(tests).name] = (path.parent / tests).read_text("utf-8-sig")
    texts |= neighbours(path, texts[path.name])
    upgraded = {name: upgraded_source(text) for name, text in texts.items()}
    if (key := path.with_suffix(".json")).exists():  # in a learner's folder
        texts[key.name] = key.read_text("utf-8")
        upgraded[key.name] = texts[key.name].replace('["trials", ', '["cases", ', 1)
    if upgraded == texts:
        return path, tests
    copy = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, copy, ignore_errors=True)
    for name, text in upgraded.items():
        write_text(copy / name, text)
    return copy / path.name, Path(tests).name


def stated_edges(source: str) -> tuple[Edge, ...]:
    """A plan listed no edges. They were marked where the layer's docstring had certain words."""
    phrases = {
        Edge.LARGE: "must not overflow",
        Edge.ZERO: "zero vector",
        Edge.EQUAL: "equal entries",
        Edge.SOFT_LABELS: "a probability between",
    }
    words = []
    with suppress(SyntaxError):  # which is reported when the file is run
        for node in ast.parse(source).body:
            if isinstance(node, ast.ClassDef) and node.bases:
                words += (ast.get_docstring(node) or "").split()
    return tuple(edge for edge, phrase in phrases.items() if phrase in " ".join(words))


# Submissions


def upgraded_submission(submission: Submission) -> Submission:
    """Each line keeps its number, since feedback names lines."""
    files = [
        file._replace(content=_upgraded_code(file.content, same_lines=True))
        if file.path.suffix.lower() == ".py"
        else file
        for file in submission.files
    ]
    return replace(submission, files=files)


# Folders


def needs_upgrade(plan_file: Path) -> bool:
    """A plan that cannot be read is left for its reader to report."""
    with suppress(OSError, ValueError, TypeError):
        return bool(tomllib.loads(plan_file.read_text("utf-8-sig")).get("format", 1) < FORMAT)
    return False


def first_checksums() -> list[str]:
    """Of the lessons and handouts of format 1, whose folders kept no record of their files."""
    return (HANDOUTS / "edition-1" / "checksums.txt").read_text("utf-8").split()


def upgrade_files(folder: Path) -> list[str]:
    """Rewrite a folder's code and notebooks, and return some notes for their owner.

    Each file is copied to the backup before it is replaced, and both are written whole. So a run
    that is killed loses nothing, and the next one does the rest.
    """
    upgraded, notes = [], []
    for path in _code_and_notebooks(folder):
        name = path.relative_to(folder)
        try:
            before = path.read_bytes()
            after = (
                _upgraded_notebook(before) if path.suffix == ".ipynb" else _upgraded_code(before)
            )
        except (OSError, ValueError, LookupError, TypeError):
            notes.append(f"{name.as_posix()} cannot be read, so it is left as it is.")
            continue
        if after != before:
            _write(_backup_for(folder / BACKUP / name, before), before, like=path)
            _write(path, after, like=path)
            upgraded.append(name)
    if upgraded:
        notes.append(
            f"{len(upgraded)} of your files used names from an earlier release, and now use the "
            f"current ones. The files as they were are in {folder / BACKUP}."
        )
    return notes


def _code_and_notebooks(folder: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        folders[:] = [
            name
            for name in sorted(folders)
            if (name == "lessons" or not is_clutter(name))
            and not Path(parent, name, "pyvenv.cfg").exists()
        ]
        for name in sorted(files):
            if name.endswith((".py", ".py.new", ".ipynb")) and not is_clutter(name):
                yield Path(parent, name)


def _backup_for(first_choice: Path, content: bytes) -> Path:
    """A backup is never replaced: another version of its file gets a number."""
    path, numbers = first_choice, count(2)
    while path.exists() and path.read_bytes() != content:
        path = first_choice.with_stem(f"{first_choice.stem}-{next(numbers)}")
    return path


def _write(path: Path, content: bytes, like: Path) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)
        draft.chmod(like.stat().st_mode | 0o200)


@lru_cache(maxsize=256)  # a submission is upgraded once for each exercise
def _upgraded_code(content: bytes, same_lines: bool = False) -> bytes:
    """Bytes that are not UTF-8 pass through."""
    source = content.decode("utf-8", "surrogateescape")
    return upgraded_source(source, same_lines).encode("utf-8", "surrogateescape")


def _upgraded_notebook(content: bytes) -> bytes:
    """Text cells too, for their hints and solutions. One cell may explain a name in another."""
    notebook, between = json.loads(content), "\n\0\n"
    before = ["".join(cell["source"]) for cell in notebook["cells"]]
    after = upgraded_source(between.join(before)).split(between)
    if not before or after == before:
        return content
    for cell, source in zip(notebook["cells"], after, strict=True):
        cell["source"] = source.splitlines(keepends=True)
    text = json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"  # as Jupyter writes it
    return text.encode("utf-8", "backslashreplace")
