"""How do time and memory grow with the data, the sentence length and the vocabulary?

    python benchmarks/scaling.py

Each measurement is one epoch on random sentences, from the examples to the dev score.
"""

import subprocess
import sys
import time
import tracemalloc
from statistics import median

import numpy as np

from runs import COMMAND
from scratchqa import Example
from scratchqa.data.corpus import Corpus
from scratchqa.models import MODELS
from scratchqa.models.spec import DataSpec
from scratchqa.models.trained import Trained
from scratchqa.tasks import Ranking
from scratchqa.text.vectors import RandomVectors
from scratchqa.training.loop import fit
from scratchqa.training.state import TrainingState
from scratchqa.utils.progress import Progress
from tables import publish
from workloads import REAL

BASE = {"examples": 200, "length": 10, "vocabulary": 3000}


def cost(name: str, examples: int, length: int, vocabulary: int) -> np.ndarray:
    """Seconds, and the peak of memory beyond the examples and the table of vectors."""
    rng, vectors = np.random.default_rng(0), RandomVectors(rows=vocabulary, width=384)
    words = rng.integers(vocabulary, size=(examples, 5, length))
    texts = [[" ".join(f"w{word}" for word in text) for text in some] for some in words]
    data = [Example(context, candidates, [1, 0, 0, 0]) for context, *candidates in texts]

    def epoch() -> float:
        start, corpus, kind = time.perf_counter(), Corpus(data), MODELS[name]
        settings = kind.settings_from({"epochs": 1}).given_source(False)
        model = kind.build(settings, DataSpec.of(Ranking(), vectors, corpus), seed=0)
        dev = model.prepare(data[: examples // 10])
        trained, state = Trained(model, 0.0), TrainingState(model, rng)
        fit(trained, state, model.prepare(corpus), dev, Ranking(), Progress(False))
        return time.perf_counter() - start

    tracemalloc.start()
    epoch()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return np.array([epoch(), peak])


def seconds_to_run(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> None:
    rows = []
    for name in REAL:
        cost(name, **BASE)  # so that no import is measured
        base = cost(name, **BASE)
        growths = [cost(name, **BASE | {key: 10 * size}) / base for key, size in BASE.items()]
        rows.append([name, *("{:.1f}× / {:.1f}×".format(*growth) for growth in growths)])
    publish("scaling", ["time / memory", *(f"10× the {key}" for key in BASE)], rows)

    starts = {
        "`import scratchqa`": [sys.executable, "-c", "import scratchqa"],
        "`scratchqa --help`": [*COMMAND, "--help"],
    }
    times = [median(seconds_to_run(command) for _ in range(7)) for command in starts.values()]
    publish("start", list(starts), [[f"{seconds:.2f} s" for seconds in times]])


if __name__ == "__main__":
    main()
