"""Does a run lose anything if it is killed at a random moment?

    python benchmarks/faults.py

Each model's run is killed and resumed, again and again. Of every four kills, one is a Ctrl-C.
A save is too quick to be hit by chance, so another of the four waits until one has begun.
"""

import signal
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import scratchqa
from runs import COMMAND
from tables import publish
from workloads import SAMPLE

KILLS, EPOCHS = 8, 24


def start(model: str, out: Path) -> subprocess.Popen:
    """Returns once the run has read its data, and is about to train."""
    data, *source = SAMPLE[model]
    command = [*COMMAND, "train", model, "--data", data, "--out", out, "--resume"]
    command += [
        f"--epochs={EPOCHS}",
        f"--set=patience={EPOCHS}",
        *(f"--source={s}" for s in source),
    ]
    run = subprocess.Popen(
        command,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a job may ignore it
    )
    next(line for line in run.stderr if line.startswith("vectors:"))
    return run


def wait_for_a_save(run: subprocess.Popen, out: Path) -> None:
    before = set(out.glob("state-*"))
    while run.poll() is None and set(out.glob("state-*")) <= before:
        pass


def trial(model: str, folder: Path, rng: np.random.Generator) -> list[str]:
    run, began = start(model, folder / "calm"), time.perf_counter()
    run.communicate()
    epoch_seconds = (time.perf_counter() - began) / EPOCHS

    kills = torn = lost = 0
    for number in range(KILLS):
        run = start(model, out := folder / "killed")
        time.sleep(rng.uniform(0.5, 3) * epoch_seconds)
        if number % 4 == 1:
            wait_for_a_save(run, out)
        run.send_signal(signal.SIGINT if number % 4 == 3 else signal.SIGKILL)
        reported = [int(line.split()[1]) for line in run.stderr if line.startswith("epoch")]
        kills += run.wait() != 0
        torn += len(list(out.glob("weights-*"))) > 1
        saved = len(scratchqa.load(out).history) if (out / "model.json").exists() else 0
        lost += saved < max(reported, default=0)
    start(model, out).communicate()

    calm, killed = (scratchqa.load(folder / name) for name in ("calm", "killed"))
    pairs = zip(calm.model.parameters().values(), killed.model.parameters().values())
    same = calm.history == killed.history and all(
        np.array_equal(a.value, b.value) for a, b in pairs
    )
    return [model, str(kills), str(torn), str(lost), "yes" if same else "**no**"]


def main() -> None:
    rng, rows = np.random.default_rng(0), []
    for model in SAMPLE:
        with TemporaryDirectory() as folder:
            rows.append(trial(model, Path(folder), rng))
    header = ["model", "kills", "with a save half done", "that lost an epoch", "same final weights"]
    publish("faults", header, rows)


if __name__ == "__main__":
    main()
