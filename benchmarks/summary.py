"""The table that docs/results.md opens with, from the runs of quality.py and pretraining.py.

python benchmarks/summary.py
"""

from collections.abc import Sequence

from features_only import features_only
from pretraining import STUDIES
from quality import EXPERIMENTS
from runs import Run, test_set, train_all
from scratchqa.evaluation.bootstrap import mean_over, paired_intervals
from tables import publish

ROWS = {  # by a table's name: the task, and the data
    "wikiqa": ("answer selection", "WikiQA"),
    "trecqa": ("answer selection", "TrecQA"),
    "quora": ("paraphrase", "Quora"),
    "mrpc": ("paraphrase", "MRPC"),
    "sick": ("entailment", "SICK"),
    "scitldr": ("sentence extraction", "SciTLDR"),
    "xnet-wikiqa": ("answer selection", "WikiQA"),
    "transfer": ("reply selection, with transfer", "Flights to Buses"),
}


def score(runs: Sequence[Run]) -> tuple[str, str]:
    """The first metric's name, and its mean over the seeds."""
    train_all(runs)
    means = mean_over([run.measure() for run in runs], test_set(runs[0].data).everything)
    metric, figure = next(iter(means.items()))
    return metric, f"{figure:.3f}" if len(runs) > 1 else f"{figure:.3f} ‡"


def published_model(name: str) -> list[str]:
    experiment = EXPERIMENTS[name]
    runs, test = experiment.runs(), test_set(experiment.first.data)
    metric, figure = score(runs)
    features = network = ""
    if experiment.features:
        alone = features_only(experiment.first)
        measures = [run.measure() for run in runs]
        low, _ = paired_intervals(measures, [alone], len(test.everything))[metric]
        features = f"{alone(test.everything)[metric]:.3f}" + ("" if low > 0 else " †")
        _, network = score(experiment.rows()["network only"])
    return [experiment.first.model, *ROWS[name], f"{metric} {figure}", features, network]


if __name__ == "__main__":
    rows = list(map(published_model, ROWS))
    for name, study in STUDIES.items():
        rows.append(["transformer", *ROWS[name], " ".join(score(study.seeds())), "", ""])
    publish("summary", ["model", "task", "data", "score", "features only", "network only"], rows)
