"""One training run, made and measured through the command line, as a user would make it."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

FOLDER = Path(__file__).parents[1] / "runs" / "benchmarks"
COMMAND = [sys.executable, "-m", "scratchqa"]


@dataclass(frozen=True)
class Run:
    model: str
    data: str
    changes: tuple[str, ...] = ()
    seed: int = 0
    source: str | None = None

    @property
    def folder(self) -> Path:
        return FOLDER / "_".join([Path(self.model).stem, self.data, *self.changes, str(self.seed)])

    def record(self, alone: bool = False) -> dict[str, Any]:
        """Test metrics, seconds and peak memory. A finished run is not made again.

        A run that is not `alone` keeps to one thread, so that several can share the machine.
        """
        path = self.folder / "record.json"
        if not path.exists():
            print(f"training {self.folder.name}", file=sys.stderr)
            threads = {} if alone else {"OPENBLAS_NUM_THREADS": "1"}
            path.write_text(json.dumps(self._measure(os.environ | threads)))
        return json.loads(path.read_text())

    def _measure(self, environment: dict[str, str]) -> dict[str, Any]:
        train = [*COMMAND, "train", self.model, "--data", self.data, "--seed", str(self.seed)]
        train += ["--out", str(self.folder), "--overwrite", *(f"--set={c}" for c in self.changes)]
        train += ["--source", self.source] if self.source else []
        self.folder.mkdir(parents=True, exist_ok=True)
        seconds, peak = watch(train, environment, self.folder / "train.log")
        evaluate = [*COMMAND, "evaluate", str(self.folder), "--data", self.data, "--json"]
        evaluate += ["--layers", self.model] if self.model.endswith(".py") else []
        return {
            "metrics": json.loads(subprocess.check_output(evaluate, env=environment))["metrics"],
            "seconds": seconds,
            "bytes": peak,
        }


def watch(command: list[str], environment: dict[str, str], log: Path) -> tuple[float, int]:
    """Run a command. Returns its seconds, and the most memory seen in 50 looks a second."""
    start, peak = time.perf_counter(), 0
    with log.open("w") as output:
        process = psutil.Popen(command, env=environment, stdout=output, stderr=output)
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)
    if process.returncode:
        raise SystemExit(log.read_text())
    return time.perf_counter() - start, peak
