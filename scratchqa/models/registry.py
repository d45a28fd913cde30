"""Which model a user means: one of ours by its name, or theirs by its class or its file."""

from pathlib import Path

from scratchqa.layer import Layer
from scratchqa.layers.user_files import load_layers
from scratchqa.models import MODELS, Model
from scratchqa.models.custom.model import CustomModel, is_model
from scratchqa.utils.errors import InputError, unknown_name


def model_kind(model: str | Path | type[Layer]) -> type[Model]:
    """From "xnet", a class, "mine.py", or "mine.py:Mine"."""
    if isinstance(model, Layer):
        name = type(model).__name__
        raise InputError(
            f"Give the class, {name}, and not {name}(...). It is built as {name}(width, rng) once "
            "the width of the word vectors is known, and again when it is loaded."
        )
    if isinstance(model, type) and issubclass(model, Layer):
        return model if issubclass(model, Model) else CustomModel.of(model)
    if not isinstance(model, str | Path):
        raise InputError(f"A model is a name, a .py file or a subclass of Layer, not {model!r}.")
    if model in MODELS:
        return MODELS[str(model)]
    stem, suffix, name = str(model).rpartition(".py")
    if not suffix or name[:1] not in ("", ":"):
        raise unknown_name("model", str(model), [*MODELS, "YOUR_FILE.py"])
    return CustomModel.of(_class_in(stem + suffix, name.removeprefix(":")))


def _class_in(file: str, name: str) -> type[Layer]:
    classes = {cls.__name__: cls for cls in load_layers(file)}
    if name and name not in classes:
        raise unknown_name(f"layer in {file}", name, classes)
    names = [name] if name else [n for n, cls in classes.items() if is_model(cls)] or [*classes]
    if len(names) > 1:
        raise InputError(f"{file} has {', '.join(names)}. Say which, as in {file}:{names[-1]}.")
    return classes[names[0]]
