"""Time whole training steps and prediction, beside each model's baselines in PyTorch.

    python benchmarks/train_step.py                  writes the tables of docs/performance.md
    python benchmarks/train_step.py xnet --json      some models only, for programs

Without the real data or the vectors, it runs on the bundled sample, and publishes nothing.
"""

import argparse
import json
import sys
from statistics import geometric_mean, median

import numpy as np

from baselines import PLAIN, TUNED, Forms
from meters import Work, interleaved, peak_megabytes, product_seconds
from races import all_at_once, duel, on_threads, predicting, race, same_threads, training
from scratchqa import InputError
from scratchqa.models.batching import within
from tables import publish
from workloads import Workload

PRESETS = ["default", "large"]
RACES = {
    "plain": "plain baseline",
    "tuned": "tuned baseline",
    "sorted": "tuned, on sorted batches",
    "predict": "tuned, in prediction",
}


def their_training(forms: Forms, model, steps: list, device: str = "cpu") -> dict[str, Work]:
    """A baseline's work, in each of the layouts that it could choose."""
    baselines = {layout: make(model).to(device).train() for layout, make in forms.items()}
    return {k: Work(b.step, list(map(b.collate_step, steps))) for k, b in baselines.items()}


def their_prediction(forms: Forms, model, data) -> dict[str, Work]:
    """Likewise, with a choice of batches: small or large, in the file's order or in ours."""
    in_order, sides = model.groups(data, np.arange(len(data.labels))), {}
    for words in (3_000, 8_000):
        orders = {"file": within(words, in_order, data.words)}
        orders["ours"] = model.scoring_batches(data, words)
        for order, batches in orders.items():
            for layout, make in forms.items():
                baseline = make(model).eval()
                collated = [baseline.collate(model.batch(data, pairs)) for pairs in batches]
                sides[f"{layout}, {words}, {order}"] = all_at_once(Work(baseline.predict, collated))
    return sides


def measure(workload: Workload, preset: str, count: int, rounds: int) -> dict:
    model, plain, tuned = workload.model(preset=preset), PLAIN[workload.name], TUNED[workload.name]
    ours, whole = training(model, workload.steps(model, count)), workload.whole_steps(model, count)
    by_length = training(model, workload.steps(model, count, by_length=True))
    whole_by_length, data = (
        workload.whole_steps(model, count, True),
        workload.to_score(model),
    )
    found = {
        "plain": race(ours, their_training(plain, model, whole), rounds),
        "tuned": race(ours, their_training(tuned, model, whole), rounds),
        "sorted": race(by_length, their_training(tuned, model, whole_by_length), rounds),
        "predict": race(predicting(model, data), their_prediction(tuned, model, data), rounds),
    }
    alone = on_threads(1, ours)
    times = interleaved({"one": alone, "all": ours}, rounds)
    theirs = their_training(tuned, model, whole)[found["tuned"]["torch_layout"]]
    return found | {
        "thread_gain": times["one"] / times["all"],
        "product_share": median(product_seconds(alone) / alone.seconds() for _ in range(rounds)),
        "mb": peak_megabytes(training(model, ours.batches)),
        "torch_mb": peak_megabytes(theirs),
    }


def tables(results: dict) -> dict[str, list[list[str]]]:
    """Each table by its name, as a header and then rows."""
    rows = [([name, preset], by[preset]) for name, by in results.items() for preset in by]
    speed = [[*names, *(duel(found[kind]) for kind in RACES)] for names, found in rows]
    means = (geometric_mean(found[kind]["speedup"] for _, found in rows) for kind in RACES)
    speed.append(["geometric mean", "", *(f"**{mean:.2f}×**" for mean in means)])
    costs = ["memory", "the tuned baseline's", "the threads' gain", "share in products"]
    memory = []
    for names, found in rows:
        megabytes = [f"{found[side]:.0f} MB" for side in ("mb", "torch_mb")]
        gain, share = f"{found['thread_gain']:.2f}×", f"{found['product_share']:.0%}"
        memory.append([*names, *megabytes, gain, share])
    return {
        "speed": [["model", "preset", *RACES.values()], *speed],
        "memory": [["model", "preset", *costs], *memory],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("models", nargs="*", default=list(PLAIN), help=", ".join(PLAIN))
    parser.add_argument("--batches", type=int, default=6, help="in each round")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--sample", action="store_true", help="use the bundled sample")
    parser.add_argument("--json", action="store_true")
    given = parser.parse_args()
    print(same_threads(), file=sys.stderr)
    results = {}
    for name in given.models:
        try:
            workload = Workload.load(name, given.sample)
        except InputError as error:
            print(f"{error}\nUsing the bundled sample.", file=sys.stderr)
            workload, given.sample = Workload.load(name, sample=True), True
        results[name] = {p: measure(workload, p, given.batches, given.rounds) for p in PRESETS}
    if given.json:
        print(json.dumps(results, indent=2))
        return
    whole = len(results) == len(PLAIN) and not given.sample
    for name, (header, *rows) in tables(results).items():
        publish(name if whole else None, header, rows)


if __name__ == "__main__":
    main()
