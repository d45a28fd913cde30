"""Writing a course folder, and bringing one up to date without losing the learner's work.

The folder keeps a checksum of each file as it was handed out. A file that still has its checksum is
ours to replace.
"""

import getpass
import hashlib
import json
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from scratchqa.course import migration
from scratchqa.course.instructor.plan import FILE, GIVEN, Plan
from scratchqa.course.marking.unpacking import is_clutter
from scratchqa.course.migration.source import upgraded_source
from scratchqa.course.student.handouts import TEST_FILE, handouts, starters
from scratchqa.utils.errors import InputError
from scratchqa.utils.files import write_text

_RECORD = f"{GIVEN}/handed-out.json"


def root_of(path: Path) -> Path:
    """The course folder that this path is in."""
    for folder in (path.resolve(), *path.resolve().parents):
        if (folder / FILE).is_file():
            return folder
    raise InputError(f"{path.resolve()} is in no course folder. Run 'scratchqa course start DIR'.")


def plan_of(folder: Path) -> Plan:
    require_upgraded(folder)
    return Plan.read(folder / FILE)


def require_upgraded(folder: Path) -> None:
    """For a folder whose code is about to run."""
    if migration.needs_upgrade(folder / FILE):
        raise InputError(
            f"{folder} is from an earlier release. Run 'scratchqa course start .' in it: that "
            "upgrades your files, and keeps a backup of them."
        )


def files_in(folder: Path, inside: Path = Path()) -> Iterator[str]:
    """The names of the files that could be handed in."""
    for path in sorted((folder / inside).iterdir()):
        if is_clutter(path.name) or (path / "pyvenv.cfg").exists() or path.name == TEST_FILE:
            continue
        if path.is_dir() and not path.is_symlink():
            yield from files_in(folder, inside / path.name)
        elif path.is_file():
            yield (inside / path.name).as_posix()


@dataclass
class Folder:
    path: Path
    student: str = ""
    checksums: dict[str, list[str]] = field(default_factory=dict)  # each version, the newest last

    @classmethod
    def read(cls, path: Path) -> "Folder":
        try:
            return cls(path, **json.loads((path / _RECORD).read_bytes()))
        except FileNotFoundError:
            return cls(path)
        except (ValueError, TypeError) as error:
            raise InputError(f"{path / _RECORD} is damaged. Delete it, and repeat.") from error

    def start(self, plan: Plan, student: str | None) -> tuple[int, list[str]]:
        """Write what is missing or outdated. Returns how many files that was, and some notes.

        The record and then the plan come last, so that a repeat finishes a run that was killed.
        """
        self.student = student or self.student or getpass.getuser()
        self._refuse_a_private_plan()
        lessons, notes = self._lessons()
        files = starters(plan, self.student) | handouts(plan) | lessons
        if upgrading := migration.needs_upgrade(self.path / FILE):
            self._spare_stale_notes(files)
        written = sum(self._hand_out(name, text) for name, text in files.items())
        for old in self._renumbered(lessons):
            old.unlink()
        if upgrading:
            notes += migration.upgrade_files(self.path)
        record = {"student": self.student, "checksums": self.checksums}
        write_text(self.path / _RECORD, json.dumps(record))
        written += sum(self._replace(name, text) for name, text in plan.files().items())
        return written, notes + self.stale(plan)

    def stale(self, plan: Plan) -> list[str]:
        """A note for each exercise whose starter has changed since the learner got it."""
        notes = []
        for name, text in starters(plan, self.student).items():
            if (self.path / f"{name}.new").exists():
                notes.append(
                    f"{name} is stale: its starter has changed. Take over what differs in "
                    f"{name}.new, and then delete that."
                )
            elif self.student and self.checksums.get(name, [""])[-1] != _checksum(text.encode()):
                notes.append(f"{name} is stale. Run 'scratchqa course start' on this folder.")
        return notes

    def is_changed(self, name: str) -> bool:
        """Is there a file of this name that is not as we wrote it?"""
        ours = [*self.checksums.get(name, ()), *migration.first_checksums()]
        return self._checksum_of(name) not in (None, *ours)

    def _hand_out(self, name: str, text: str) -> bool:
        """Write a file, or put it beside a starter that was worked in. Was either done?"""
        previous = self.checksums.get(name, [])[-1:]
        self._record(name, text)
        if not self.is_changed(name):
            return self._replace(name, text)
        if name.endswith(".py") and previous and previous != self.checksums[name][-1:]:
            return self._replace(f"{name}.new", text)
        return False

    def _replace(self, name: str, text: str) -> bool:
        """Write a file, unless it has this text already. Was it written?"""
        if differs := self._checksum_of(name) != _checksum(text.encode()):
            write_text(self.path / name, text)
        return differs

    def _record(self, name: str, text: str) -> None:
        new = _checksum(text.encode())
        self.checksums[name] = [*(old for old in self.checksums.get(name, ()) if old != new), new]

    def _checksum_of(self, name: str) -> str | None:
        return _checksum((self.path / name).read_bytes()) if (self.path / name).exists() else None

    def _refuse_a_private_plan(self) -> None:
        table = {}
        with suppress(ValueError, OSError):
            table = tomllib.loads((self.path / FILE).read_text("utf-8-sig"))
        if (self.path / FILE).exists() and ("seed" in table or "variant" not in table):
            raise InputError(
                f"{self.path / FILE} was not written by this command, so it is left as it is. "
                "Choose another folder, or move that file and name it with --config."
            )

    def _spare_stale_notes(self, files: dict[str, str]) -> None:
        """An upgrade makes no exercise stale, unless its instructor has changed it too."""
        for name, text in files.items():
            self._record(name, text)
        for path in (self.path / GIVEN).rglob("*.py"):
            name, text = path.relative_to(self.path / GIVEN).as_posix(), path.read_text("utf-8")
            self._record(f"extra/{name}", text)
            self._record(f"extra/{name}", upgraded_source(text))

    def _lessons(self) -> tuple[dict[str, str], list[str]]:
        """The lessons to write. One that was worked in under an older number stays as it is."""
        # A wheel carries the lessons inside the package, and a clone has them beside it.
        home = next(filter(Path.is_dir, (parent / "lessons" for parent in Path(__file__).parents)))
        files, notes, syllabus = {}, [], (home / "README.md").read_text("utf-8")
        for path in sorted(home.glob("*.ipynb")):
            older = [
                p.name
                for p in self._other_numbers(path.name)
                if self.is_changed(f"lessons/{p.name}")
            ]
            if older and not (self.path / "lessons" / path.name).exists():
                syllabus = syllabus.replace(path.name, older[0])
                notes.append(
                    f"You have worked in lessons/{older[0]}, so it stays. It is now lesson "
                    f"{int(path.name[:2])}: for the new text, move yours elsewhere and repeat."
                )
            else:
                files[f"lessons/{path.name}"] = path.read_text("utf-8")
        return files | {"lessons/README.md": syllabus}, notes

    def _renumbered(self, lessons: dict[str, str]) -> list[Path]:
        """The untouched copies of these lessons under older numbers."""
        older = (path for name in lessons for path in self._other_numbers(Path(name).name))
        return [path for path in older if not self.is_changed(f"lessons/{path.name}")]

    def _other_numbers(self, lesson: str) -> list[Path]:
        return [p for p in self.path.glob(f"lessons/[0-9][0-9]{lesson[2:]}") if p.name != lesson]


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:16]
