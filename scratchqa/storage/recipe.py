"""What decides the outcome of a training run. A run can be resumed only with the same."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any, TypeAlias

from scratchqa.data import Example
from scratchqa.data.readers.jsonl import as_json
from scratchqa.models import Model
from scratchqa.utils.errors import InputError
from scratchqa.utils.nests import on_host

Recipe: TypeAlias = dict[str, Any]


def recipe_of(
    model: Model, seed: int, layers: Sequence[type], data: Mapping[str, Any], warm: bool
) -> Recipe:
    """The choices themselves, and checksums of the data, the vectors and any saved weights."""
    checksums = {"word vectors": hashlib.sha256(model.spec.vectors.table.ravel().data)}
    if model.spec.tokenizer:
        checksums["tokenizer"] = hashlib.sha256(model.spec.tokenizer.encode())
    for role, corpus in data.items():
        checksums[role] = hashlib.sha256()
        for example in corpus.examples if corpus else ():
            text = as_json(example) if isinstance(example, Example) else repr(example)
            checksums[role].update(text.encode())
    choices: Recipe = {
        "model": model.name,
        "seed": int(seed),
        "layers": sorted(c.__name__ for c in layers),
    }
    choices |= {"own loss": model.own_loss, "classes": model.spec.task.classes}
    if warm:
        checksums["starting weights"] = hashlib.sha256()
        for parameter in model.weights().values():
            checksums["starting weights"].update(on_host(parameter.value).data)
    sums = {role: checksum.hexdigest()[:12] for role, checksum in checksums.items()}
    recipe = choices | asdict(model.settings) | {"starting weights": None} | sums
    return dict(json.loads(json.dumps(recipe)))  # as it will be read back, with lists for tuples


def refuse_changes(before: Recipe, now: Recipe) -> None:
    for key, value in now.items():
        if before.get(key) != value:
            raise InputError(
                f"It cannot be resumed with other {key} ({value}, where it had {before.get(key)}). "
                "Repeat the first command, or start again with --overwrite in place of --resume."
            )
