"""A folder of marks on disk. One run has it at a time, and changes all of its files or none.

The instructor's own files are in it too, so it cannot be swapped for another. New files are written
into a hidden folder, and then moved into place. Once marks.csv has moved, the change has been made:
if the run is killed, the next one moves the rest. Until then there is no summary, and no file for a
gradebook.
"""

import json
import shutil
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from scratchqa.course.instructor import migration
from scratchqa.course.instructor.edits import refuse_edits_of_the_gradebook, take_edits
from scratchqa.course.instructor.gradebooks import GRADEBOOK, MARKS
from scratchqa.course.instructor.records import FORMAT, RECORDS, Records, results_of
from scratchqa.course.instructor.sheet import SHEET, SHEETS
from scratchqa.course.marking.marks import Result
from scratchqa.course.marking.unpacking import files_below
from scratchqa.utils.errors import InputError
from scratchqa.utils.files import replacing, write_text

LAST = GRADEBOOK, "canvas.csv", "moodle.csv", "summary.html"  # to come, and the first to go
OUTPUTS = *LAST, "answers.html", "ledger.csv"


class MarksFolder:
    def __init__(self, path: Path) -> None:
        self.path, self._unfinished = path, path / ".unfinished"
        self._staged = self._unfinished / "files"
        self._obsolete = self._unfinished / "obsolete.json"  # written once all else is staged
        self._staging = threading.Lock()  # two students may hand in the same picture

    @contextmanager
    def locked(self) -> Iterator[None]:
        self.path.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            try:
                stack.enter_context(FileLock(self.path / ".lock", timeout=0))
            except Timeout:
                raise InputError(f"Another run is marking into {self.path}. Let it end.") from None
            if self._obsolete.exists() and not (self._staged / MARKS).exists():
                self._move_the_rest()
            yield

    def read(self) -> Records:
        """The records, with the edits in marks.csv. What was staged before is dropped."""
        self._obsolete.unlink(missing_ok=True)
        shutil.rmtree(self._staged, ignore_errors=True)
        self._as_read = self._edited_files()
        records = self._stored()
        self._ours = {*records.files, RECORDS, SHEET}
        for name in OUTPUTS:
            self._claim(name)
        refuse_edits_of_the_gradebook(records, self.path)
        take_edits(records, self.path)
        return records

    def stage(self, name: str, content: bytes) -> None:
        """Write a file that `replace` will move into place."""
        target = self.path / name
        if name in (MARKS, *LAST) or not target.exists() or target.read_bytes() != content:
            self._claim(name)
            with self._staging, replacing(self._staged / name) as draft:
                draft.write_bytes(content)

    def replace(self, files: Mapping[str, bytes], records: Records) -> bool:
        """False, with nothing changed, if a table has been saved since it was read."""
        obsolete = sorted(self._ours - {*records.files, RECORDS, SHEET})
        for name, content in {**files, RECORDS: records.encoded()}.items():
            self.stage(name, content)
        write_text(self._obsolete, json.dumps(obsolete))
        if self._edited_files() != self._as_read:
            return False
        if (self._staged / SHEET).exists():  # it only gains rows and columns, so it may go ahead
            self._move(SHEET)
        for name in reversed(LAST):
            (self.path / name).unlink(missing_ok=True)
        self._move(MARKS)
        self._move_the_rest()
        return True

    def save_results(self, key: str, results: Mapping[str, Result]) -> None:
        """So that a run that is stopped need not be repeated."""
        write_text(self._unfinished / f"{key}.json", json.dumps(results))

    def saved_results(self, key: str) -> dict[str, Result]:
        path = self._unfinished / f"{key}.json"
        return results_of(json.loads(path.read_bytes())) if path.exists() else {}

    def _stored(self) -> Records:
        if not (path := self.path / RECORDS).exists():
            if not (self.path / MARKS).exists():
                return Records()
            records = migration.from_format_1(self.path)
            if not (self.path / migration.BEFORE).exists():
                with replacing(self._staged / migration.BEFORE) as draft:
                    shutil.copyfile(self.path / MARKS, draft)
            return records
        try:
            stored = json.loads(path.read_bytes())
            if stored["format"] > FORMAT:
                raise InputError(
                    f"{self.path} was written by a newer scratchqa. Upgrade to use it."
                )
            if stored["format"] < FORMAT:
                return migration.from_format_2(stored, self.path)
            return Records.of(stored)
        except InputError:
            raise
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise InputError(
                f"{path} is damaged, or is not scratchqa's. Choose another folder."
            ) from error

    def _edited_files(self) -> dict[str, bytes]:
        paths = (self.path / name for name in (MARKS, *SHEETS))
        return {path.name: path.read_bytes() for path in paths if path.exists()}

    def _claim(self, name: str) -> None:
        if name not in self._ours and (self.path / name).exists():
            raise InputError(
                f"{self.path / name} was not written by this command, so it is kept. "
                "Move it, or choose another folder."
            )

    def _move_the_rest(self) -> None:
        for name in json.loads(self._obsolete.read_bytes()):
            if (self.path / name).resolve().is_relative_to(self.path.resolve()):
                (self.path / name).unlink(missing_ok=True)
        names = [path.relative_to(self._staged).as_posix() for path in files_below(self._staged)]
        for name in [*(n for n in names if n not in LAST), *(n for n in LAST if n in names)]:
            self._move(name)
        self._obsolete.unlink()
        shutil.rmtree(self._unfinished)

    def _move(self, name: str) -> None:
        (self.path / name).parent.mkdir(exist_ok=True)
        try:
            (self._staged / name).replace(self.path / name)
        except PermissionError as error:
            raise InputError(
                f"Cannot write {self.path / name}. If a program has it open, close it."
            ) from error
