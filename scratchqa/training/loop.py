"""The training loop. It is the same for every model."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from scratchqa import metrics
from scratchqa.models import Model
from scratchqa.models.spec import Prepared
from scratchqa.models.speeding import sped_up
from scratchqa.models.trained import Epoch, Trained
from scratchqa.optim import Optimizer
from scratchqa.ragged import Ragged
from scratchqa.training.averaging import WeightAverage
from scratchqa.training.divergence import first_culprit
from scratchqa.training.state import Checkpoint, TrainingState
from scratchqa.utils.errors import InputError
from scratchqa.utils.nests import moved
from scratchqa.utils.progress import Progress


def optimizer_for(model: Model) -> Optimizer:
    return model.optimizer()


def step(model: Model, optimizer: Optimizer, batch: Any) -> float:
    """Learn from one batch: forward, backward, update. Returns the loss before the update.

    If the loss or the gradient is not finite, the weights stay as they are, and this returns NaN.
    """
    with sped_up(model, batch) as faster:
        terms, back = faster(batch)
        back(model.loss_weights)  # the gradient of a weighted sum, with respect to its terms
        total = sum(weight * term for weight, term in zip(model.loss_weights, terms))
        loss = float(total + 0 * (total + optimizer.squared_grad()))  # 0 * infinity is NaN too
        if not math.isnan(loss):
            optimizer.step()
    return loss


def fit(
    trained: Trained,
    train: Prepared,
    dev: Prepared,
    rng: Generator,
    progress: Progress,
    on_epoch: Callable[[Trained, Checkpoint], None] | None = None,
    resumed: Checkpoint | None = None,
) -> None:
    """Train until the dev score stops rising, which is early stopping.

    The model is left with its best weights.
    """
    model, history = trained.model, trained.history
    state = TrainingState(trained, optimizer_for(model), WeightAverage(model), rng)
    if resumed:
        state.restore(resumed)

    while not _finished(trained):
        number, loss = 0, None  # with no epochs to run, the model is scored as it is
        if model.settings.epochs:
            number = len(history) + 1
            batches = model.train().training_batches(train, rng, number)
            loss = _epoch(state, batches, number, progress)
        with state.average.applied():
            scores = model.scores(dev)
            metric, value = dev_score(scores, dev.corpus.labels)
            history.append(Epoch(number, loss, value))
            if is_best := trained.best.number == number:
                state.keep_as_best()
                trained.threshold = metrics.best_threshold(scores.values, dev.corpus.labels.values)
        if on_epoch:
            on_epoch(trained, state.checkpoint())
        mark = "  best so far" if is_best else ""
        learned = "untrained" if loss is None else f"loss {loss:.4f}"
        progress.say(f"epoch {number:2}  {learned}  dev {metric} {value:.4f}{mark}")

    state.return_to_best()
    model.eval().zero_grad()  # the gradients are zero, but still take up room


def dev_score(scores: Ragged, labels: Ragged) -> tuple[str, float]:
    """The name and the value of the metric by which epochs are compared."""
    if (labels.lengths == 1).all():
        return "AUC", metrics.auc(scores.values, labels.values)
    return "MAP", float(np.mean(list(map(metrics.average_precision, scores, labels))))


def _finished(trained: Trained) -> bool:
    done, s = len(trained.history), trained.model.settings
    return done > 0 and done >= min(s.epochs, trained.best.number + s.patience)


@np.errstate(all="ignore")  # an overflow is reported once, below, with its place
def _epoch(state: TrainingState, batches: Sequence[Any], number: int, progress: Progress) -> float:
    """One pass over the batches. Returns their mean loss."""
    model, device = state.trained.model, state.trained.model.device
    losses: list[float] = []
    for batch in progress.track(batches, title := f"epoch {number}"):
        done = number - 1 + (len(losses) + 0.5) / len(batches)  # epochs, at this step's middle
        state.optimizer.learning_rate = model.learning_rate(done / model.settings.epochs)
        losses.append(step(model, state.optimizer, moved(batch, device)))
        if math.isnan(losses[-1]):
            place, remedy = first_culprit(model, moved(batch, device))
            raise InputError(
                f"NaN or infinity came up at step {len(losses)} of {title}, first in {place}. "
                f"{remedy} The best epoch so far, if one was saved, is kept."
            )
        state.average.update(span=model.settings.averaging * len(batches))
    return float(np.mean(losses))
