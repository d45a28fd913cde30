"""Running a job in a child process, within limits. This guards against accidents, not attacks."""

import json
import os
import shutil
import subprocess
import sys
import time
import zipfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import psutil

from scratchqa.course.submissions import Submission
from scratchqa.course.trial import Answers

MOST_PRINTED = 1_000_000  # bytes
MOST_ANSWERED = 20_000_000  # bytes

_SETTINGS = {"PYTHONHASHSEED": "0", "PYTHONUTF8": "1", "OPENBLAS_NUM_THREADS": "1"}
_SETTINGS["PYTHONDONTWRITEBYTECODE"] = ""  # or each child would compile the whole package again
_PACKAGES = str(Path(__file__).parents[2])
_START = f"import sys; sys.path.append({_PACKAGES!r}); import scratchqa.course.child as c; c.main()"


@dataclass(frozen=True)
class Limits:
    seconds: float = 20
    megabytes: float = 500
    user: str | None = None  # whom to run as, where the parent is root


def ask(submission: Submission, limits: Limits, file: str, **job: Any) -> Answers:
    """The child's answers, or under "error", why there are none."""
    if trouble := submission.trouble_with(file):
        return _error(trouble)
    with TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder = Path(name)
        for path, content in submission.files.items():
            (folder / path).write_bytes(content)
        (folder / "job.json").write_text(json.dumps({"file": file, **job}), "utf-8")
        if limits.user:
            shutil.chown(folder, limits.user)
        if trouble := _run(folder, limits):
            return _error(trouble)
        return _answers(folder / "answers.npz")


def _run(folder: Path, limits: Limits) -> str:
    with (folder / "printed.txt").open("wb") as printed:
        child = psutil.Popen(
            [sys.executable, "-P", "-c", _START],
            cwd=folder,
            env=os.environ | _SETTINGS,
            stdin=subprocess.DEVNULL,
            stdout=printed,
            stderr=printed,
            user=limits.user,
        )
        family, deadline = {child}, time.monotonic() + limits.seconds
        try:
            while child.poll() is None:
                time.sleep(0.02)
                if _memory(child, family) > 1e6 * limits.megabytes:
                    return f"It took over {limits.megabytes:g} MB of memory, and was stopped."
                if os.fstat(printed.fileno()).st_size > MOST_PRINTED:
                    return f"It printed over {MOST_PRINTED:,} bytes, and was stopped."
                if time.monotonic() > deadline:
                    return f"It ran for over {limits.seconds:g} seconds: does a loop never end?"
        finally:
            for process in family:
                with suppress(psutil.Error):
                    process.kill()
            child.wait()
    if not (folder / "answers.npz").is_file():
        return f"It crashed or called exit, with status {child.returncode}, before it had answered."
    return ""


def _memory(child: psutil.Process, family: set[Any]) -> int:
    """Of the child and all that it has started, which join `family`."""
    total = 0
    with suppress(psutil.Error):  # any of them may end at any moment
        for process in (child, *child.children(recursive=True)):
            family.add(process)
            total += process.memory_info().rss
    return total


def _answers(path: Path) -> Answers:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MOST_ANSWERED:
                return _error("It answered with far more numbers than the exercise has.")
        with np.load(path, allow_pickle=False) as arrays:
            return {name: np.asarray(array) for name, array in arrays.items()}
    except (OSError, ValueError, EOFError, MemoryError, zipfile.BadZipFile):
        return _error("What it returned is not made of plain arrays of numbers.")


def _error(text: str) -> Answers:
    return {"error": np.array(text)}
