"""Does MT-hCNN's adversary do its job? A fresh linear probe tries to tell the domain.

    python benchmarks/probe.py

Both domains' test examples go through the same matcher. The probe is a logistic regression on the
standardised features of all candidates: fitted on half of the dialogues, and judged on the others.
"""

import numpy as np

import logistic
import scratchqa
from quality import EXPERIMENTS
from runs import Run
from scratchqa.models.mt_hcnn.batches import SOURCE, TARGET
from tables import publish

PENALTY = 1e-3  # on the probe's squared weights
CASES = ["default", "`lambda_adversary=0`", "`adversary=literal`", "untrained"]


def features(model, matcher, data: scratchqa.Dataset) -> list[np.ndarray]:
    """The matcher's output for each candidate: in every second dialogue, and in the others."""
    dialogues = np.unique([e.id.split("-")[0] for e in data.examples], return_inverse=True)[1]
    prepared = model.prepare(data.examples)
    batches = (model.batch(prepared, pairs) for pairs in model.scoring_batches(prepared, 3_000))
    rows = np.vstack([matcher(batch.pairs)[0] for batch in batches])  # in the file's order
    halves = dialogues[prepared.corpus.owners] % 2
    return [rows[halves == half].astype(float) for half in (0, 1)]


def probe(model, matcher, run: Run) -> float:
    """The mean of the probe's accuracy on each domain, so that guessing gets 0.5."""
    domains = (scratchqa.load_data(name, "test") for name in (run.data, run.source))
    fitted, judged = zip(*(features(model, matcher, data) for data in domains))
    sizes = list(map(len, fitted))
    shares = np.repeat([0.5 / size for size in sizes], sizes)
    log_odds = logistic.fitted(np.vstack(fitted), np.repeat([1, 0], sizes), PENALTY, shares)
    return float((log_odds(judged[0]) > 0).mean() + (log_odds(judged[1]) < 0).mean()) / 2


def accuracies(run: Run, trained: bool) -> list[float]:
    model = run.trained().model
    if not trained:
        model = type(model).build(model.settings, model.spec, run.seed).eval()
    shared, private = model.network.shared, model.network.private
    return [probe(model, matcher, run) for matcher in (shared, private[SOURCE], private[TARGET])]


def main() -> None:
    rows = []
    for experiment in (EXPERIMENTS["transfer"], EXPERIMENTS["transfer-cars"]):
        runs = {"default": experiment.runs(), **experiment.rows(), "untrained": experiment.runs()}
        for label in filter(runs.__contains__, CASES):
            means = np.mean([accuracies(run, label != "untrained") for run in runs[label]], axis=0)
            rows.append([experiment.first.data, label, *(f"{figure:.3f}" for figure in means)])
    header = ["target", "accuracy from features", "shared", "source's private", "target's private"]
    publish("probe", header, rows)


if __name__ == "__main__":
    main()
