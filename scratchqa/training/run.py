"""A training run: read the data, build the model, loop, and save."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from scratchqa.backend import module_for
from scratchqa.data.corpus import Corpus
from scratchqa.layer import Layer
from scratchqa.models import Model, Scorer
from scratchqa.models.fusion import fused_layers
from scratchqa.models.initialization import Request
from scratchqa.models.pretrained import PretrainedModel
from scratchqa.models.registry import model_kind
from scratchqa.models.replacement import as_classes, replacements
from scratchqa.models.trained import Trained
from scratchqa.pretrained.checkpoint import is_checkpoint
from scratchqa.storage.model_folder import ModelFolder
from scratchqa.storage.recipe import recipe_of
from scratchqa.training.custom_code import as_loss, review
from scratchqa.training.loop import fit
from scratchqa.training.state import TrainingState
from scratchqa.training.training_data import Data, read_splits
from scratchqa.training.warm_start import WarmStart
from scratchqa.utils.errors import InputError, warn
from scratchqa.utils.progress import Progress


class Interrupted(KeyboardInterrupt):
    """A notebook shows this in one line, and not with every layer that was running."""

    def _render_traceback_(self) -> list[str]:
        return ["Training was interrupted. Run the cell again to start it afresh."]


@contextmanager
def _short_interrupts() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        raise Interrupted from None


@_short_interrupts()
def train(
    model: str | Path | type[Layer],
    data: Data,
    *,
    out: str | Path | None = None,
    dev: Data | None = None,
    source: Data | None = None,
    start_from: str | Path | None = None,
    vectors: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
    layers: Iterable[type[Layer]] = (),
    loss: Layer | None = None,
    seed: int = 0,
    device: str = "cpu",
    overwrite: bool = False,
    resume: bool = False,
    progress: bool = False,
    **misplaced: Any,
) -> Trained:
    """Train a model, as `scratchqa train` does. With `out`, the best epoch is saved there.

    `model` is the name of one of ours, or a class of your own, or the .py file that defines it.
    `data`, `dev` and `source` are names of data sets, files, or Datasets. Without `dev`, a named
    set uses its own, and of anything else a tenth is held out. `source` is a second domain, to
    transfer from. `layers` are classes of your own, which replace the library's of the same name.
    `loss` replaces the task's loss, and `start_from` is a saved model or a checkpoint.
    With `resume`, a run that was interrupted goes on from its last whole epoch in `out`.
    """
    if misplaced:
        raise TypeError(f"train has no such argument. For a setting, write settings={misplaced}.")
    if resume and out is None:
        raise InputError("Only a saved run can be resumed. Name its folder with 'out'.")
    kind, loss, report = model_kind(model), as_loss(loss), Progress(progress)
    if loss and not issubclass(kind, Scorer):
        raise InputError(f"Your loss would need candidates' scores, and a {kind.name} has none.")
    own = list(replacements(as_classes(layers)).values())
    folder = None if out is None else ModelFolder(out, overwrite=overwrite, resume=resume)
    changes = (folder.implied_settings(kind.name) if folder else {}) | dict(settings or {})
    if start_from is not None and is_checkpoint(start_from):
        changes, start_from = changes | _as_setting(str(start_from), kind), None
    warm = None if start_from is None else WarmStart(Path(start_from), kind, own)
    chosen = kind.settings_from(warm.inherited(changes) if warm else changes)
    chosen = chosen.given_source(source is not None)
    module_for(device)  # a missing GPU should fail now, not after the downloads

    train_set, dev_set, source_set = read_splits(kind, data, dev, source, chosen, report)
    seen = train_set.corpus
    if source_set:
        seen = Corpus([*seen.examples, *source_set.corpus.examples])

    request = Request(
        changes, chosen, vectors, seed, own, loss, train_set.task, train_set.dataset, seen
    )
    built = warm.model(request, report) if warm else kind.untrained(request, report)
    review(built, own, loss, source is not None, report)
    _describe(built, report)
    train_data, dev_data = built.to(device).prepare(train_set.corpus), built.prepare(dev_set.corpus)
    if source_set:
        train_data = train_data._replace(source=built.prepare(source_set.corpus))
    built.warn_of_cuts(train_data, dev_data, *([train_data.source] if source_set else []))

    trained = Trained(built, threshold=0.0, source=str(out or ""))
    state = TrainingState(built, np.random.default_rng([seed, 1]))
    if folder is None:
        fit(trained, state, train_data, dev_data, dev_set.task, report)
        return trained
    splits = {"training data": train_set, "dev data": dev_set, "source data": source_set}
    corpora = {role: split.corpus if split else None for role, split in splits.items()}
    with folder.claimed(recipe_of(built, seed, own, corpora, warm is not None)):
        if earlier := folder.restore(trained):
            report.say(f"Resuming after epoch {len(trained.history)}.")
            state.restore(earlier)
        fit(trained, state, train_data, dev_data, dev_set.task, report, folder.save)
        folder.save(trained)
    return trained


def _as_setting(checkpoint: str, kind: type[Model]) -> dict[str, str]:
    if not issubclass(kind, PretrainedModel):
        raise InputError(f"{checkpoint} is a checkpoint, so {kind.name} cannot start from it.")
    return {"pretrained": checkpoint}


def _describe(model: Model, report: Progress) -> None:
    """Say what the user would not expect of this model."""
    if classes := model.spec.task.classes:
        report.say(f"classes: {', '.join(map(repr, classes))}")
    if fused := fused_layers(model.network):
        report.say(f"fused layers: {', '.join(fused)}; --set fused=false runs the plain ones")
    if remark := model.remark():
        report.say(remark)
    if warning := model.warning():
        warn(warning)
