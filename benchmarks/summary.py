"""The table that docs/results.md opens with, gathered from the tables below it.

python benchmarks/summary.py
"""

from pretraining import STUDIES
from quality import EXPERIMENTS
from runs import Run
from tables import publish, published

TASKS = {  # by the name of a table
    "wikiqa": "answer selection",
    "trecqa": "answer selection",
    "quora": "paraphrase",
    "mrpc": "paraphrase",
    "sick": "entailment",
    "scitldr": "sentence extraction",
    "xnet-wikiqa": "answer selection",
    "transfer": "reply selection",
}


def command(run: Run) -> str:
    """What follows `scratchqa train`."""
    source = [f"--source {run.source}"] if run.source else []
    changes = [f"--set {change}" for change in run.changes]
    return f"`{' '.join([run.model, '--data', run.data, *source, *changes])}`"


def row(table: str, task: str, run: Run) -> list[str]:
    header, first, *others = published(table)
    features = network = ""
    for label, score, *_, seeds, lead, _ in others:
        if label == "features only":
            features = score if lead.startswith("**+") else f"{score} †"
        if label == "network only":
            network = score if "," in seeds else f"{score} ‡"
    return [task, command(run), f"{header[1]} {first[1]}", features, network]


if __name__ == "__main__":
    rows = [row(name, task, EXPERIMENTS[name].first) for name, task in TASKS.items()]
    rows += [row(f"transformer-{name}", TASKS[name], s.seeds()[0]) for name, s in STUDIES.items()]
    header = ["task", "`scratchqa train`", "score", "features only", "network only"]
    publish("summary", header, rows)
