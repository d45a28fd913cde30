"""The training loop. It is the same for every model."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from scratchqa.errors import InputError
from scratchqa.models.model import Model, Prepared
from scratchqa.optim import Adam, Optimizer
from scratchqa.ragged import Ragged, moved
from scratchqa.training import metrics
from scratchqa.training.averaging import WeightAverage
from scratchqa.training.progress import Progress
from scratchqa.training.trained import Epoch, Trained


def optimizer_for(model: Model) -> Optimizer:
    s = model.settings
    return Adam(model.parameters(), s.learning_rate, weight_decay=s.weight_decay, clip=s.clip)


def step(model: Model, optimizer: Optimizer, batch: Any) -> float:
    """Learn from one batch: forward, backward, update. Returns the loss before the update."""
    terms, back = model(batch)
    back(model.loss_weights)  # the gradient of a weighted sum, with respect to its terms
    optimizer.step()
    return float(sum(weight * term for weight, term in zip(model.loss_weights, terms)))


def fit(
    model: Model,
    train: Prepared,
    dev: Prepared,
    rng: Generator,
    progress: Progress,
    on_best: Callable[[Trained], None],
) -> Trained:
    """Train until the dev score stops rising. The model is left with its best weights."""
    settings, device = model.settings, model.device
    optimizer = optimizer_for(model)
    learned = [p for p in model.parameters().values() if not p.is_frozen_table]
    average = WeightAverage(model)
    trained = Trained(model, threshold=0.0)
    best, best_values = Epoch(0, math.inf, -math.inf), []

    for number in range(1, settings.epochs + 1):
        batches = model.train().training_batches(train, rng, number)
        losses = []
        for batch in progress.track(batches, f"epoch {number}"):
            losses.append(step(model, optimizer, moved(batch, device)))
            _stop_if_diverged(losses, number)
            average.update(span=settings.averaging * len(batches))

        with average.applied():
            scores = model.scores(dev)
            metric, value = dev_score(scores, dev.corpus.labels)
            epoch = Epoch(number, float(np.mean(losses)), value)
            trained.history.append(epoch)
            if epoch.dev > best.dev:
                best, best_values = epoch, [parameter.value.copy() for parameter in learned]
                trained.threshold = metrics.best_threshold(scores.values, dev.corpus.labels.values)
                on_best(trained)
        mark = "  best so far" if epoch is best else ""
        progress.say(f"epoch {number:2}  loss {epoch.loss:.4f}  dev {metric} {value:.4f}{mark}")
        if number - best.number >= settings.patience:
            break

    for parameter, best_value in zip(learned, best_values):
        parameter.value = best_value
    model.eval()
    return trained


def dev_score(scores: Ragged, labels: Ragged) -> tuple[str, float]:
    """The name and the value of the metric by which epochs are compared."""
    if (labels.lengths == 1).all():
        return "AUC", metrics.auc(scores.values, labels.values)
    return "MAP", float(np.mean(list(map(metrics.average_precision, scores, labels))))


def _stop_if_diverged(losses: Sequence[float], epoch: int) -> None:
    if not math.isfinite(losses[-1]):
        raise InputError(
            f"The loss became {losses[-1]} at step {len(losses)} of epoch {epoch}. Lower "
            "learning_rate, or run 'scratchqa check' on any layers of your own."
        )
