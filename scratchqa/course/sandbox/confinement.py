"""Keeping submitted code apart from the instructor's files, from other students and the network."""

import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from scratchqa.course.sandbox.bytecode import PACKAGE, Bytecode
from scratchqa.utils.errors import InputError

SETTINGS = {
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MPLBACKEND": "agg",  # so that plt.show() waits for no window
}

_CHILD = "scratchqa.course.sandbox.child"
_RUN = "; module.main()"
_LIBRARIES = "lib", "lib64", "lib32", "libexec", "bin", "pyvenv.cfg"
_USERS = count(61_000)  # numbers that no account has
_KERNEL = Path("/proc/sys")
_OBSTACLES = {  # a setting of the kernel, the value that stops bubblewrap, and the remedy
    ("kernel/apparmor_restrict_unprivileged_userns", "1"): (
        "Ubuntu's AppArmor rule against user namespaces stops it. Exempt it: sudo apt install "
        "apparmor-profiles && sudo apparmor_parser -r "
        "/usr/share/apparmor/extra-profiles/bwrap-userns-restrict"
    ),
    ("kernel/unprivileged_userns_clone", "0"): (
        "User namespaces are off. Turn them on: sudo sysctl kernel.unprivileged_userns_clone=1"
    ),
    ("user/max_user_namespaces", "0"): (
        "User namespaces are off. Turn them on: sudo sysctl user.max_user_namespaces=10000"
    ),
}


def trusted_python(module: str) -> dict[str, Any]:
    """The arguments of Popen to run one of our modules' `main`, with this process's rights."""
    environment = os.environ | SETTINGS | {"PYTHONDONTWRITEBYTECODE": ""}
    start = f"import sys; sys.path.append(sys.argv[1]); import {module} as module{_RUN}"
    return {"args": [sys.executable, "-P", "-c", start, PACKAGE.parent], "env": environment}


class Trusting:
    """No sandbox: the child has this process's rights, as when learners check their own work."""

    def launch(self, work: Path, scratch: Path, layer: str) -> dict[str, Any]:
        """The arguments of Popen for a child that reads `work`, and is marked on this layer."""
        return trusted_python(_CHILD)


class OtherUser(Trusting):
    """For root in a container. Each child runs as a user of its own, who owns just its scratch."""

    def __init__(self, folder: Path) -> None:
        self.bytecode = Bytecode(folder)
        folder.chmod(0o755)

    def launch(self, work: Path, scratch: Path, layer: str) -> dict[str, Any]:
        user = next(_USERS)
        os.chown(work.parent, 0, user)
        work.parent.chmod(0o750)
        os.chown(scratch, user, user)
        return self._python(scratch, layer) | {"user": user, "group": user, "extra_groups": []}

    def _python(self, scratch: Path, layer: str) -> dict[str, Any]:
        environment = SETTINGS | {"HOME": str(scratch), "TMPDIR": str(scratch)}
        start = f"import sys; sys.path.insert(0, sys.argv[1]); import {_CHILD} as module{_RUN}"
        command = [sys.executable, "-P", "-s", "-B", "-c", start, self.bytecode.without(layer)]
        return {"args": command, "env": environment}


class Bubblewrap(OtherUser):
    """The child sees Python and its own files, read-only, and one folder to write in."""

    def launch(self, work: Path, scratch: Path, layer: str) -> dict[str, Any]:
        python, package = self._python(scratch, layer), self.bytecode.without(layer)
        libraries = _libraries()
        command: list[Any] = [shutil.which("bwrap"), "--unshare-all", "--unshare-user"]
        command += ["--die-with-parent", "--new-session", "--cap-drop", "ALL"]
        for path in *libraries, "/etc/ld.so.cache", "/etc/alternatives", package, work:
            command += ["--ro-bind-try", path, path]
        if any(map(PACKAGE.is_relative_to, libraries)):  # cover the installed source
            command += ["--ro-bind", package / "scratchqa", PACKAGE]
        command += ["--bind", scratch, scratch, "--chdir", scratch, "--dev", "/dev"]
        command += ["--remount-ro", "/dev", "--remount-ro", "/"]
        return python | {"args": [*command, *python["args"]]}


@contextmanager
def safe_sandbox() -> Iterator[Bubblewrap]:
    """Bubblewrap, or else an error with the cause and this system's remedy."""
    with TemporaryDirectory() as folder:
        sandbox = Bubblewrap(Path(folder))
        if cause := _why_no_bubblewrap(sandbox):
            raise InputError(
                f"With no sandbox, submitted code could read your files, so nothing is marked.\n"
                f"{cause}\nIn a container, or for code that you trust, add --no-sandbox."
            )
        yield sandbox


@contextmanager
def best_sandbox() -> Iterator[Trusting]:
    """The strictest kind that works on this machine, which may be none."""
    kinds: list[type[OtherUser]] = []
    if shutil.which("bwrap"):
        kinds.append(Bubblewrap)
    if os.name == "posix" and os.geteuid() == 0:
        kinds.append(OtherUser)
    with TemporaryDirectory() as folder:
        sandboxes = (kind(Path(folder)) for kind in kinds)
        yield next((sandbox for sandbox in sandboxes if not _failure(sandbox)), Trusting())


def _why_no_bubblewrap(sandbox: Bubblewrap) -> str:
    container = "the container that docs/teaching.md describes"
    if platform.system() != "Linux":
        linux = "WSL 2, or in " if platform.system() == "Windows" else ""
        return f"The sandbox, bubblewrap, runs on Linux alone. Mark in {linux}{container}."
    if not shutil.which("bwrap"):
        return "bubblewrap is not installed. Install it, as by: sudo apt install bubblewrap"
    if not (said := _failure(sandbox)):
        return ""
    for (setting, value), remedy in _OBSTACLES.items():
        if (_KERNEL / setting).exists() and (_KERNEL / setting).read_text().strip() == value:
            return f"bubblewrap fails: {said}\n{remedy}"
    return f"bubblewrap fails: {said}\nMost containers forbid it. Mark outside, or in {container}."


def _failure(sandbox: Trusting) -> str:
    """Why a child cannot get as far as importing its module, if it cannot."""
    with TemporaryDirectory() as name:
        work, scratch = Path(name, "work"), Path(name, "scratch")
        work.mkdir()
        scratch.mkdir()
        options = sandbox.launch(work, scratch, "")
        options["args"][-2] = options["args"][-2].removesuffix(_RUN)
        try:
            run = subprocess.run(**options, cwd=scratch, capture_output=True, errors="replace")
        except OSError as error:
            return str(error)
    if not run.returncode:
        return ""
    return str(run.stderr.strip().rpartition("\n")[2] or f"status {run.returncode}")


def _libraries() -> list[Path]:
    """The system's libraries, Python, and its packages."""
    roots = sorted({"/", "/usr", "/usr/local", sys.prefix, sys.base_prefix})
    system = [Path(root, name) for root in roots for name in _LIBRARIES]
    packages = [p for p in map(Path, sys.path) if p.name in ("site-packages", "dist-packages")]
    return [path for path in system + packages if path.exists()]
