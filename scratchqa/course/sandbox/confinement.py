"""Keeping submitted code apart from the instructor's files, from other students and the network."""

import os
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

SETTINGS = {"PYTHONHASHSEED": "0", "PYTHONUTF8": "1", "OPENBLAS_NUM_THREADS": "1"}

_IMPORT = "import scratchqa.course.sandbox.child as child"
_RUN = "; child.main()"
_LIBRARIES = "lib", "lib64", "lib32", "libexec", "bin", "pyvenv.cfg"
_USERS = count(61_000)  # numbers that no account has


class Trusting:
    """No sandbox: the child has this process's rights, as when learners check their own work."""

    def launch(self, work: Path, scratch: Path, layer: str) -> dict[str, Any]:
        """The arguments of Popen for a child that reads `work`, and is marked on this layer."""
        environment = os.environ | SETTINGS | {"PYTHONDONTWRITEBYTECODE": ""}
        start = f"import sys; sys.path.append(sys.argv[1]); {_IMPORT}{_RUN}"
        return {"args": [sys.executable, "-P", "-c", start, PACKAGE.parent], "env": environment}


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
        start = f"import sys; sys.path.insert(0, sys.argv[1]); {_IMPORT}{_RUN}"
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
def best_sandbox() -> Iterator[Trusting]:
    """The strictest kind that works on this machine."""
    kinds: list[type[OtherUser]] = []
    if shutil.which("bwrap"):
        kinds.append(Bubblewrap)
    if os.name == "posix" and os.geteuid() == 0:
        kinds.append(OtherUser)
    with TemporaryDirectory() as folder:
        yield next(filter(_works, (kind(Path(folder)) for kind in kinds)), Trusting())


def _works(sandbox: Trusting) -> bool:
    """Can a child get as far as importing its module?"""
    with TemporaryDirectory() as name:
        work, scratch = Path(name, "work"), Path(name, "scratch")
        work.mkdir()
        scratch.mkdir()
        options = sandbox.launch(work, scratch, "")
        options["args"][-2] = options["args"][-2].removesuffix(_RUN)
        try:
            return subprocess.run(**options, cwd=scratch, capture_output=True).returncode == 0
        except OSError:
            return False


def _libraries() -> list[Path]:
    """The system's libraries, Python, and its packages."""
    roots = sorted({"/", "/usr", "/usr/local", sys.prefix, sys.base_prefix})
    system = [Path(root, name) for root in roots for name in _LIBRARIES]
    packages = [p for p in map(Path, sys.path) if p.name in ("site-packages", "dist-packages")]
    return [path for path in system + packages if path.exists()]
