"""Models small enough to train inside a test."""

import scratchqa

SAMPLES = ["sample", "sample-pairs", "sample-documents"]
SMALL = {
    "ap-mpcnn": {"epochs": 1, "filters": 4, "hidden": 8},
    "dual-entailment": {"epochs": 1, "width": 8, "hidden": 8},
}


def train_small(
    model="ap-mpcnn", data="sample", *, out=None, dev=None, layers=(), seed=0, **settings
):
    return scratchqa.train(
        model,
        data,
        out=out,
        dev=dev,
        vectors="random",
        layers=layers,
        seed=seed,
        settings=SMALL[model] | settings,
    )
