"""A saved model: a folder of JSON and safetensors files, whole by itself."""

import json
import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from scratchqa.backend import Array
from scratchqa.layer import Layer
from scratchqa.models import MODELS, Model
from scratchqa.models.custom.model import CustomModel
from scratchqa.models.features.side_vectors import VectorKind
from scratchqa.models.probe import Probe
from scratchqa.models.spec import DataSpec
from scratchqa.models.trained import Epoch, Trained
from scratchqa.parameter import mismatch
from scratchqa.storage.migration import (
    has_untrained_head,
    upgraded_manifest,
    upgraded_weights,
    upgraded_words,
)
from scratchqa.tasks import TASKS
from scratchqa.text.vectors import restore_vectors
from scratchqa.text.vocabulary import Vocabulary
from scratchqa.utils.errors import InputError, warn
from scratchqa.utils.files import checksum

FORMAT = 3
MANIFEST = "model.json"


def manifest_of(trained: Trained) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "model": trained.model.name,
        "own": isinstance(trained.model, CustomModel),  # then "model" is the name of a user's class
        "own loss": trained.model.own_loss,
        "task": trained.model.spec.task.name,
        "classes": trained.classes,
        "probabilities": trained.model.gives_probabilities,
        "settings": asdict(trained.model.settings),
        "threshold": trained.threshold,
        "probe": trained.probe and trained.probe._asdict(),
        "history": [epoch._asdict() for epoch in trained.history],
    }


def words_of(spec: DataSpec) -> dict[str, Any]:
    side = {name: asdict(kind) for name, kind in spec.vector_kinds.items()}
    words = {"vectors": spec.vectors.describe(), **asdict(spec.vocabulary), "side": side}
    return words | ({"tokenizer": spec.tokenizer} if spec.tokenizer else {})


def load_saved(source: str, layers: list[type[Layer]]) -> Trained:
    folder = Path(source)
    manifest = found_manifest(folder)
    while True:
        try:
            trained = _loaded(folder, manifest, layers)
            break
        except InputError:
            # A run that is still training deletes a manifest's files once it has written the next.
            before, manifest = manifest, found_manifest(folder)
            if manifest.get("files") == before.get("files"):
                raise
    _check_probe(trained, folder, manifest, layers)
    if has_untrained_head(manifest, trained.model):
        warn(f"The head of {folder} was never trained, so its scores mean nothing. Train it.")
    return trained


def _loaded(folder: Path, manifest: Any, layers: list[type[Layer]]) -> Trained:
    with reading(folder):
        verify(folder, manifest, manifest["files"].keys() - {"state"})
        kind, layers = _kind(manifest, layers)
        settings = kind.settings_from(manifest["settings"])
        spec = _spec(folder, manifest)
        seed = manifest.get("recipe", {}).get("seed", 0)
    model = kind.build(settings, spec, seed, layers)  # an error in a user's code is not damage
    with reading(folder):
        _take_weights(model, folder, manifest)
        if manifest["own loss"]:
            model.own_loss, model.gives_probabilities = (
                manifest["own loss"],
                manifest["probabilities"],
            )
        history = [Epoch(**epoch) for epoch in manifest["history"]]
        return Trained(model.eval(), float(manifest["threshold"]), history, stored_probe(manifest))


def stored_probe(manifest: Any) -> Probe | None:
    return Probe(**manifest["probe"]) if manifest["probe"] else None


