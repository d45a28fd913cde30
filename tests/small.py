"""Models small enough to train inside a test."""

import scratchqa

SAMPLES = ["sample", "sample-pairs", "sample-documents", "sample-hire"]
SMALL = {
    "ap-mpcnn": {"epochs": 1, "filters": 4, "hidden": 8},
    "dual-entailment": {"epochs": 1, "width": 8, "hidden": 8},
    "xnet": {"epochs": 1, "windows": 2, "filters": 4, "width": 8},
    "mt-hcnn": {"epochs": 1, "filters": 4, "pyramid_filters": 2, "turn_filters": 8, "hidden": 8},
    "transformer": {
        "epochs": 1,
        "pretrained": "none",
        "blocks": 2,
        "width": 8,
        "heads": 2,
        "hidden": 8,
        "positions": 64,
        "learning_rate": 0.01,
    },
}

_BERT = SMALL["transformer"] | {"blocks": 1}
SMALL |= {
    "retriever": _BERT,
    "reader": _BERT,
    "generator": {"preset": "tiny", "epochs": 1, "blocks": 1, "width": 8, "hidden": 8}
    | {"examples": 16, "dev_examples": 2, "longest_answer": 3},
}
DATA = {"reader": "sample-reading", "generator": "sample-reading"}  # the others take "sample"


def train_small(
    model="ap-mpcnn",
    data=None,
    *,
    out=None,
    dev=None,
    source=None,
    layers=(),
    seed=0,
    **settings,
):
    return scratchqa.train(
        model,
        data or DATA.get(model, "sample"),
        out=out,
        dev=dev,
        source=source,
        vectors="random",
        layers=layers,
        seed=seed,
        settings=SMALL[model] | settings,
    )
