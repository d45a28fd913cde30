"""Writing a course folder, and bringing one up to date without touching the learner's work.

The folder keeps a checksum of each file as it was handed out. A file that still has its checksum is
ours to replace. For folders from before that record, `handouts/released.txt` lists the checksums of
the lessons and handouts that were released.
"""

import getpass
import hashlib
import json
import re
import tomllib
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from scratchqa.course.catalogue import ASSIGNMENTS, FORMAT_1, MODEL_FILES, assignment_of
from scratchqa.course.exercises import number_from
from scratchqa.course.own import GIVEN
from scratchqa.course.plan import FILE, Plan
from scratchqa.course.starters import imports_of
from scratchqa.utils.errors import InputError
from scratchqa.utils.files import write_text

_HANDOUTS = Path(__file__).parent / "handouts"
_RECORD = f"{GIVEN}/handed-out.json"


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
        """Write what is missing or outdated. Returns how many files that was, and some notes."""
        self.student = student or self.student or getpass.getuser()
        self._refuse_a_private_plan()
        self._adopt_own_starters()
        lessons, notes = self._lessons()
        changes = {}
        for name, text in (plan.files() | handed_out(plan, self.student) | lessons).items():
            known = self.checksums.setdefault(name, [])
            if self._checksum_of(name) != (new := _checksum(text.encode())):
                if name == FILE or name.startswith(GIVEN) or not self.is_changed(name):
                    changes[name] = text
                elif known and known[-1] != new and name.endswith(".py"):
                    changes[f"{name}.new"] = text
            self.checksums[name] = [*(old for old in known if old != new), new]
        for name, text in changes.items():  # the record comes last, so that a repeat finishes this
            write_text(self.path / name, text)
        record = {"student": self.student, "checksums": self.checksums}
        write_text(self.path / _RECORD, json.dumps(record))
        for old in self._renumbered(lessons):
            old.unlink()
        return len(changes), notes + self.stale(plan)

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
        released = (_HANDOUTS / "released.txt").read_text("utf-8").split()
        return self._checksum_of(name) not in (None, *self.checksums.get(name, ()), *released)

    def _checksum_of(self, name: str) -> str | None:
        return _checksum((self.path / name).read_bytes()) if (self.path / name).exists() else None

    def _refuse_a_private_plan(self) -> None:
        table = None
        with suppress(ValueError, OSError):
            table = tomllib.loads((self.path / FILE).read_text("utf-8-sig"))
        if (self.path / FILE).exists() and not (
            table and "variant" in table and "seed" not in table
        ):
            raise InputError(
                f"{self.path / FILE} was not written by this command, so it is left as it is. "
                "Choose another folder, or move that file and name it with --config."
            )

    def _adopt_own_starters(self) -> None:
        """With no record, an own exercise's starter is known by its copy in the given files."""
        for path in self.path.glob(f"{GIVEN}/*.py"):
            self.checksums.setdefault(f"extra/{path.name}", [_checksum(path.read_bytes())])

    def _lessons(self) -> tuple[dict[str, str], list[str]]:
        """The lessons to write. One that was worked in under an older number stays as it is."""
        # A wheel carries the lessons inside the package, and a clone has them beside it.
        home = next(filter(Path.is_dir, (parent / "lessons" for parent in _HANDOUTS.parents)))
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


def starters(plan: Plan, student: str) -> dict[str, str]:
    return {
        f"{assignment_of(exercise)}/{name}": text
        for exercise in plan.points
        for name, text in exercise.starters(
            number_from(plan.variant, student, exercise.name)
        ).items()
    }


def handed_out(plan: Plan, student: str) -> dict[str, str]:
    """The starters and the handouts."""
    files = {"README.md": handout("README.md", plan), **starters(plan, student)}
    files["test_course.py"] = handout("test_course.py.txt", plan)
    for name in sorted(ASSIGNMENTS.keys() & set(map(assignment_of, plan.points))):
        whole = (ASSIGNMENTS | (FORMAT_1 if plan.format == 1 else {}))[name]
        dropped = [exercise.name for exercise in whole if exercise not in plan.points]
        files[f"{name}/README.md"] = _without(handout(f"{name}.md", plan), dropped)
        numbers = re.findall(r"^\| (\d+) \|", files[f"{name}/README.md"], re.MULTILINE)
        headings = "".join(f"\n## Question {number}\n\n" for number in numbers)
        files[f"{name}/answers.md"] = f"# {name}: answers to the questions in README.md\n{headings}"
        model = handout(f"{name}.py.txt", plan) if name in MODEL_FILES else ""
        if model and not imports_of(model).keys() & set(dropped):
            files[f"{name}/{MODEL_FILES[name]}"] = model
    return files


def handout(name: str, plan: Plan) -> str:
    older = _HANDOUTS / f"format-{plan.format}" / name
    return (older if older.exists() else _HANDOUTS / name).read_text("utf-8")


def _without(text: str, dropped: list[str]) -> str:
    for name in dropped:
        text = re.sub(rf"^\| `{name}\.py`.*\n", "", text, flags=re.MULTILINE)
    note = "Your course leaves out some exercises. Skip any step or question that needs one.\n\n"
    return text.replace("| file |", note * bool(dropped) + "| file |")


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:16]
