"""The zip that a student hands in."""

import zipfile
from pathlib import Path

from scratchqa.course.instructor.plan import FILE, Plan
from scratchqa.course.marking.submissions import links
from scratchqa.course.marking.unpacking import MOST_BYTES, PICTURES
from scratchqa.course.student.folder import Folder
from scratchqa.course.student.marked_files import marked_files
from scratchqa.utils.errors import InputError
from scratchqa.utils.files import replacing


def submit(folder: Path, plan: Plan, out: Path) -> tuple[list[str], list[str]]:
    """Zip the code, the answers and their figures. Returns what went in, and what did not."""
    if out.suffix.lower() != ".zip":
        raise InputError(f"{out} is not the name of a zip. End it with .zip.")
    files = {n: p for n, p in marked_files(folder, plan).items() if p.resolve() != out.resolve()}
    answers = [folder / name for name in files if Path(name).name == "answers.md"]
    linked = [
        (path.parent / link).resolve()
        for path in answers
        for link in links(path.read_text("utf-8-sig", "replace"))
    ]
    figures = [path for path in linked if folder in path.parents]  # files, or whole folders

    def belongs(name: str) -> bool:
        is_answer = any(part.startswith("answers") for part in Path(name).parts)
        is_shown = "/" in name and name.lower().endswith((*PICTURES, ".pdf"))
        is_linked = any(map((folder / name).is_relative_to, figures))
        return name.endswith(".py") or is_answer or is_shown or is_linked

    taken = list(filter(belongs, files))
    if sum(files[name].stat().st_size for name in taken) > MOST_BYTES:
        largest = max(taken, key=lambda name: files[name].stat().st_size)
        raise InputError(f"That is over {MOST_BYTES // 10**6} MB. The largest file is {largest}.")
    with (
        replacing(out) as draft,
        zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive,
    ):
        for name in taken:
            archive.write(files[name], name)
    record = Folder.read(folder)
    left = [name for name in files if name not in (*taken, FILE) and record.is_changed(name)]
    missing = [
        f"{path.name}, which an answer links to"
        for path in linked
        if not any((folder / name).is_relative_to(path) for name in taken)
    ]
    return taken, left + missing
