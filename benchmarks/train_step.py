"""Time whole training steps and prediction, beside each model's twins in PyTorch.

    python benchmarks/train_step.py                  writes the tables of docs/performance.md
    python benchmarks/train_step.py xnet --json      some models only, for programs
    python benchmarks/train_step.py --device cuda    at batch 256, beside this machine's CPU

Without the real data or the vectors, it runs on the bundled sample, and publishes nothing.
"""

import argparse
import json
import sys
from copy import deepcopy
from functools import partial
from statistics import median

import torch

from meters import Work, interleaved, peak_megabytes, product_seconds
from scratchqa import InputError
from scratchqa.training.loop import optimizer_for, step
from scratchqa.utils.nests import moved
from scratchqa.utils.threads import _blas
from tables import publish
from twins import PLAIN, TUNED, Forms
from workloads import Workload

PRESETS = ["default", "large"]


def training(model, batches: list, device: str = "cpu") -> Work:
    model = deepcopy(model).to(device)
    return Work(partial(_train, model, optimizer_for(model), device), batches)


def _train(model, optimizer, device: str, batch) -> float:
    return step(model, optimizer, moved(batch, device))


def _on_one_thread(step, batch) -> float:
    with _blas().limit(limits=1):
        return step(batch)


def twins(forms: Forms, model, batches: list, method: str, device: str = "cpu") -> dict[str, Work]:
    """A twin's work, in each of the layouts that it could choose."""
    sides = {}
    for layout, make in forms.items():
        twin = make(model).to(device).train(method == "step")
        sides[layout] = Work(getattr(twin, method), [twin.collate(batch) for batch in batches])
    return sides


def race(ours: Work, theirs: dict[str, Work], rounds: int) -> dict:
    times = interleaved({"ours": ours, **theirs}, rounds)
    layout = min(theirs, key=times.__getitem__)
    figures = {"ms": times["ours"], "torch_ms": times[layout], "torch_layout": layout}
    return {"speedup": times[layout] / times["ours"], **figures}


def duel(found: dict) -> str:
    return f"{found['ms']:.0f} / {found['torch_ms']:.0f} = **{found['speedup']:.2f}×**"


def on_cpu(workload: Workload, preset: str, count: int, rounds: int) -> dict:
    model, plain, tuned = workload.model(preset=preset), PLAIN[workload.name], TUNED[workload.name]
    shuffled, by_length = (workload.batches(model, count, by_length) for by_length in (False, True))
    ours, scoring = training(model, shuffled), workload.scoring_batches(model, 2)
    predicting = Work(deepcopy(model).eval().batch_scores, scoring)
    found = race(ours, twins(tuned, model, shuffled, "step"), rounds)
    in_order = twins(tuned, model, by_length, "step")
    found["sorted"] = race(training(model, by_length), in_order, rounds)
    found["predict"] = race(predicting, twins(tuned, model, scoring, "predict"), rounds)
    found["plain"] = race(ours, twins(plain, model, shuffled, "step"), rounds)
    alone = ours._replace(step=partial(_on_one_thread, ours.step))
    times = interleaved({"one": alone, "all": ours}, rounds)
    found["thread_gain"] = times["one"] / times["all"]
    found["product_share"] = median(product_seconds(alone) / alone.seconds() for _ in range(rounds))
    found["mb"] = peak_megabytes(training(model, shuffled))
    found["torch_mb"] = peak_megabytes(twins(tuned, model, shuffled, "step")[found["torch_layout"]])
    return found


def on_gpu(workload: Workload, preset: str, count: int, rounds: int) -> dict:
    model = workload.model(preset=preset, batch_size=256)
    batches = workload.batches(model, count)
    kinds = {"plain": PLAIN[workload.name], "tuned": TUNED[workload.name]}
    forms = {f"{kind}, {form}": make for kind in kinds for form, make in kinds[kind].items()}
    theirs = twins(forms, model, batches, "step", "cuda")
    found = race(training(model, batches, "cuda"), theirs, rounds)
    found["cpu_ms"] = interleaved({"cpu": training(model, batches)}, 1)["cpu"]
    return found | {"over_cpu": found["cpu_ms"] / found["ms"]}


def machine(device: str) -> str:
    if device == "cuda":
        return f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}"
    from threadpoolctl import threadpool_info

    blas = next(pool for pool in threadpool_info() if pool["user_api"] == "blas")
    torch.set_num_threads(blas["num_threads"])
    kernel = f"{blas['internal_api']} {blas['version']} ({blas.get('architecture')} kernel)"
    return f"{blas['num_threads']} threads each; {kernel}; PyTorch {torch.__version__}"


def tables(results: dict, device: str) -> dict[str, list[list[str]]]:
    """Each table by its name, as a header and then rows."""

    def table(header: list[str], cells) -> list[list[str]]:
        rows = [[name, p, *cells(by[p])] for name, by in results.items() for p in by]
        return [["model", "preset", *header], *rows]

    if device == "cuda":
        header = ["ms, ours / PyTorch's", "over the CPU"]
        return {"gpu": table(header, lambda f: [duel(f), f"{f['over_cpu']:.1f}×"])}
    races = ["plain twin", "tuned twin", "tuned, on sorted batches", "tuned, in prediction"]
    costs = ["memory", "the tuned twin's", "the second core's gain", "share in products"]

    def cost(f: dict) -> list[str]:
        memory = [f"{f[side]:.0f} MB" for side in ("mb", "torch_mb")]
        return [*memory, f"{f['thread_gain']:.2f}×", f"{f['product_share']:.0%}"]

    return {
        "speed": table(races, lambda f: map(duel, (f["plain"], f, f["sorted"], f["predict"]))),
        "memory": table(costs, cost),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("models", nargs="*", default=list(PLAIN), help=", ".join(PLAIN))
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--batches", type=int, default=6, help="in each round")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--sample", action="store_true", help="use the bundled sample")
    parser.add_argument("--json", action="store_true")
    given = parser.parse_args()
    print(machine(given.device), file=sys.stderr)
    measure, results = on_cpu if given.device == "cpu" else on_gpu, {}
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
    for name, (header, *rows) in tables(results, given.device).items():
        publish(name if whole else None, header, rows)


if __name__ == "__main__":
    main()
