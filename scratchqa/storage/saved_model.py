"""A saved model: a folder of JSON and safetensors files, whole by itself."""

import json
import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, get_args

import numpy as np

from scratchqa.layer import Layer
from scratchqa.models import MODELS, Model
from scratchqa.models.features.side_vectors import VectorKind
from scratchqa.models.own.model import OwnModel
from scratchqa.models.spec import DataSpec, Task
from scratchqa.models.swapping import as_classes
from scratchqa.models.trained import Epoch, Trained
from scratchqa.parameter import mismatch
from scratchqa.storage.migration import earlier_defaults, upgraded_weights, upgraded_words
from scratchqa.text.vectors import restore_vectors
from scratchqa.text.vocabulary import Vocabulary
from scratchqa.utils.errors import InputError
from scratchqa.utils.files import checksum

FORMAT = 2
MANIFEST = "model.json"


def manifest_of(trained: Trained) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "model": trained.model.name,
        "own": isinstance(trained.model, OwnModel),  # then "model" is the name of a user's class
        "task": trained.model.spec.task,
        "settings": asdict(trained.model.settings),
        "threshold": trained.threshold,
        "history": [epoch._asdict() for epoch in trained.history],
    }


def words_of(spec: DataSpec) -> dict[str, Any]:
    side = {name: asdict(kind) for name, kind in spec.vector_kinds.items()}
    words = {"vectors": spec.vectors.describe(), **asdict(spec.vocabulary), "side": side}
    return words | ({"tokenizer": spec.tokenizer} if spec.tokenizer else {})


def load(folder: str | Path, *, device: str = "cpu", layers: Iterable[type[Layer]] = ()) -> Trained:
    """The model saved in a folder, on "cpu" or "cuda", with any of your own layers swapped in.

    A folder holds no code, so a model of your own needs its class among the `layers`.
    """
    folder, layers = Path(folder), as_classes(layers)
    if not (folder / MANIFEST).is_file():
        raise InputError(
            f"{folder} holds no saved model: it has no {MANIFEST}. Name the folder that was "
            "given to 'scratchqa train --out'."
        )
    with reading(folder):
        manifest = read_manifest(folder)
        verify(folder, manifest, ["words", "table", "weights"])
        kind, layers = _kind(manifest, layers)
        settings = kind.settings_from(earlier_defaults(manifest) | manifest["settings"])
        spec = _spec(folder, manifest)
        seed = manifest.get("recipe", {}).get("seed", 0)
    model = kind.build(settings, spec, seed, layers)  # an error in a user's code is not damage
    with reading(folder):
        _take_weights(model, folder, manifest)
        history = [Epoch(**epoch) for epoch in manifest["history"]]
        trained = Trained(model.eval(), float(manifest["threshold"]), history)
    model.to(device)
    return trained


def own_class_name(folder: Path) -> str | None:
    """If the folder holds a model of the user's own, the name of its class."""
    if not (folder / MANIFEST).is_file():
        return None
    with reading(folder):
        manifest = read_manifest(folder)
        return str(manifest["model"]) if manifest.get("own") else None


@contextmanager
def reading(folder: Path) -> Iterator[None]:
    """Turn whatever goes wrong inside into one message about the folder."""
    from safetensors import SafetensorError

    try:
        yield
    except InputError as error:
        raise InputError(f"{folder}: {error}") from error
    except (OSError, ValueError, LookupError, TypeError, AttributeError, SafetensorError) as error:
        raise InputError(
            f"The model in {folder} is damaged ({type(error).__name__}: {error}). "
            "Copy the whole folder again, or train again."
        ) from error


def read_manifest(folder: Path) -> Any:
    manifest = json.loads((folder / MANIFEST).read_bytes())
    if manifest["format"] > FORMAT or not (manifest.get("own") or manifest["model"] in MODELS):
        raise InputError("It was saved by a newer scratchqa. Upgrade scratchqa to load it.")
    return manifest


def verify(folder: Path, manifest: Any, roles: Iterable[str]) -> None:
    """Check the manifest's values, and these files' checksums, which the first releases lacked."""
    history = manifest["history"]
    numbers = [manifest["threshold"], *(epoch["dev"] for epoch in history)]
    if not (history and all(type(x) in (int, float) and math.isfinite(x) for x in numbers)):
        raise ValueError(f"the threshold or the history in {MANIFEST} is not made of numbers")
    if manifest["task"] not in get_args(Task) or manifest["format"] not in range(1, FORMAT + 1):
        raise ValueError(f"the task or the format in {MANIFEST} is unknown")
    for role in roles if "checksums" in manifest else ():
        if checksum(folder / (name := manifest["files"][role])) != manifest["checksums"][role]:
            raise ValueError(f"{name} has changed since it was saved")


def _kind(manifest: Any, layers: list[type[Layer]]) -> tuple[type[Model], list[type[Layer]]]:
    """The kind of model, and those of the user's layers that replace the library's."""
    name = manifest["model"]
    if not manifest.get("own"):
        return MODELS[name], layers
    for cls in layers:
        if cls.__name__ == name:
            return OwnModel.of(cls), [other for other in layers if other is not cls]
    raise InputError(
        f"It holds a model of your own, and none of its code. Give the class {name}: add --layers "
        f"with the file that defines it, or from Python, layers=[{name}]."
    )


def _spec(folder: Path, manifest: Any) -> DataSpec:
    from safetensors.numpy import load_file

    files = manifest["files"]
    words = upgraded_words(manifest, json.loads((folder / files["words"]).read_bytes()))
    vectors = restore_vectors(words["vectors"], load_file(folder / files["table"])["table"])
    side = {name: VectorKind(**kind) for name, kind in words["side"].items()}
    vocabulary = Vocabulary(words["counts"], words["texts"])
    return DataSpec(manifest["task"], vectors, vocabulary, side, words.get("tokenizer", ""))


def _take_weights(model: Model, folder: Path, manifest: Any) -> None:
    from safetensors.numpy import load_file

    stored = upgraded_weights(manifest, load_file(folder / manifest["files"]["weights"]))
    if difference := mismatch(model.weights(), stored):
        if manifest.get("own"):
            raise InputError(f"{model.name} has changed since it was trained: {difference}.")
        raise ValueError(difference)
    for name, parameter in model.weights().items():
        if not np.isfinite(stored[name]).all():
            raise ValueError(f"{name} holds NaN or infinity")
        parameter.value = stored[name]
