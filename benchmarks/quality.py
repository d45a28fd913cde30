"""Train the models on real data, and write their test scores into docs/results.md.

    python benchmarks/quality.py               every table
    python benchmarks/quality.py wikiqa        one of them

Finished runs are kept in runs/benchmarks. Delete that folder to measure again.
"""

import argparse
from dataclasses import dataclass, field, replace

from features_only import features_only
from runs import Run, test_set
from scoreboard import scoreboard


@dataclass(frozen=True)
class Experiment:
    """A run, and others to set against it, each by its label and its changes to the settings.

    Those in `ablations` are trained with three seeds, and the slower ones in `once` with one.
    """

    first: Run
    ablations: dict[str, str]
    once: dict[str, str] = field(default_factory=dict)
    label: str = ""
    features: bool = True  # add a row for the model's hand-crafted features alone
    baselines: bool = True

    def runs(self, changes: str = "", seeds: int = 3) -> list[Run]:
        run = replace(self.first, changes=(*self.first.changes, *changes.split()))
        return [replace(run, seed=seed) for seed in range(seeds)]

    def rows(self) -> dict[str, list[Run]]:
        rows = {f"**{self.label or self.first.model}**": self.runs()}
        rows |= {label: self.runs(changes) for label, changes in self.ablations.items()}
        rows |= {label: self.runs(changes, 1) for label, changes in self.once.items()}
        return rows

    def network_only(self, ablations: dict[str, str]) -> "Experiment":
        """What the model's own idea earns when no hand-crafted feature can stand in for it."""
        first = self.runs(self.ablations["network only"])[0]
        return Experiment(first, ablations, label="network only", features=False, baselines=False)


_NO_COUNTS = {"network only": "overlap=false cues=false"}
_NO_OVERLAP = {"network only": "overlap=false"}
_ATTENTION = {"cosine attention alone": "max_attention=false", "no attention": "attention=false"}
_DUAL = {"one direction only": "dual=false", "no alignment": "alignment=false"}
_SIDE = {"no side information": "side=false"}
_TRANSFER = {  # each mode has the settings that suit it on the dev data of Buses
    "`lambda_adversary=0`": "lambda_adversary=0",
    "`transfer=shared`": "transfer=shared target_weight=0.05",
    "`transfer=target-only`": (
        "transfer=target-only epochs=40 patience=6 batch_size=16 negatives=9 hidden=128"
    ),
}
_MT_HCNN = {
    "`transfer=pooled`": "transfer=pooled target_weight=0.05",
    "`transfer=source-only`": "transfer=source-only",
    "`adversary=literal`": "adversary=literal",
    "one turn": "turns=1",
}

_BUSES = Run("mt-hcnn", "sgd-buses-small", source="sgd-flights")
_CARS = replace(_BUSES, data="sgd-cars-small")
_QUORA = Run("dual-entailment", "quora")
_MRPC = Run("dual-entailment", "mrpc", ("likeness=true",))
_SICK = Run("dual-entailment", "sick")
EXPERIMENTS = {
    "wikiqa": Experiment(Run("ap-mpcnn", "wikiqa"), _NO_COUNTS | _ATTENTION),
    "trecqa": Experiment(Run("ap-mpcnn", "trecqa-all"), _NO_COUNTS | _ATTENTION),
    "quora": Experiment(_QUORA, {}, _NO_OVERLAP),
    "quora-ideas": Experiment(_QUORA, {}, _DUAL, features=False, baselines=False),
    "mrpc": Experiment(_MRPC, _NO_OVERLAP | _DUAL),
    "afqmc": Experiment(Run("dual-entailment", "afqmc"), {}, _NO_OVERLAP),
    "sick": Experiment(_SICK, {"one direction only": "dual=false"}, features=False),
    "scitldr": Experiment(Run("xnet", "scitldr"), _NO_COUNTS | _SIDE),
    "xnet-wikiqa": Experiment(Run("xnet", "wikiqa"), _NO_COUNTS | _SIDE),
    "transfer": Experiment(_BUSES, _TRANSFER, _NO_OVERLAP | _MT_HCNN),
    "transfer-cars": Experiment(_CARS, _TRANSFER, _NO_OVERLAP),
    "own": Experiment(Run("examples/own_model.py", "wikiqa"), {}, features=False),
}
EXPERIMENTS |= {
    "wikiqa-attention": EXPERIMENTS["wikiqa"].network_only(_ATTENTION),
    "trecqa-attention": EXPERIMENTS["trecqa"].network_only(_ATTENTION),
    "scitldr-side": EXPERIMENTS["scitldr"].network_only(_SIDE),
}


def report(name: str, experiment: Experiment) -> None:
    others = {"features only": features_only(experiment.first)} if experiment.features else {}
    others |= test_set(experiment.first.data).baselines() if experiment.baselines else {}
    scoreboard(name, experiment.rows(), others)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tables", nargs="*", default=EXPERIMENTS, help=", ".join(EXPERIMENTS))
    for table in parser.parse_args().tables:
        report(table, EXPERIMENTS[table])
