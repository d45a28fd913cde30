"""Time training steps on a GPU, beside PyTorch on that GPU, and beside this machine's CPU.

    python benchmarks/gpu.py                 writes the table of docs/performance.md
    python benchmarks/gpu.py xnet --sample   some models only, on the bundled sample

A batch has 256 examples, or for the transformer 256 pairs.
"""

import argparse
import sys

import cupy
import numpy as np
import torch

import transformer_step
from baselines import PLAIN, TUNED
from meters import Work, interleaved
from races import duel, race, same_threads, training
from tables import publish
from train_step import PRESETS, their_training
from workloads import Workload

BATCH, STEPS, ROUNDS = 256, 4, 5


def row(model, on_cpu: list, whole: list, theirs: dict[str, Work]) -> list[str]:
    """`on_cpu` are the same steps as `whole`, in parts."""
    found = race(training(model, whole, "cuda"), theirs, ROUNDS)
    cpu_ms = interleaved({"cpu": training(model, on_cpu[:1])}, 1)["cpu"]
    return [duel(found), found["torch_layout"], f"{cpu_ms:.0f} = {cpu_ms / found['ms']:.1f}×"]


def published_model(name: str, sample: bool) -> list[list[str]]:
    workload, rows = Workload.load(name, sample), []
    kinds = {"plain": PLAIN[name], "tuned": TUNED[name]}
    forms = {f"{kind}, {form}": make for kind in kinds for form, make in kinds[kind].items()}
    for preset in PRESETS:
        model = workload.model(preset=preset, batch_size=BATCH)
        whole = workload.whole_steps(model, STEPS)
        theirs = their_training(forms, model, whole, "cuda")
        rows.append([name, preset, *row(model, workload.steps(model, 1), whole, theirs)])
    return rows


def transformer(sample: bool) -> list[list[str]]:
    """On shuffled pairs, with the default checkpoint; on the sample, with its sizes alone."""
    rows = []
    for name in ["sample"] if sample else ["wikiqa", "squad"]:
        examples = transformer_step.pairs_of(name)
        settings = {"pretrained": "none", "epochs": 1} if sample else {}
        trained = transformer_step.untrained(examples, **settings)
        chosen = np.random.default_rng(0).choice(len(examples), STEPS * BATCH)
        data = trained.model.prepare([examples[n] for n in chosen])
        batches = np.split(np.arange(len(chosen)), STEPS)
        padded = [transformer_step.padded(data, pairs) for pairs in batches]
        theirs = {
            attention: Work(transformer_step.Peer(trained, attention, "cuda").step, padded)
            for attention in ("sdpa", "eager")
        }
        on_cpu, whole = ([trained.model.step(data, b, d) for b in batches] for d in ("cpu", "cuda"))
        rows.append(["transformer", name, *row(trained.model, on_cpu, whole, theirs)])
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    every_model = [*PLAIN, "transformer"]
    parser.add_argument("models", nargs="*", default=every_model, help=", ".join(every_model))
    parser.add_argument("--sample", action="store_true", help="use the bundled sample")
    given = parser.parse_args()
    print(f"{torch.cuda.get_device_name()}; CuPy {cupy.__version__}; {same_threads()}")
    rows = []
    for name in given.models:
        is_transformer = name == "transformer"
        rows += transformer(given.sample) if is_transformer else published_model(name, given.sample)
        print(rows[-2:], file=sys.stderr)
    header = ["model", "preset or data", "ms, ours / PyTorch's", "its best form", "ms on the CPU"]
    publish("gpu" if given.models == every_model and not given.sample else None, header, rows)


if __name__ == "__main__":
    main()
