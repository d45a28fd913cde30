"""The training loop. It is the same for every model and every task."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from scratchqa.models import Model
from scratchqa.models.probe import probe_of
from scratchqa.models.spec import Step
from scratchqa.models.trained import Epoch, Trained
from scratchqa.optim import Optimizer
from scratchqa.storage.model_folder import RunState
from scratchqa.tasks import Task
from scratchqa.training.divergence import first_culprit
from scratchqa.training.state import TrainingState
from scratchqa.utils.errors import InputError
from scratchqa.utils.nests import moved
from scratchqa.utils.progress import Progress
from scratchqa.utils.threads import all_cores


def train_step(model: Model, optimizer: Optimizer, step: Step) -> float:
    """Learn from one batch: forward, backward, update. Returns the loss before the update.

    If the loss or the gradient is not finite, the weights stay as they are, and this returns NaN.
    """
    with all_cores():
        loss, back = model(step)
        back(1.0)
        squared_grad = optimizer.squared_grad()
        loss = float(loss + 0 * (loss + squared_grad))  # 0 * infinity is NaN too
        if not math.isnan(loss):
            optimizer.step(squared_grad)
    return loss


def fit(
    trained: Trained,
    state: TrainingState,
    train: Any,
    dev: Any,
    dev_task: Task,
    progress: Progress,
    save: Callable[[Trained, RunState], None] | None = None,
) -> None:
    """Train until the dev score stops rising, which is early stopping.

    `train` and `dev` are what the model has prepared. It is left with its best weights.
    """
    model, history = trained.model, trained.history
    while not _finished(trained):
        number, loss = 0, None  # with no epochs to run, the model is scored as it is
        if model.settings.epochs:
            number = len(history) + 1
            loss = _epoch(state, model.train().steps(train, state.rng, number), number, progress)
        with state.average.applied():
            predictions = model.predictions(dev)
            history.append(Epoch(number, loss, dev_task.dev_score(dev.corpus, predictions)))
            if is_best := trained.best.number == number:
                state.keep_as_best()
                trained.threshold = dev_task.threshold(dev.corpus, predictions)
                trained.probe = probe_of(model) if save else None
        if save:
            save(trained, state.snapshot())
        learned = "untrained" if loss is None else f"loss {loss:.4f}"
        summary = dev_task.summary(train.corpus, dev.corpus, predictions)
        line = f"epoch {number:2}  {learned}  {summary}"
        progress.say(f"{line}  best so far" if is_best else line)

    state.return_to_best()
    model.eval()


def _finished(trained: Trained) -> bool:
    done, s = len(trained.history), trained.model.settings
    return done > 0 and done >= min(s.epochs, trained.best.number + s.patience)


@np.errstate(all="ignore")  # an overflow is reported once, below, with its place
def _epoch(state: TrainingState, steps: Sequence[Step], number: int, progress: Progress) -> float:
    """One pass over the batches. Returns their mean loss."""
    model, device = state.model, state.model.device
    losses: list[float] = []
    for step in progress.track(steps, title := f"epoch {number}"):
        done = number - 1 + (len(losses) + 0.5) / len(steps)  # epochs, at this step's middle
        state.optimizer.learning_rate = model.learning_rate(done / model.settings.epochs)
        losses.append(train_step(model, state.optimizer, moved(step, device)))
        if math.isnan(losses[-1]):
            place, remedy = first_culprit(model, moved(step, device))
            raise InputError(
                f"NaN or infinity came up at step {len(losses)} of {title}, first in {place}. "
                f"{remedy} The best epoch so far, if one was saved, is kept."
            )
        state.average.update(span=model.settings.averaging * len(steps))
    return float(np.mean(losses))
