"""Starting a run from the weights of a saved model, as `train --from` does."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from scratchqa.data.classes import class_key
from scratchqa.layer import Layer
from scratchqa.models import LanguageModel, Model
from scratchqa.models.custom.model import CustomModel
from scratchqa.models.initialization import MOST_UNKNOWN, Request, need_training, unknown_share
from scratchqa.storage.loading import load
from scratchqa.storage.saved_model import saved_model_name
from scratchqa.tasks import Multiclass, Task
from scratchqa.utils.errors import InputError, warn
from scratchqa.utils.progress import Progress


class WarmStart:
    """The new model keeps the saved one's settings, word vectors and vocabulary.

    Its task is that of the new data. If that has other classes, the last layer starts afresh.
    """

    def __init__(self, folder: Path, kind: type[Model], layers: Sequence[type[Layer]]) -> None:
        scorer = [kind.scorer_class] if issubclass(kind, CustomModel) else []
        self.folder, self.kind = folder, kind
        if (name := saved_model_name(folder)) != kind.name:
            raise InputError(
                f"{folder} holds the model {name}, so {kind.name} cannot start from it."
            )
        self.saved = load(folder, layers=[*scorer, *layers]).model

    def inherited(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        """The saved model's settings, with these changes."""
        if "preset" in changes:
            raise InputError(f"The sizes are those of {self.folder}, so leave out the preset.")
        settings = asdict(self.saved.settings)
        if not settings["epochs"]:  # a checkpoint that was saved as it came
            del settings["epochs"]
        return settings | dict(changes)

    def model(self, request: Request, report: Progress) -> Model:
        if request.vectors is not None:
            raise InputError(f"The word vectors are those of {self.folder}. Leave out --vectors.")
        model, saved = self._built(request, request.task), self.saved.network.parameters()
        saved |= self.saved.weights()
        if isinstance(model, LanguageModel) and saved.keys() - model.weights().keys():
            raise InputError(
                f"These settings would drop weights that {self.folder} has learned. To keep "
                "LoRA's, add them to the base with 'scratchqa export', and start from that."
            )
        other_classes = _outputs(request.task) != _outputs(self.saved.spec.task)
        head = self._head(request) if other_classes else set()
        if other_classes:
            need_training(request.settings, f"{self.folder} has other classes")
        fresh = []
        for name, parameter in model.weights().items():
            if name in head or name not in saved:
                fresh.append(name)
            elif (shape := saved[name].value.shape) != parameter.value.shape:
                raise InputError(
                    f"With these settings {name} is {parameter.value.shape}, but in {self.folder} "
                    f"it is {shape}. Leave out the settings that change the network."
                )
            else:
                parameter.value = saved[name].value.copy()
        report.say(f"starting from: {self.folder}, with its settings and its vocabulary")
        if fresh:
            report.say(f"These start from random weights: {', '.join(fresh)}.")
        is_open = isinstance(model, LanguageModel)  # whose tokens can spell any word
        if (
            not is_open
            and (share := unknown_share(model.known_words, request.corpus)) > MOST_UNKNOWN
        ):
            warn(f"{self.folder} knows nothing of {share:.0%} of the training data's words.")
        return model

    def _built(self, request: Request, task: Task) -> Model:
        spec = replace(self.saved.spec, task=task)
        return self.kind.build(request.settings, spec, request.seed, request.layers, request.loss)

    def _head(self, request: Request) -> set[str]:
        """The parameters whose shape follows the number of classes."""
        three, four = (
            self._built(request, Multiclass(tuple(n))).weights() for n in ("abc", "abcd")
        )
        return {name for name in three if three[name].value.shape != four[name].value.shape}


def _outputs(task: Task) -> list[float | str]:
    """What the network's outputs stand for. One score needs no name."""
    return list(map(class_key, task.classes)) if task.outputs > 1 else []
