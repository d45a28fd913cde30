"""What the transformers have in common: they start from a checkpoint, and can be written as one."""

from collections.abc import Container, Sequence
from pathlib import Path
from typing import Any, ClassVar, Self

from scratchqa.backend import Array, to_device
from scratchqa.layer import Layer, Parameter
from scratchqa.models.initialization import Request, need_training
from scratchqa.models.model import Model
from scratchqa.models.probe import probe_of
from scratchqa.models.settings import PretrainedSettings
from scratchqa.models.spec import DataSpec
from scratchqa.optim import AdamW, Optimizer, warm_up_and_decay
from scratchqa.pretrained.checkpoint import Checkpoint
from scratchqa.pretrained.export import Export
from scratchqa.pretrained.families import Family
from scratchqa.tasks import Task
from scratchqa.utils.errors import InputError
from scratchqa.utils.progress import Progress


class PretrainedModel(Model):
    families: ClassVar[Sequence[Family]]
    settings: PretrainedSettings

    # From a checkpoint

    @classmethod
    def untrained(cls, request: Request, report: Progress) -> Self:
        """With the sizes, the tokenizer and the weights of its checkpoint, if it has one."""
        s = cls.settings_from(cls.default_checkpoint(request) | dict(request.changes))
        assert isinstance(s, PretrainedSettings)
        options = request.seed, request.layers, request.loss
        if s.pretrained.lower() == "none":
            need_training(s, "The setting pretrained is none")
            return cls.build(s, cls.new_spec(request, ""), *options)

        checkpoint = Checkpoint(s.pretrained)
        s = cls._fitted_to(checkpoint, s, request.changes)
        model = cls.build(s, cls.new_spec(request, checkpoint.tokenizer()), *options)
        report.say(f"checkpoint: {s.pretrained}{model.coverage(request.corpus)}")
        lack = "The setting random_weights is on"
        if not s.random_weights:
            lack = checkpoint.load_into(model.pretrained_weights(), request.task.classes)
        if lack:
            need_training(s, lack)
            part = "whole network" if s.random_weights else "head"
            report.say(f"{lack}, so the {part} will start from random weights.")
        return model

    @classmethod
    def from_checkpoint(cls, checkpoint: Checkpoint, layers: Sequence[type[Layer]]) -> Self:
        """The checkpoint as it came, ready to predict."""
        s = cls.settings_from({"pretrained": checkpoint.source, "epochs": 0})
        assert isinstance(s, PretrainedSettings)
        spec = DataSpec.of_tokens(cls.checkpoint_task(checkpoint), checkpoint.tokenizer())
        model = cls.build(cls._fitted_to(checkpoint, s, ()).as_it_came(), spec, 0, layers)
        if lack := checkpoint.load_into(model.pretrained_weights(), spec.task.classes):
            raise InputError(f"{lack}. {training_advice(checkpoint.source, [cls.name])}")
        return model.eval()

    @classmethod
    def default_checkpoint(cls, request: Request) -> dict[str, str]:
        """Random vectors mean what they do for any model: nothing pretrained, and no download."""
        changes, vectors = request.changes, request.vectors
        if vectors == "random" and str(changes.get("pretrained", "none")).lower() == "none":
            return {"pretrained": "none"}
        if vectors is not None:
            raise InputError(
                f"A checkpoint has a table of its own, so the {cls.name} reads no word vectors. "
                "Leave out --vectors, and choose a checkpoint with --set pretrained=hf:NAME."
            )
        suggested = request.dataset.vectors  # which is a checkpoint for data in another language
        return {"pretrained": suggested} if "hf:" in suggested and "preset" not in changes else {}

    @classmethod
    def checkpoint_settings(cls, checkpoint: Checkpoint) -> dict[str, Any]:
        """Beside its sizes, what a checkpoint sets unless the user does."""
        return {}

    @classmethod
    def checkpoint_task(cls, checkpoint: Checkpoint) -> Task:
        raise NotImplementedError

    @classmethod
    def new_spec(cls, request: Request, tokenizer: str) -> DataSpec:
        """With the checkpoint's tokenizer or, if that is "", one that suits the data."""
        raise NotImplementedError

    def coverage(self, corpus: Any) -> str:
        """How well its tokenizer knows the data's words. Refuses one that knows too few."""
        return ""

    def pretrained_weights(self) -> dict[str, Parameter]:
        """Those that a checkpoint has."""
        return self.network.parameters()

    @classmethod
    def _fitted_to(
        cls, checkpoint: Checkpoint, s: PretrainedSettings, changes: Container[str]
    ) -> PretrainedSettings:
        """A user, or else the checkpoint's other files, may ask for fewer positions than it has."""
        if checkpoint.family not in cls.families:
            theirs, *ours = (
                f.architecture["model_type"] for f in (checkpoint.family, *cls.families)
            )
            raise InputError(
                f"The model_type of {s.pretrained} is {theirs!r}, and a {cls.name} needs "
                f"{' or '.join(ours)}."
            )
        own = {"positions": checkpoint.longest_input(), **cls.checkpoint_settings(checkpoint)}
        own |= {name: getattr(s, name) for name in own if name in changes}
        sizes = checkpoint.sizes()
        sizes["positions"] = int(min(sizes["positions"], own["positions"]))
        for name, size in sizes.items():
            if name in changes and getattr(s, name) != size:
                raise InputError(
                    f"{s.pretrained} has {name}={size}, and not {getattr(s, name)}. Leave that "
                    "setting out, or add --set pretrained=none to train a network of your own size."
                )
        return s.changed(own | sizes)

    # Training

    def optimizer(self) -> Optimizer:
        s = self.settings
        return AdamW(self.weights(), s.learning_rate, weight_decay=s.weight_decay, clip=s.clip)

    def learning_rate(self, progress: float) -> float:
        return self.settings.learning_rate * warm_up_and_decay(progress, self.settings.warm_up)

    # To a checkpoint

    def export(self, folder: Path, overwrite: bool) -> None:
        """A checkpoint holds weights alone, so a user's layers must compute what ours do."""
        plain, weights = self.build(self.settings, self.spec, seed=0), self.weights()
        for name, parameter in plain.weights().items():
            parameter.value = to_device(weights[name].value, "cpu")
        if not ((probe := probe_of(self)) and probe.holds_for(plain)):
            raise InputError(
                "Your layers give other scores than the library's, which are all that "
                "`transformers` would run. Export a model that was trained without them."
            )
        plain.exported().write(folder, overwrite)

    def exported(self) -> Export:
        raise NotImplementedError

    def pretrained_values(self) -> dict[str, Array]:
        return {path: parameter.value for path, parameter in self.pretrained_weights().items()}


def training_advice(source: str, models: Sequence[str]) -> str:
    """For a checkpoint that lacks the head for a job."""
    command = f"'scratchqa train {models[0]} --data DATA --from {source} --out DIR'"
    others = f", or likewise a {' or a '.join(models[1:])}" if models[1:] else ""
    return f"Train one with {command}{others}."
