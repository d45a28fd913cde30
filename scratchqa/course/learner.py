"""A learner's folder: checking it, and packing it to hand in."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import unquote

from scratchqa.course.catalogue import assignment_of
from scratchqa.course.exercises import Exercise
from scratchqa.course.handing_out import Folder
from scratchqa.course.marks import Result
from scratchqa.course.own import HiddenTests
from scratchqa.course.plan import FILE, Plan
from scratchqa.course.submissions import MOST_BYTES, PICTURES, Submission, is_clutter
from scratchqa.utils.errors import InputError, unknown_name
from scratchqa.utils.files import replacing

LINK = re.compile(r"""\]\(\s*(?:<([^>]+)>|([^)"]+?))\s*(?:"[^"]*")?\)|src=["']([^"']+)""")


def root_of(path: Path) -> Path:
    """The course folder that this path is in."""
    for folder in (path.resolve(), *path.resolve().parents):
        if (folder / FILE).is_file():
            return folder
    raise InputError(f"{path.resolve()} is in no course folder. Run 'scratchqa course start DIR'.")


def chosen(plan: Plan, names: Sequence[str] = ()) -> list[Exercise]:
    """The exercises that a learner can check, or those that are named or in a named assignment."""
    known = {exercise.name for exercise in plan.points} | set(map(assignment_of, plan.points))
    wanted = {Path(name).stem for name in names}
    for name in wanted - known:
        raise unknown_name("exercise or assignment", name, known)
    public = (e for e in plan.points if not isinstance(e, HiddenTests))
    return [e for e in public if not wanted or wanted & {e.name, assignment_of(e)}]


def check(folder: Path, names: Sequence[str] = ()) -> Iterator[Result]:
    """Mark just what `submit` would hand in, as an instructor would."""
    plan = Plan.read(folder / FILE)
    code = {name: folder / name for name in _files(folder) if name.endswith(".py")}
    work = Submission.read(code)
    return (plan.result(exercise, work) for exercise in chosen(plan, names))


def submit(folder: Path, out: Path) -> tuple[list[str], list[str]]:
    """Zip the code, the answers and their figures. Returns what went in, and what did not."""
    if out.suffix.lower() != ".zip":
        raise InputError(f"{out} is not the name of a zip. End it with .zip.")
    files = [name for name in _files(folder) if (folder / name).resolve() != out.resolve()]
    answers = [name for name in files if Path(name).name == "answers.md"]
    linked = [
        (folder / name).parent / link for name in answers for link in links(_text(folder / name))
    ]
    figures = {path.resolve() for path in linked if path.resolve().is_relative_to(folder)}

    def belongs(name: str) -> bool:
        path = folder / name
        is_answer = any(part.startswith("answers") for part in Path(name).parts)
        shown = "/" in name and name.lower().endswith((*PICTURES, ".pdf"))
        return (
            path.suffix == ".py"
            or is_answer
            or shown
            or bool(figures & {path, *path.parents[: -len(folder.parts)]})
        )

    taken = list(filter(belongs, files))
    if sum((folder / name).stat().st_size for name in taken) > MOST_BYTES:
        largest = max(taken, key=lambda name: (folder / name).stat().st_size)
        raise InputError(f"That is over {MOST_BYTES // 10**6} MB. The largest file is {largest}.")
    with (
        replacing(out) as draft,
        zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive,
    ):
        for name in taken:
            archive.write(folder / name, name)
    record = Folder.read(folder)
    left = [name for name in files if name not in (*taken, FILE) and record.is_changed(name)]
    missing = [
        f"{path.name}, which an answer links to"
        for path in linked
        if not any((folder / name).is_relative_to(path.resolve()) for name in taken)
    ]
    return taken, left + missing


def links(markdown: str) -> list[str]:
    """The files that a text shows or links to."""
    targets = ("".join(groups) for groups in LINK.findall(markdown))
    return [unquote(target) for target in targets if not re.match(r"\w\w+:|#", target)]


def _text(path: Path) -> str:
    return path.read_text("utf-8-sig", "replace")


def _files(folder: Path, inside: Path = Path()) -> Iterator[str]:
    for path in sorted((folder / inside).iterdir()):
        if is_clutter(path.name) or (path / "pyvenv.cfg").exists() or path.name == "test_course.py":
            continue
        if path.is_dir() and not path.is_symlink():
            yield from _files(folder, inside / path.name)
        elif path.is_file():
            yield (inside / path.name).as_posix()
