"""The folder that one training run writes to, so that no fault at any moment loses a model.

A folder cannot be replaced in one step, but a file can. So new files get fresh names, and count
only once the manifest, `model.json`, has been replaced by one that names them.

The folder may hold a user's files too, under any name. So a file is deleted only if the journal
lists it, and the journal lists only what a save has written or an earlier manifest has named.
"""

import json
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from scratchqa.backend import Array
from scratchqa.models.trained import Epoch, Trained
from scratchqa.parameter import mismatch
from scratchqa.storage import migration
from scratchqa.storage.recipe import Recipe, refuse_changes
from scratchqa.storage.saved_model import (
    MANIFEST,
    manifest_of,
    read_manifest,
    reading,
    verify,
    words_of,
)
from scratchqa.training.state import Checkpoint
from scratchqa.utils.errors import InputError
from scratchqa.utils.files import checksum, draft_of, replacing, write_arrays

_JOURNAL, _LOCK = ".scratchqa-journal", ".scratchqa-lock"


class ModelFolder:
    """Holds the best model so far and, until training ends, the state to go on from."""

    def __init__(self, path: str | Path, *, overwrite: bool = False, resume: bool = False) -> None:
        self.path = Path(path)
        self.may_be_full = overwrite or resume
        self.resume = resume
        self.recipe: Recipe = {}
        self.files: dict[str, str] = {}
        self.checksums: dict[str, str] = {}  # of those files, by role
        self._refuse_if_full()  # now, and not after the downloads

    @contextmanager
    def claimed(self, recipe: Recipe) -> Iterator[None]:
        """Keep other runs out. The system frees the lock however this process ends."""
        from filelock import FileLock, Timeout

        try:
            self.path.mkdir(parents=True, exist_ok=True)
            lock = FileLock(self.path / _LOCK).acquire(timeout=0)
        except Timeout:
            raise InputError(
                f"Another run is training into {self.path}. Wait, or choose another folder."
            ) from None
        except OSError as error:
            raise InputError(
                f"Cannot write in {self.path}: {error.strerror}. Choose another folder."
            ) from error
        with lock:
            self._refuse_if_full()
            self.recipe = recipe
            yield

    def earlier_defaults(self, model: str) -> dict[str, Any]:
        """What a run that is to be resumed had by default, where this release has otherwise."""
        if not (self.resume and (self.path / MANIFEST).exists()):
            return {}
        with reading(self.path):
            manifest = read_manifest(self.path)
            return migration.earlier_defaults(manifest) if manifest["model"] == model else {}

    def restore(self, trained: Trained) -> Checkpoint | None:
        """When resuming a saved run: give `trained` its history, and return the last checkpoint.

        That of a finished run has only the best weights.
        """
        from safetensors.numpy import load_file

        if not (self.resume and (self.path / MANIFEST).exists()):
            return None
        with reading(self.path):
            manifest = read_manifest(self.path)
            refuse_changes(migration.upgraded_recipe(manifest), self.recipe)
            verify(self.path, manifest, manifest["files"])
            files, self.checksums = manifest["files"], manifest.get("checksums", {})
            self.files = dict(files) if self.checksums else {}  # or all are written anew
            trained.threshold = manifest["threshold"]
            trained.history += [Epoch(**epoch) for epoch in manifest["history"]]
            arrays = load_file(self.path / files["state"]) if "state" in files else {}
            arrays = migration.upgraded_state(manifest, arrays, trained.model)
            best = migration.upgraded_weights(manifest, load_file(self.path / files["weights"]))
            if difference := mismatch(trained.model.weights(), best):
                raise InputError(f"It cannot be resumed with another model: {difference}.")
            return Checkpoint(best, arrays, manifest.get("state", {}))

    def save(self, trained: Trained, checkpoint: Checkpoint | None = None) -> None:
        """Replace the model. What training does not change is written only once."""
        model, manifest = trained.model, manifest_of(trained) | {"recipe": self.recipe}
        self._record(*self._saved_files())
        if not self.files:
            self._write_json("words", words_of(model.spec))
            self._write_arrays("table", {"table": model.spec.vectors.table})
        self.files.pop("state", None)
        if checkpoint:
            self._write_arrays("weights", checkpoint.best)
            self._write_arrays("state", checkpoint.arrays)
            manifest["state"] = checkpoint.facts
        else:
            self._write_arrays("weights", {name: p.value for name, p in model.weights().items()})
        sums = {role: self.checksums[role] for role in self.files}
        self._write_json(
            "manifest", manifest | {"files": dict(self.files), "checksums": sums}, indent=2
        )
        (self.path / self.files.pop("manifest")).replace(self.path / MANIFEST)
        self._delete_outdated()

    def _record(self, *names: str) -> None:
        with _resumable(), (self.path / _JOURNAL).open("a") as journal:
            print("", *names, sep="\n", file=journal)  # a full disk may have cut the last line

    def _delete_outdated(self) -> None:
        outdated = set((self.path / _JOURNAL).read_text().splitlines()) - set(self.files.values())
        for path in self.path.iterdir():
            if path.name in outdated:
                path.unlink()
        (self.path / _JOURNAL).unlink()

    def _saved_files(self) -> list[str]:
        """The files of the model that is in the folder now, if there is one."""
        if not (self.path / MANIFEST).exists():
            return []
        with suppress(ValueError, KeyError, AttributeError):
            manifest = json.loads((self.path / MANIFEST).read_bytes())
            if {"format", "model", "settings", "history"} <= manifest.keys():
                return list(manifest["files"].values())
        raise InputError(
            f"{self.path / MANIFEST} is not a model that scratchqa saved, or is damaged, so it is "
            "left as it is. Choose another folder, or move that file."
        )

    def _refuse_if_full(self) -> None:
        if self._saved_files() and not self.may_be_full:
            raise InputError(
                f"{self.path} already holds a model. Choose another folder, or add --overwrite; "
                "or if its training was interrupted, --resume."
            )

    def _write_json(self, role: str, content: Any, indent: int | None = None) -> None:
        with self._new_file(role, "json") as draft:
            draft.write_text(json.dumps(content, indent=indent) + "\n", encoding="utf-8")

    def _write_arrays(self, role: str, arrays: dict[str, Array]) -> None:
        with self._new_file(role, "safetensors") as draft:
            write_arrays(draft, arrays)

    @contextmanager
    def _new_file(self, role: str, suffix: str) -> Iterator[Path]:
        path = self.path / f"{role}-{secrets.token_hex(8)}.{suffix}"
        self._record(path.name, draft_of(path).name)
        with _resumable(), replacing(path) as draft:
            yield draft
        self.files[role], self.checksums[role] = path.name, checksum(path)


@contextmanager
def _resumable() -> Iterator[None]:
    try:
        yield
    except (OSError, InputError) as error:
        cause = error if isinstance(error, InputError) else f"Cannot write: {error.strerror}."
        raise InputError(f"{cause} If the disk is full, make room and add --resume.") from error
