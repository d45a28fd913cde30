"""Opening a model by its name, which is that of a saved model or of a checkpoint."""

from collections.abc import Iterable
from pathlib import Path

from scratchqa.layer import Layer
from scratchqa.models import MODELS
from scratchqa.models.pretrained import PretrainedModel, training_advice
from scratchqa.models.replacement import as_classes
from scratchqa.models.trained import Trained
from scratchqa.pretrained.checkpoint import Checkpoint, is_checkpoint
from scratchqa.storage.saved_model import found_manifest, load_saved
from scratchqa.utils.errors import InputError


def load(folder: str | Path, *, device: str = "cpu", layers: Iterable[type[Layer]] = ()) -> Trained:
    """The model saved in a folder, on "cpu" or "cuda", with any of your own layers swapped in.

    A checkpoint will do as well: "hf:NAME", or its folder. A folder holds no code, so a model of
    your own needs its class among the `layers`.
    """
    opened = _checkpoint if is_checkpoint(folder) else load_saved
    trained = opened(str(folder), as_classes(layers))
    trained.source = str(folder)
    trained.model.to(device)
    return trained


def _checkpoint(source: str, layers: list[type[Layer]]) -> Trained:
    checkpoint = Checkpoint(source)
    if not (kind := MODELS.get(checkpoint.model_name())):
        able = [k.name for k in MODELS.values() if checkpoint.family in getattr(k, "families", ())]
        raise InputError(f"{source} has no head for any job. {training_advice(source, able)}")
    assert issubclass(kind, PretrainedModel)
    return Trained(kind.from_checkpoint(checkpoint, layers), threshold=0.5)


def own_class_name(source: str | Path) -> str | None:
    """If this is a model of the user's own, the name of its class."""
    manifest = {} if is_checkpoint(source) else found_manifest(Path(source))
    return str(manifest["model"]) if manifest.get("own") else None
