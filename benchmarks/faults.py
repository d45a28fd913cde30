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

KILLS, EPOCHS = 40, 16  # for each model; in each run
DATA = SAMPLE | {"transformer": ["sample-documents"]}
SIZES = {
    "transformer": ["preset=tiny"],
    "mt-hcnn": ["turns=1", "filters=16"],
    "dual-entailment": ["width=16"],
    "ap-mpcnn": ["filters=16"],
}


def start(model: str, out: Path) -> subprocess.Popen:
    """Returns once the run has read its data, and is about to train."""
    data, *source = DATA[model]
    command = [*COMMAND, "train", model, "--data", data, "--out", out, "--resume"]
    command += [
        f"--epochs={EPOCHS}",
        f"--set=patience={EPOCHS}",
        *(f"--source={s}" for s in source),
        *(f"--set={size}" for size in SIZES.get(model, ())),
        "--vectors=random",
    ]
    run = subprocess.Popen(
        command,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a job may ignore it
    )
    next(line for line in run.stderr if line.startswith("dev:"))
    return run


def wait_for_a_save(run: subprocess.Popen, out: Path) -> None:
    before = set(out.glob("state-*"))
    while run.poll() is None and set(out.glob("state-*")) <= before:
        pass


def killed_runs(model: str, folder: Path, rng: np.random.Generator) -> list[str]:
    run, clock = start(model, folder / "calm"), [time.perf_counter()]
    clock += [time.perf_counter() for line in run.stderr if line.startswith("epoch")]
    run.wait()
    calm, epoch_seconds = scratchqa.load(folder / "calm"), np.median(np.diff(clock))
    first_epoch = clock[1] - clock[0]

    kills = torn = lost = runs = same = 0
    while kills < KILLS:
        out = folder / f"killed-{runs}"
        while kills < KILLS:
            run = start(model, out)
            time.sleep(max(first_epoch + rng.uniform(-1, 1.5) * epoch_seconds, 0))
            if kills % 4 == 1:
                wait_for_a_save(run, out)
            run.send_signal(signal.SIGINT if kills % 4 == 3 else signal.SIGKILL)
            reported = [int(line.split()[1]) for line in run.stderr if line.startswith("epoch")]
            if run.wait() == 0 or EPOCHS in reported:
                break
            kills, torn = kills + 1, torn + (out / ".scratchqa-journal").exists()
            saved = len(scratchqa.load(out).history) if (out / "model.json").exists() else 0
            lost += saved < max(reported, default=0)
            if saved == EPOCHS:
                break
        start(model, out).communicate()
        killed = scratchqa.load(out)
        pairs = zip(calm.model.parameters().values(), killed.model.parameters().values())
        equal = all(np.array_equal(a.value, b.value) for a, b in pairs)
        runs, same = runs + 1, same + (equal and calm.history == killed.history)
    return [model, str(kills), str(torn), str(lost), f"{same} of {runs} runs"]


def main() -> None:
    rng, rows = np.random.default_rng(0), []
    for model in DATA:
        with TemporaryDirectory() as folder:
            rows.append(killed_runs(model, Path(folder), rng))
    header = ["model", "kills", "with a save half done", "that lost an epoch", "same final weights"]
    publish("faults", header, rows)


if __name__ == "__main__":
    main()
