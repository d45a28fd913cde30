"""Running a job in a child process, within limits."""

import os
import pickle
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any

import numpy as np
import psutil

from scratchqa.course.marking import plain_data
from scratchqa.course.marking.marks import Answers, failure
from scratchqa.course.marking.submissions import Submission
from scratchqa.course.sandbox.child import JOB
from scratchqa.course.sandbox.confinement import Trusting
from scratchqa.utils.errors import InputError

MOST_PRINTED = 1_000_000  # bytes
MOST_WRITTEN = 20_000_000  # bytes, with the answers
MOST_PROCESSES = 20
WALL_CLOCK = 5  # times the limit on CPU time
# A signal's number, as Python reports it and as bubblewrap does.
_KILLED, _INTERRUPTED = (-9, 128 + 9), (-2, 128 + 2, -15, 128 + 15)


@dataclass(frozen=True)
class Limits:
    seconds: float = 20  # of CPU time, so that a busy machine costs no one a mark
    megabytes: float = 500
    wall_seconds: float = np.inf  # where that must be less than WALL_CLOCK allows
    sandbox: Trusting = field(default_factory=Trusting, compare=False)


class Killed(InputError):
    """The machine stopped a child, as when memory runs out. That says nothing of the work."""


def ask(
    submission: Submission,
    limits: Limits,
    file: str,
    pipes: dict[str, Any] | None = None,
    **job: Any,
) -> Answers:
    """The child's answers, or under "error", why there are none.

    `pipes` has its "stdin" and its "stdout", for a job that talks to another process.
    """
    if trouble := submission.trouble_with(file):
        return failure(trouble)
    with TemporaryDirectory(ignore_cleanup_errors=True) as name:
        work, scratch = Path(name, "work"), Path(name, "scratch")
        scratch.mkdir()
        try:
            path, places = submission.written_to(work, file)
        except OSError as error:  # such as for a file and a folder of one name
            return failure(f"Its files cannot be laid out: {error.strerror}.")
        job["file"] = str(path)
        Path(name, JOB).write_bytes(pickle.dumps((list(map(str, places)), job)))
        options = limits.sandbox.launch(work, scratch, job.get("layer", ""))
        if trouble := _run(options | (pipes or {}), scratch, limits):
            return failure(trouble)
        return _answers(scratch / "answers.json", str(path.parent) + os.sep)


def _run(options: dict[str, Any], scratch: Path, limits: Limits) -> str:
    wall = min(WALL_CLOCK * limits.seconds, limits.wall_seconds)
    with TemporaryFile() as printed:
        streams: Any = {"stdin": subprocess.DEVNULL, "stdout": printed, "stderr": printed}
        child = subprocess.Popen(**streams | options, cwd=scratch)
        used: dict[psutil.Process, float] = {}  # the CPU time of the child and all that it starts
        deadline = time.monotonic() + wall
        try:
            while not _ended(child):
                if _memory(child.pid, used) > 1e6 * limits.megabytes:
                    return f"It took over {limits.megabytes:g} MB of memory, and was stopped."
                if os.fstat(printed.fileno()).st_size > MOST_PRINTED:
                    return f"It printed over {MOST_PRINTED:,} bytes, and was stopped."
                if _written(scratch) > MOST_WRITTEN or len(used) > MOST_PROCESSES:
                    return "It wrote too much or started too many processes, and was stopped."
                if sum(used.values()) > limits.seconds:
                    return (
                        f"It computed for over {limits.seconds:g} seconds: does a loop never end?"
                    )
                if time.monotonic() > deadline:
                    return f"It had not ended after {wall:g} seconds: is it waiting for something?"
        finally:
            for process in used:
                with suppress(psutil.Error):
                    process.kill()
            child.kill()
            child.wait()
    if (scratch / "answers.json").is_file():
        return ""
    if child.returncode in _KILLED:
        raise Killed("The machine killed the marker's process, probably for lack of memory.")
    if child.returncode in _INTERRUPTED:
        raise Killed("The marker's process was interrupted.")
    return f"It crashed or called exit, with status {child.returncode}, before it had answered."


def _ended(child: subprocess.Popen[bytes]) -> bool:
    for _ in range(10):  # to measure it costs far more than to ask whether it has ended
        time.sleep(0.01)
        if child.poll() is not None:
            return True
    return False


def _memory(pid: int, used: dict[psutil.Process, float]) -> int:
    total = 0
    with suppress(psutil.Error):  # any of them may end at any moment
        child = psutil.Process(pid)
        for process in (child, *child.children(recursive=True)):
            used[process] = sum(process.cpu_times()[:2])
            total += process.memory_info().rss
    return total


def _written(folder: Path) -> int:
    """In bytes, with a block for each entry however small."""
    total = 0
    with suppress(OSError):
        for path in folder.rglob("*"):
            if (total := total + 4096 + path.lstat().st_size) > MOST_WRITTEN:
                break
    return total


def _answers(path: Path, folder: str) -> Answers:
    """`folder` is taken out of any text, so that feedback is the same on every run."""
    try:
        if path.is_symlink() or path.stat().st_size > MOST_WRITTEN:
            return failure("It answered with far more numbers than the exercise has.")
        answers = {str(k): np.asarray(x) for k, x in plain_data.loads(path.read_bytes()).items()}
    except Exception:  # the file is the child's, and may hold anything
        return failure("What it returned is not made of plain arrays of numbers.")
    texts = {name: x for name, x in answers.items() if x.dtype.kind == "U" and x.size}
    return answers | {
        name: np.asarray(np.strings.replace(x, folder, "")) for name, x in texts.items()
    }
