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
from typing import Any, NamedTuple

import numpy as np

from scratchqa.backend import Array, to_device
from scratchqa.models import Model
from scratchqa.models.probe import probe_of
from scratchqa.models.trained import Epoch, Trained
from scratchqa.parameter import mismatch
from scratchqa.storage import migration
from scratchqa.storage.recipe import Recipe, refuse_changes
from scratchqa.storage.saved_model import (
    FORMAT,
    MANIFEST,
    is_saved_model,
    manifest_of,
    read_arrays,
    read_manifest,
    reading,
    stored_probe,
    verify,
    words_of,
)
from scratchqa.utils.errors import InputError
from scratchqa.utils.files import checksum, draft_of, replacing, write_arrays

_JOURNAL, _LOCK = ".scratchqa-journal", ".scratchqa-lock"


class RunState(NamedTuple):
    """A training run between two epochs, on the host. A finished one has only `best`."""

    best: dict[str, Array]  # the weights of the best epoch so far
    latest: dict[str, Array]
    average: dict[str, Array]
    optimizer: dict[str, Array]
    generators: list[Any]  # the state of each, for JSON


class ModelFolder:
    """Holds the best model so far and, until training ends, the state to go on from."""

    def __init__(self, path: str | Path, *, overwrite: bool = False, resume: bool = False) -> None:
        self.path = Path(path)
        self.may_be_full = overwrite or resume
        self.resume = resume
        self.recipe: Recipe = {}
        self.files: dict[str, str] = {}
        self.checksums: dict[str, str] = {}  # of those files, by role
        self.frozen: dict[str, Array] = {}  # what the file of that role holds
        self.best_epoch: int | None = None  # whose weights are in the folder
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

    def implied_settings(self, model: str) -> dict[str, Any]:
        """What a run that is to be resumed had by default, where this release has otherwise."""
        if not (self.resume and (self.path / MANIFEST).exists()):
            return {}
        with reading(self.path):
            manifest = read_manifest(self.path)
            return migration.implied_settings(manifest) if manifest["model"] == model else {}

    def restore(self, trained: Trained) -> RunState | None:
        """When resuming a saved run: give `trained` its history, and return the run's state."""
        if not (self.resume and (self.path / MANIFEST).exists()):
            return None
        with reading(self.path):
            manifest = read_manifest(self.path)
            refuse_changes(migration.upgraded_recipe(manifest, self.recipe), self.recipe)
            verify(self.path, manifest, manifest["files"])
            trained.threshold = manifest["threshold"]
            trained.history += [Epoch(**epoch) for epoch in manifest["history"]]
            if manifest["format"] == FORMAT:  # or else all its files are written anew
                self.files, self.checksums = dict(manifest["files"]), manifest["checksums"]
                self.frozen = read_arrays(self.path, manifest, "frozen")
                self.best_epoch = trained.best.number
            trained.probe, state = stored_probe(manifest), self._read_state(manifest, trained.model)
        for name, parameter in trained.model.weights().items():
            parameter.value = to_device(state.best[name].copy(), trained.model.device)
        if trained.probe and not trained.probe.holds_for(trained.model):
            raise InputError(
                f"{self.path} cannot be resumed: its weights now give other scores, so your code "
                "has changed. Undo that, or start again with --overwrite in place of --resume."
            )
        trained.probe = trained.probe or probe_of(trained.model)
        return state

    def _read_state(self, manifest: Any, model: Model) -> RunState:
        weights = read_arrays(self.path, manifest, "weights")
        best = self.frozen | migration.upgraded_weights(manifest, weights)
        if difference := mismatch(model.weights(), best):
            raise InputError(f"It cannot be resumed with another model: {difference}.")
        if "state" not in manifest["files"]:
            return RunState(best, {}, {}, {}, [])
        arrays = migration.upgraded_state(
            manifest, read_arrays(self.path, manifest, "state"), model
        )
        groups: dict[str, dict[str, Array]] = {"latest": {}, "average": {}, "optimizer": {}}
        for key, array in arrays.items():
            group, _, name = key.partition(".")
            groups[group][name] = array
        latest, average, optimizer = groups.values()
        average = average and self.frozen | average
        return RunState(
            best, self.frozen | latest, average, optimizer, manifest["state"]["generators"]
        )

    def save(self, trained: Trained, state: RunState | None = None) -> None:
        """Replace the model. What has not changed since an earlier save is not written again."""
        model, manifest = trained.model, manifest_of(trained) | {"recipe": self.recipe}
        weights = model.weights()
        best = state.best if state else {k: to_device(p.value, "cpu") for k, p in weights.items()}
        self._record(*self._saved_files())
        if not self.files:
            self._write_json("words", words_of(model.spec))
            self._write_arrays("table", {"table": model.spec.vectors.table})
            self.frozen = {name: best[name] for name, p in weights.items() if not p.trainable}
            if self.frozen:
                self._write_arrays("frozen", self.frozen)
        if self.best_epoch != trained.best.number:
            self._write_arrays("weights", self._changed(best))
            self.best_epoch = trained.best.number
        self.files.pop("state", None)
        if state:
            groups = {
                "latest": self._changed(state.latest),
                "average": self._changed(state.average),
                "optimizer": state.optimizer,
            }
            arrays = {f"{g}.{name}": x for g in groups for name, x in groups[g].items()}
            self._write_arrays("state", arrays)
            manifest["state"] = {"generators": state.generators}
        sums = {role: self.checksums[role] for role in self.files}
        self._write_json(
            "manifest", manifest | {"files": dict(self.files), "checksums": sums}, indent=2
        )
        (self.path / self.files.pop("manifest")).replace(self.path / MANIFEST)
        self._delete_outdated()

    def _changed(self, arrays: dict[str, Array]) -> dict[str, Array]:
        """Those that the frozen file lacks. Running statistics are not trainable, but do change."""
        same = {k for k, x in self.frozen.items() if k in arrays and np.array_equal(x, arrays[k])}
        return {name: x for name, x in arrays.items() if name not in same}

    def _record(self, *names: str) -> None:
        with _resumable(), (self.path / _JOURNAL).open("a") as journal:
            print("", *names, sep="\n", file=journal)  # a full disk may have cut the last line

    def _delete_outdated(self) -> None:
        outdated = set((self.path / _JOURNAL).read_text().splitlines()) - set(self.files.values())
        with suppress(PermissionError):  # Windows keeps what is being read, until the next save
            for path in self.path.iterdir():
                if path.name in outdated:
                    path.unlink()
            (self.path / _JOURNAL).unlink()

    def _saved_files(self) -> list[str]:
        """The files of the model that is in the folder now, if there is one."""
        if not (self.path / MANIFEST).exists():
            return []
        with suppress(ValueError, KeyError, AttributeError):
            if is_saved_model(self.path):
                return list(json.loads((self.path / MANIFEST).read_bytes())["files"].values())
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
