"""Does MT-hCNN's adversary do its job? A fresh linear probe tries to tell the domain.

    python benchmarks/probe.py

Both domains' test examples go through the same matcher. The probe is a logistic regression on the
standardised features of all candidates: fitted on half of the dialogues, and judged on the others.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

import scratchqa
from quality import TRANSFER
from runs import Run
from scratchqa.models.mt_hcnn.batches import SOURCE, TARGET
from tables import publish

PENALTY = 1e-3  # on the probe's squared weights


def features(model, matcher, data: scratchqa.Dataset) -> list[np.ndarray]:
    """The matcher's output for each candidate: in every second dialogue, and in the others."""
    dialogues = np.unique([e.id.split("-")[0] for e in data.examples], return_inverse=True)[1]
    prepared = model.prepare(data.examples)
    rows = np.vstack([matcher(batch.pairs)[0] for batch in model.scoring_batches(prepared)])
    halves = dialogues[prepared.corpus.owners] % 2
    return [rows[halves == half].astype(float) for half in (0, 1)]


def probe(model, matcher, split: str = "test") -> float:
    """The mean of the probe's accuracy on each domain, so that guessing gets 0.5."""
    domains = (scratchqa.load_data(name, split) for name in (TRANSFER.data, TRANSFER.source))
    fitted, judged = zip(*(features(model, matcher, data) for data in domains))
    mean, std = np.vstack(fitted).mean(axis=0), np.vstack(fitted).std(axis=0) + 1e-9

    def signed(first: np.ndarray, second: np.ndarray) -> list[np.ndarray]:
        """Rows, with a 1 for the bias, whose product with the weights should be positive."""
        rows = [np.column_stack([(x - mean) / std, np.ones(len(x))]) for x in (first, second)]
        return [rows[0], -rows[1]]

    def loss(w: np.ndarray, sides: list[np.ndarray]) -> tuple[float, np.ndarray]:
        value = sum(np.logaddexp(0, -x @ w).mean() for x in sides) / 2 + PENALTY * w @ w / 2
        return value, PENALTY * w - sum(expit(-x @ w) @ x / len(x) for x in sides) / 2

    w = minimize(loss, np.zeros(len(mean) + 1), (signed(*fitted),), "L-BFGS-B", jac=True).x
    return float(np.mean([(x @ w > 0).mean() for x in signed(*judged)]))


def accuracies(run: Run, trained: bool) -> list[float]:
    run.record(alone=run == TRANSFER.timed)
    model = scratchqa.load(run.folder).model
    if not trained:
        model = type(model).build(model.settings, model.spec, run.seed).eval()
    return [probe(model, m) for m in (model.shared, model.private[SOURCE], model.private[TARGET])]


def main() -> None:
    cases = {
        "default": "",
        "`lambda_adversary=0`": "lambda_adversary=0",
        "`adversary=literal`": "adversary=literal",
    }
    rows = []
    for label, changes in (cases | {"untrained": ""}).items():
        runs = TRANSFER.runs(changes, TRANSFER.ablation_seeds)
        means = np.mean([accuracies(run, label in cases) for run in runs], axis=0)
        rows.append([label, *(f"{figure:.3f}" for figure in means)])
    header = ["accuracy from features", "shared", "source's private", "target's private"]
    publish("probe", header, rows)


if __name__ == "__main__":
    main()
