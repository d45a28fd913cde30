"""What each fused layer gains: a training step with it, and with the plain layers in its place.

    python benchmarks/fused.py

A second table shows what a model with a layer of the user's own gains from the threads.
"""

from pathlib import Path
from unittest.mock import patch

from meters import Work, interleaved
from races import on_threads, training
from scratchqa.layers import HolisticConv
from scratchqa.models import fusion
from scratchqa.models.registry import model_kind
from tables import publish
from workloads import REAL, Workload

OWN_MODEL = Path(__file__).parents[1] / "examples" / "own_model.py"


def work(workload: Workload, without: type | None = None) -> Work:
    with patch.dict(fusion.FUSED) as fused:
        fused.pop(without, None)
        model = workload.model()
    return training(model, workload.steps(model, 4))


def race(with_it: Work, without: Work) -> list[str]:
    ms = interleaved({"with": with_it, "without": without}, 5)
    return [f"{ms['with']:.0f}", f"{ms['without']:.0f}", f"{ms['without'] / ms['with']:.1f}"]


def main() -> None:
    rows, workloads = [], {name: Workload.load(name) for name in REAL}
    for name, workload in workloads.items():
        inside = fusion.fused_layers(workload.model().network)
        for plain, (fused, _) in fusion.FUSED.items():
            if fused.__name__ in inside:
                rows.append(
                    [f"`{fused.__name__}`", name, *race(work(workload), work(workload, plain))]
                )
    publish("fused", ["layer", "model", "ms with", "ms without", "ratio"], rows)

    wikiqa, rows = workloads["ap-mpcnn"], []
    own_layer = type("HolisticConv", (HolisticConv,), {})
    cases = {
        "ap-mpcnn, with a `HolisticConv` of one's own": ("ap-mpcnn", [own_layer]),
        "examples/own_model.py": (OWN_MODEL, []),
    }
    for label, (name, layers) in cases.items():
        kind = model_kind(name)
        model = kind.build(kind.settings_from({}), wikiqa.spec, 0, layers)
        steps = training(model, wikiqa.steps(model, 4))
        rows.append([label, *race(steps, on_threads(1, steps))])
    publish("own-threads", ["on WikiQA", "ms on all threads", "ms on one", "ratio"], rows)


if __name__ == "__main__":
    main()
