"""Reading a pretrained BERT, from the Hugging Face hub or from a folder."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from scratchqa.backend import Array
from scratchqa.data.classes import class_key
from scratchqa.parameter import Parameter
from scratchqa.pretrained.bert import ARCHITECTURE, SIZES, other_layout, their_name
from scratchqa.text.word_pieces import bert, tokenizer_from
from scratchqa.utils.errors import InputError
from scratchqa.utils.hub import hub_file, read_tensors

_OFFLINE = "or name a folder that holds the model with --set pretrained=FOLDER"
_MAY_LACK = "pooler", "head"  # a model that was trained to fill in words has no use for these


@dataclass
class Checkpoint:
    """The files that `source` names: "hf:NAME", "hf:NAME@REVISION", or a folder."""

    source: str

    def sizes(self) -> dict[str, Any]:
        """The settings that the checkpoint decides."""
        config = {"layer_norm_eps": 1e-12, **self._config}
        for key, ours in ARCHITECTURE.items():
            if (theirs := config.get(key, ours)) != ours:
                raise InputError(
                    f"{self.source} has another architecture than BERT's: its {key} is {theirs!r}, "
                    f"and not {ours!r}. Name a BERT, such as hf:google-bert/bert-base-uncased."
                )
        if lacking := [key for key in SIZES.values() if key not in config]:
            raise InputError(f"The config.json of {self.source} does not give {lacking[0]}.")
        return {ours: config[theirs] for ours, theirs in SIZES.items()}

    def tokenizer(self) -> str:
        """The text of its tokenizer.json. An older checkpoint has only a list of word pieces."""
        whole = self._file("tokenizer.json")
        path = whole or self._needed("vocab.txt", "It has no tokenizer.json either.")
        options = {} if whole else self._json(self._file("tokenizer_config.json"))
        try:
            text = path.read_text("utf-8-sig")
            if not whole:
                tokens = text.removesuffix("\n").split("\n")
                text = json.dumps(bert({token: n for n, token in enumerate(tokens)}, options))
            tokenizer_from(json.loads(text))
        except Exception as error:  # the library raises nothing narrower
            raise InputError(f"Cannot read a tokenizer from {path}: {error!r}.") from error
        return text

    def load_into(self, weights: Mapping[str, Parameter], classes: Sequence[str]) -> list[str]:
        """Give a network's parameters these weights. Returns the parts for which there are none."""
        tensors, fresh = self._tensors(classes), {}
        for path, parameter in weights.items():
            name, shape = their_name(path), parameter.value.shape
            if name not in tensors:
                if (part := path.split(".")[0]) not in _MAY_LACK:
                    raise InputError(f"The weights of {self.source} lack the tensor {name}.")
                fresh[part] = True
                continue
            value = other_layout(path, tensors.pop(name))
            if path.endswith(".table"):
                value = value[: shape[0]]  # a table may have rows that no token uses
            if value.shape != shape:
                raise InputError(
                    f"The tensor {name} of {self.source} has a shape that does not fit its "
                    f"config.json and its tokenizer: {other_layout(path, value).shape}."
                )
            parameter.value = np.ascontiguousarray(value)
        return list(fresh)

    def _tensors(self, classes: Sequence[str]) -> dict[str, Array]:
        """By the names of today's `transformers`, with a head only if it suits these classes."""
        pickle = (
            "Weights in pytorch_model.bin are a pickle, which can run code, and are not read. If "
            "you trust them, load them with transformers, and save them with save_pretrained."
        )
        tensors = {
            name.removeprefix("bert.").replace(".gamma", ".weight").replace(".beta", ".bias"): value
            for name, value in read_tensors(self._needed("model.safetensors", pickle)).items()
        }
        head = {name: tensors.pop(name) for name in [*tensors] if name.startswith("classifier.")}
        if self._config.get("architectures") == ["BertForSequenceClassification"]:
            for name, value in head.items():
                if (rows := self._head_rows(value, classes)) is not None:
                    tensors[name] = rows
        return tensors

    def _head_rows(self, value: Array, classes: Sequence[str]) -> Array | None:
        """From a row for each of the checkpoint's labels to one for each of our outputs."""
        if len(classes) > 2:
            labels = self._config.get("id2label", {})
            rows = {class_key(name): int(row) for row, name in labels.items()}
            wanted = list(map(class_key, classes))
            return value[[rows[key] for key in wanted]] if rows.keys() == set(wanted) else None
        if len(value) == 2:  # the log-odds of the second class is the difference
            return value[1:] - value[:1]
        return value if len(value) == 1 else None

    @cached_property
    def _config(self) -> dict[str, Any]:
        return self._json(self._needed("config.json", "Name a model that transformers can load."))

    def _json(self, path: Path | None) -> dict[str, Any]:
        try:
            return dict(json.loads(path.read_bytes())) if path else {}
        except (ValueError, TypeError) as error:
            raise InputError(f"{path} is damaged: {error}.") from error

    def _needed(self, name: str, advice: str) -> Path:
        if (path := self._file(name)) is None:
            raise InputError(f"{self.source} has no {name}. {advice}")
        return path

    def _file(self, name: str) -> Path | None:
        if self.source.startswith("hf:"):
            return hub_file(self.source.removeprefix("hf:"), name, _OFFLINE)
        if not (folder := Path(self.source).expanduser()).is_dir():
            raise InputError(
                f"The setting pretrained names no folder: {self.source!r}. For a model on the "
                f"Hugging Face hub, write hf:{self.source}; for no checkpoint, write none."
            )
        return folder / name if (folder / name).is_file() else None