def _check_probe(trained: Trained, folder: Path, manifest: Any, layers: list[type[Layer]]) -> None:
    """Refuse a model that no longer gives the scores that it gave when it was saved."""
    if trained.probe and trained.probe.holds_for(trained.model):
        return
    own = {manifest["model"]} if manifest.get("own") else set()
    used = own | set(manifest.get("recipe", {}).get("layers", ()))
    given = {cls.__name__ for cls in layers}
    missing, added = (", ".join(sorted(names)) for names in (used - given, given - used))
    if not trained.probe:
        if missing:
            warn(f"{folder} was trained with your {missing}, and now runs the library's instead.")
    elif missing:
        raise InputError(
            f"{folder} was trained with your {missing}, and gives other scores with the library's. "
            "Add --layers with the file that has yours, or from Python, layers=[...]."
        )
    elif added:  # which is how to see what a layer does to a trained model
        warn(f"With your {added}, {folder} gives other scores than it was trained to give.")
    else:
        changed = f"The code of your {', '.join(sorted(used))}" if used else f"Its {MANIFEST}"
        raise InputError(
            f"{folder} gives other scores than when it was saved. {changed} has probably changed "
            "since. Undo that change, or train again."
        )


def is_saved_model(folder: Path) -> bool:
    """Another program's model.json does not count."""
    with suppress(OSError, ValueError, AttributeError):
        keys = json.loads((folder / MANIFEST).read_bytes()).keys()
        return bool(keys >= {"format", "model", "settings", "history"})
    return False


def saved_model_name(folder: Path) -> str:
    """That of one of our models, or of the user's class."""
    return str(found_manifest(folder)["model"])


def found_manifest(folder: Path) -> Any:
    if not (folder / MANIFEST).is_file():
        raise InputError(
            f"{folder} holds no saved model: it has no {MANIFEST}. Name the folder that was "
            "given to 'scratchqa train --out', or a checkpoint: its folder, or hf:NAME."
        )
    with reading(folder):
        return read_manifest(folder)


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
    return upgraded_manifest(manifest)


def verify(folder: Path, manifest: Any, roles: Iterable[str]) -> None:
    """Check the manifest's values, and these files' checksums, which the first releases lacked."""
    history = manifest["history"]
    numbers = [manifest["threshold"], *(epoch["dev"] for epoch in history)]
    if not (history and all(type(x) in (int, float) and math.isfinite(x) for x in numbers)):
        raise ValueError(f"the threshold or the history in {MANIFEST} is not made of numbers")
    if manifest["task"] not in TASKS or manifest["format"] not in range(1, FORMAT + 1):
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
            return CustomModel.of(cls), [other for other in layers if other is not cls]
    raise InputError(
        f"It holds a model of your own, and none of its code. Give the class {name}: add --layers "
        f"with the file that defines it, or from Python, layers=[{name}]."
    )


def _spec(folder: Path, manifest: Any) -> DataSpec:
    words = upgraded_words(manifest, json.loads((folder / manifest["files"]["words"]).read_bytes()))
    vectors = restore_vectors(words["vectors"], read_arrays(folder, manifest, "table")["table"])
    side = {name: VectorKind(**kind) for name, kind in words["side"].items()}
    vocabulary = Vocabulary(words["counts"], words["texts"])
    task = TASKS[manifest["task"]](tuple(manifest["classes"]))
    return DataSpec(task, vectors, vocabulary, side, words.get("tokenizer", ""))


def read_arrays(folder: Path, manifest: Any, role: str) -> dict[str, Array]:
    """Those of one of the folder's files, if it has that file."""
    from safetensors.numpy import load_file

    return load_file(folder / manifest["files"][role]) if role in manifest["files"] else {}


def _take_weights(model: Model, folder: Path, manifest: Any) -> None:
    changed = upgraded_weights(manifest, read_arrays(folder, manifest, "weights"))
    stored = read_arrays(folder, manifest, "frozen") | changed
    if manifest["own loss"]:  # whose parameters served only in training
        own = model.weights()
        stored = {k: x for k, x in stored.items() if k in own or not k.startswith("loss.")}
    if difference := mismatch(model.weights(), stored):
        if manifest.get("own"):
            raise InputError(f"{model.name} has changed since it was trained: {difference}.")
        raise ValueError(difference)
    for name, parameter in model.weights().items():
        if not np.isfinite(stored[name]).all():
            raise ValueError(f"{name} holds NaN or infinity")
        parameter.value = stored[name]
