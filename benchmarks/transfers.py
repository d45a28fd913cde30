"""What one training step asks of a GPU, counted on the tests' stand-in for CuPy.

python benchmarks/transfers.py
"""

import sys
from pathlib import Path

from scratchqa.training.loop import train_step
from scratchqa.utils.nests import moved
from tables import publish
from workloads import REAL, Workload

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import stand_in


def counts(name: str) -> list[str]:
    workload = Workload.load(name)
    model = workload.model().to("cuda")
    (batch,), optimizer = workload.steps(model, 1), model.optimizer()
    stand_in.transfers.clear()
    train_step(model, optimizer, moved(batch, "cuda"))
    return [f"{stand_in.transfers[kind]:,}" for kind in ("uploads", "reads", "calls")]


if __name__ == "__main__":
    sys.modules["cupy"] = stand_in.imitation()
    rows = [[name, *counts(name)] for name in REAL]
    publish("transfers", ["model", "uploads", "waits", "array calls"], rows)
