"""A saved model: a folder of JSON and safetensors files, whole by itself."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from scratchqa.errors import InputError
from scratchqa.layer import Layer
from scratchqa.layers.table import LayerTable
from scratchqa.models import MODELS
from scratchqa.models.model import Grounding
from scratchqa.models.side_vectors import VectorKind
from scratchqa.text.vectors import restore_vectors
from scratchqa.text.vocabulary import Vocabulary
from scratchqa.training.trained import Epoch, Trained

FORMAT = 1
MANIFEST = "model.json"


def manifest_of(trained: Trained) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "model": trained.model.name,
        "task": trained.model.grounding.task,
        "settings": asdict(trained.model.settings),
        "threshold": trained.threshold,
        "history": [epoch._asdict() for epoch in trained.history],
    }


def words_of(grounding: Grounding) -> dict[str, Any]:
    side = {name: asdict(kind) for name, kind in grounding.vector_kinds.items()}
    return {"vectors": grounding.vectors.describe(), **asdict(grounding.vocabulary), "side": side}


def load(folder: str | Path, *, device: str = "cpu", layers: Iterable[type[Layer]] = ()) -> Trained:
    """The model saved in a folder, on "cpu" or "cuda", with any of your own layers swapped in."""
    folder, table = Path(folder), LayerTable(layers)
    if not (folder / MANIFEST).is_file():
        raise InputError(
            f"{folder} holds no saved model: it has no {MANIFEST}. Name the folder that was "
            "given to 'scratchqa train --out'."
        )
    with reading(folder):
        trained = _read(folder, table)
    trained.model.to(device)
    return trained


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
    if manifest["format"] > FORMAT or manifest["model"] not in MODELS:
        raise InputError("It was saved by a newer scratchqa. Upgrade scratchqa to load it.")
    return manifest


def _read(folder: Path, layers: LayerTable) -> Trained:
    from safetensors.numpy import load_file

    manifest = read_manifest(folder)
    files = {role: folder / name for role, name in manifest["files"].items()}
    words = json.loads(files["words"].read_bytes())
    vectors = restore_vectors(words["vectors"], load_file(files["table"])["table"])
    vocabulary = Vocabulary(words["counts"], words["texts"])
    side = {name: VectorKind(**kind) for name, kind in words.get("side", {}).items()}
    grounding = Grounding(manifest["task"], vectors, vocabulary, side)
    kind = MODELS[manifest["model"]]
    model = kind.build(kind.settings_from(manifest["settings"]), grounding, 0, layers)
    stored = load_file(files["weights"])
    for name, parameter in model.weights().items():
        if stored[name].shape != parameter.value.shape:
            raise ValueError(f"{name} has shape {stored[name].shape}, not {parameter.value.shape}")
        parameter.value = stored[name]
    history = [Epoch(**epoch) for epoch in manifest["history"]]
    return Trained(model.eval(), float(manifest["threshold"]), history)
