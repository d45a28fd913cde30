"""What each fused layer gains: a training step with it, and with the plain layers in its place.

    python benchmarks/fused.py

The last rows do likewise for each model's faster form, which the earlier rows leave out.
"""

from collections.abc import Callable
from functools import partial
from unittest.mock import patch

import numpy as np

import scratchqa
from meters import Work, interleaved
from scratchqa.models import replacement as swapping
from scratchqa.training.loop import step
from tables import publish
from workloads import REAL, Workload


def on_word_vectors(workload: Workload) -> tuple:
    return (model := workload.model()), workload.batches(model, 4)


def transformer() -> tuple:
    few = scratchqa.Dataset("wikiqa", scratchqa.load_data("wikiqa", "train").scorable()[:12])
    model = scratchqa.train("transformer", few, dev=few, settings={"epochs": 0}).model.train()
    batches = model.training_batches(model.prepare(few.examples), np.random.default_rng(0), 1)
    return model, batches[:2]


def work(make: Callable[[], tuple], without: type | None = None, sped_up: bool = False) -> Work:
    with patch.dict(swapping.FUSED) as fused:
        fused.pop(without, None)
        model, batches = make()
    if not sped_up:
        model.outline = ""
    return Work(partial(step, model, model.optimizer()), batches)


def race(with_it: Work, without: Work) -> list[str]:
    ms = interleaved({"with": with_it, "without": without}, 5)
    return [f"{ms['with']:.0f}", f"{ms['without']:.0f}", f"{ms['without'] / ms['with']:.1f}"]


def main() -> None:
    rows, makers = [], {name: partial(on_word_vectors, Workload.load(name)) for name in REAL}
    for name, make in (makers | {"transformer": transformer}).items():
        inside = set(map(type, make()[0].sublayers().values()))
        for plain, (fused, _) in swapping.FUSED.items():
            if fused in inside:
                rows.append([f"`{fused.__name__}`", name, *race(work(make), work(make, plain))])
    for name, make in makers.items():
        rows.append(["the faster form", name, *race(work(make, sped_up=True), work(make))])
    publish("fused", ["part", "model", "ms with", "ms without", "ratio"], rows)


if __name__ == "__main__":
    main()
