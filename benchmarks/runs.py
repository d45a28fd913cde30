"""One training run, made and measured through the command line, as a user would make it."""

import json
import os
import sys
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from scratchqa import load_data
from scratchqa.cli.options import load
from scratchqa.evaluation.evaluation_set import EvaluationSet
from scratchqa.models.trained import Trained
from scratchqa.tasks.task import Measure

FOLDER = Path(__file__).parents[1] / "runs" / "benchmarks"
COMMAND = [sys.executable, "-m", "scratchqa"]


@dataclass(frozen=True)
class Run:
    model: str
    data: str
    changes: tuple[str, ...] = ()
    seed: int = 0
    source: str | None = None
    start: "Run | None" = None  # whose weights to start from
    all_cores: bool = False

    @property
    def folder(self) -> Path:
        names = [Path(self.model).stem, self.data, *self.changes]
        names += ["from", self.start.folder.name] if self.start else []
        return FOLDER / "_".join([*names, str(self.seed)])

    def cost(self) -> dict[str, float]:
        """Train, unless that is done. Returns the time and memory it took."""
        path = self.folder / "cost.json"
        if not path.exists():
            if self.start:
                self.start.cost()
            print(f"training {self.folder.name}", file=sys.stderr)
            train = [*COMMAND, "train", self.model, "--data", self.data, "--seed", str(self.seed)]
            train += ["--out", str(self.folder), "--overwrite"]
            train += [f"--set={change}" for change in self.changes]
            train += ["--source", self.source] if self.source else []
            train += ["--from", str(self.start.folder)] if self.start else []
            self.folder.mkdir(parents=True, exist_ok=True)
            threads = os.environ | ({} if self.all_cores else {"OPENBLAS_NUM_THREADS": "1"})
            path.write_text(json.dumps(watch(train, threads, self.folder / "train.log")))
        return json.loads(path.read_text())

    def trained(self) -> Trained:
        self.cost()
        return load(self.folder, Path(self.model) if self.model.endswith(".py") else None)

    def dev_score(self) -> float:
        """That of the best epoch. No test data is read."""
        self.cost()
        history = json.loads((self.folder / "model.json").read_text())["history"]
        return max(epoch["dev"] for epoch in history)

    def measure(self) -> Measure:
        """Its metrics on the test split."""
        path, test = self.folder / "test.npz", test_set(self.data)
        if not path.exists():
            trained = self.trained()
            np.savez(path, scores=test.scores(trained), threshold=trained.threshold)
        stored = np.load(path)
        return test.measure(stored["scores"], stored["threshold"])


@cache
def test_set(data: str) -> EvaluationSet:
    return EvaluationSet(data, "test", classes=load_data(data, "test").classes)


def remembered(name: str, compute: Callable[[], Any]) -> Any:
    """A result that takes minutes is kept as JSON, beside the runs. Delete it to measure again."""
    if not (path := FOLDER / f"{name}.json").exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(compute()))
    return json.loads(path.read_text())


def train_all(runs: Iterable[Run]) -> None:
    """As many at once as there are cores."""
    with ThreadPoolExecutor(psutil.cpu_count(logical=False)) as pool:
        runs = list(runs)
        for some in [run.start for run in runs if run.start], runs:
            list(pool.map(Run.cost, dict.fromkeys(some)))


def watch(command: list[str], environment: dict[str, str], log: Path) -> dict[str, float]:
    """Run a command. Returns its times, and the most memory seen in 50 looks a second."""
    start, cpu, peak = time.perf_counter(), 0.0, 0
    with log.open("w") as output:
        process = psutil.Popen(command, env=environment, stdout=output, stderr=output)
        while process.poll() is None:
            cpu, peak = sum(process.cpu_times()[:2]), max(peak, process.memory_info().rss)
            time.sleep(0.02)
    if process.returncode:
        raise SystemExit(log.read_text())
    return {"seconds": time.perf_counter() - start, "cpu seconds": cpu, "bytes": peak}
