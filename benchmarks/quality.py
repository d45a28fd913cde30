"""Train the models on real data, and write their test scores into docs/results.md.

    python benchmarks/quality.py               every table
    python benchmarks/quality.py wikiqa        one of them

Finished runs are kept in runs/benchmarks. Delete that folder to measure again.
"""

import argparse
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from statistics import mean

from runs import Run
from tables import publish


@dataclass(frozen=True)
class Experiment:
    """A model with its default settings, beside some ablations: {label: changes}."""

    model: str
    data: str
    ablations: dict[str, str]
    ablation_seeds: int = 3
    source: str | None = None

    def runs(self, changes: str, seeds: int = 3) -> list[Run]:
        settings = tuple(changes.split())
        return [Run(self.model, self.data, settings, seed, self.source) for seed in range(seeds)]

    def rows(self) -> dict[str, list[Run]]:
        ablated = {
            k: self.runs(changes, self.ablation_seeds) for k, changes in self.ablations.items()
        }
        return {f"**{self.model}**": self.runs(""), **ablated}

    @property
    def timed(self) -> Run:
        return self.runs("")[0]


_AP_MPCNN = {
    "without attention": "attention=false",
    "without overlap features": "overlap=false",
    "without cues": "cues=false",
}
_DUAL_ENTAILMENT = {
    "frozen vectors only": "hybrid=false",
    "one direction only": "dual=false",
    "no alignment": "alignment=false",
}
_XNET = {
    "without side information": "side=false",
    "without overlap features or cues": "overlap=false cues=false",
}
_TARGET_ONLY = "transfer=target-only epochs=40 patience=6 batch_size=16 negatives=9 hidden=128"
_MT_HCNN = {  # each transfer mode has the settings that suit it on dev data
    "`transfer=shared`": "transfer=shared target_weight=0.05",
    "`transfer=pooled`": "transfer=pooled target_weight=0.05",
    "`transfer=source-only`": "transfer=source-only",
    "`transfer=target-only`": _TARGET_ONLY,
    "`lambda_adversary=0`": "lambda_adversary=0",
    "`adversary=literal`": "adversary=literal",
    "one turn": "turns=1",
}
TRANSFER = Experiment("mt-hcnn", "sgd-buses-small", _MT_HCNN, source="sgd-flights")
EXPERIMENTS = {
    "wikiqa": Experiment("ap-mpcnn", "wikiqa", _AP_MPCNN),
    "trecqa": Experiment("ap-mpcnn", "trecqa-all", _AP_MPCNN),
    "quora": Experiment("dual-entailment", "quora", _DUAL_ENTAILMENT, ablation_seeds=1),
    "mrpc": Experiment("dual-entailment", "mrpc", {}),
    "afqmc": Experiment("dual-entailment", "afqmc", {}),
    "scitldr": Experiment("xnet", "scitldr", _XNET),
    "xnet-wikiqa": Experiment("xnet", "wikiqa", _XNET),
    "transfer": TRANSFER,
    "own": Experiment("examples/own_model.py", "wikiqa", {}),
}


def report(name: str, experiment: Experiment) -> None:
    timed = experiment.timed.record(alone=True)
    baselines = dict(timed["metrics"])
    metrics = list(baselines.pop("model"))
    rows = []
    for label, runs in experiment.rows().items():
        figures = [run.record()["metrics"]["model"] for run in runs]
        means = [f"{mean(seed[metric] for seed in figures):.3f}" for metric in metrics]
        rows.append([label, *means, ", ".join(f"{seed[metrics[0]]:.3f}" for seed in figures), ""])
    rows[0][-1] = f"{timed['seconds']:.0f} s, {timed['bytes'] / 1e9:.2f} GB"
    for label, figures in baselines.items():
        rows.append([label, *(f"{figures[metric]:.3f}" for metric in metrics), "", ""])
    publish(name, ["", *metrics, f"{metrics[0]} of each seed", "training"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tables", nargs="*", default=EXPERIMENTS, help=", ".join(EXPERIMENTS))
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="untimed runs at once")
    arguments = parser.parse_args()
    chosen = {name: EXPERIMENTS[name] for name in arguments.tables}
    for name, experiment in chosen.items():
        experiment.timed.record(alone=True)
        with ThreadPoolExecutor(arguments.jobs) as pool:
            list(pool.map(Run.record, [run for runs in experiment.rows().values() for run in runs]))
        report(name, experiment)


if __name__ == "__main__":
    main()
