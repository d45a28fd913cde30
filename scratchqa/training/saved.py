"""A saved model: a folder of JSON and safetensors files, whole by itself.

A folder cannot be replaced in one step, but a file can. So new files get fresh names, and count
only once the manifest, `model.json`, has been replaced by one that names them.
"""

import json
import os
import re
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from scratchqa.backend import to_device
from scratchqa.errors import InputError
from scratchqa.layer import Layer, Parameter
from scratchqa.layers.table import LayerTable
from scratchqa.models import MODELS, Model
from scratchqa.models.model import Grounding
from scratchqa.models.side_vectors import VectorKind
from scratchqa.text.vectors import restore_vectors
from scratchqa.text.vocabulary import Vocabulary
from scratchqa.training.trained import Epoch, Trained

FORMAT = 1
MANIFEST = "model.json"
_OUR_FILES = re.compile(r"(manifest|words|table|weights)-[0-9a-f]{8}\.(json|safetensors)")


class ModelFolder:
    """Where one training run keeps its best model."""

    def __init__(self, path: str | Path, *, overwrite: bool = False) -> None:
        self.path = Path(path)
        self.files: dict[str, str] = {}
        if (self.path / MANIFEST).exists() and not overwrite:
            raise InputError(
                f"{path} already holds a model. Choose another folder, or add --overwrite."
            )

    def save(self, trained: Trained) -> None:
        """Replace the model in the folder. What training does not change is written only once."""
        from safetensors.numpy import save_file

        model, grounding = trained.model, trained.model.grounding
        self.path.mkdir(parents=True, exist_ok=True)
        if not self.files:
            words = {"vectors": grounding.vectors.describe(), **asdict(grounding.vocabulary)}
            words["side"] = {name: asdict(kind) for name, kind in grounding.vector_kinds.items()}
            with self._new_file("words", "json") as path:
                path.write_text(json.dumps(words), encoding="utf-8")
            with self._new_file("table", "safetensors") as path:
                save_file({"table": grounding.vectors.table}, path)
        with self._new_file("weights", "safetensors") as path:
            weights = _weights(model).items()
            save_file(
                {k: np.ascontiguousarray(to_device(p.value, "cpu")) for k, p in weights}, path
            )
        manifest = {
            "format": FORMAT,
            "model": model.name,
            "task": grounding.task,
            "settings": asdict(model.settings),
            "threshold": trained.threshold,
            "history": [epoch._asdict() for epoch in trained.history],
            "files": dict(self.files),
        }
        with self._new_file("manifest", "json") as path:
            path.write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")
        (self.path / self.files.pop("manifest")).replace(self.path / MANIFEST)
        for path in self.path.iterdir():
            if _OUR_FILES.fullmatch(path.name) and path.name not in self.files.values():
                path.unlink()

    @contextmanager
    def _new_file(self, role: str, suffix: str) -> Iterator[Path]:
        from safetensors import SafetensorError

        path = self.path / f"{role}-{secrets.token_hex(4)}.{suffix}"
        try:
            path.touch()
            mode = path.stat().st_mode
            yield path
            path.chmod(mode)  # safetensors makes its files private, but models get shared
            with path.open("rb+") as file:
                os.fsync(file.fileno())
        except (OSError, SafetensorError) as error:
            path.unlink(missing_ok=True)
            raise InputError(f"Cannot write {path}: {error}. Is the disk full?") from error
        self.files[role] = path.name


def load(folder: str | Path, *, device: str = "cpu", layers: Iterable[type[Layer]] = ()) -> Trained:
    """The model saved in a folder, on "cpu" or "cuda", with any of your own layers swapped in."""
    from safetensors import SafetensorError

    folder, table = Path(folder), LayerTable(layers)
    if not (folder / MANIFEST).is_file():
        raise InputError(
            f"{folder} holds no saved model: it has no {MANIFEST}. Name the folder that was "
            "given to 'scratchqa train --out'."
        )
    try:
        trained = _read(folder, table)
    except InputError as error:
        raise InputError(f"{folder}: {error}") from error
    except (OSError, ValueError, LookupError, TypeError, SafetensorError) as error:
        raise InputError(
            f"The model in {folder} is damaged ({type(error).__name__}: {error}). "
            "Copy the whole folder again, or train again."
        ) from error
    trained.model.to(device)
    return trained


def _read(folder: Path, layers: LayerTable) -> Trained:
    from safetensors.numpy import load_file

    manifest = _json(folder / MANIFEST)
    if manifest["format"] > FORMAT or manifest["model"] not in MODELS:
        raise InputError("It was saved by a newer scratchqa. Upgrade scratchqa to load it.")
    files = {role: folder / name for role, name in manifest["files"].items()}
    words = _json(files["words"])
    vectors = restore_vectors(words["vectors"], load_file(files["table"])["table"])
    vocabulary = Vocabulary(words["counts"], words["texts"])
    side = {name: VectorKind(**kind) for name, kind in words.get("side", {}).items()}
    grounding = Grounding(manifest["task"], vectors, vocabulary, side)
    kind = MODELS[manifest["model"]]
    model = kind.build(kind.settings_from(manifest["settings"]), grounding, 0, layers)
    stored = load_file(files["weights"])
    for name, parameter in _weights(model).items():
        if stored[name].shape != parameter.value.shape:
            raise ValueError(f"{name} has shape {stored[name].shape}, not {parameter.value.shape}")
        parameter.value = stored[name]
    history = [Epoch(**epoch) for epoch in manifest["history"]]
    return Trained(model.eval(), float(manifest["threshold"]), history)


def _json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def _weights(model: Model) -> dict[str, Parameter]:
    """All parameters but the frozen table of word vectors, which has a file of its own."""
    return {name: p for name, p in model.parameters().items() if not p.is_frozen_table}
