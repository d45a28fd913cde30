"""Reading a pretrained BERT, from the Hugging Face hub or from a folder."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from scratchqa.backend import Array
from scratchqa.parameter import Parameter
from scratchqa.pretrained import bert
from scratchqa.pretrained.head import UnsuitedHead, head_matrix
from scratchqa.pretrained.tokenizer import read_tokenizer
from scratchqa.utils.errors import InputError
from scratchqa.utils.hub import HubFiles
from scratchqa.utils.model_files import WEIGHTS, ModelFiles

_OFFLINE = "or name a folder that holds the model with --set pretrained=FOLDER"
_ADVICE = "Name a plain BERT, such as hf:google-bert/bert-base-uncased."


class Checkpoint:
    """The model that `source` names: "hf:NAME", "hf:NAME@REVISION", or a folder."""

    def __init__(self, source: str) -> None:
        self.source, self._files = source, _files_of(source)
        self._config = self._files.json("config.json")
        if self._files.find("adapter_config.json"):
            raise InputError(
                f"{source} has an adapter, such as LoRA, which is not read. Merge it into the "
                "weights with peft's merge_and_unload, and save those in a new folder."
            )
        self._files.need("config.json", "Name a model that transformers can load.")
        self._check_architecture()

    def sizes(self) -> dict[str, Any]:
        """The settings that the checkpoint decides."""
        return {k: self._config.get(bert.SIZES[k], size) for k, size in bert.DEFAULT_SIZES.items()}

    def longest_input(self) -> float:
        """The number of tokens to which its tokenizer cuts a pair."""
        options = self._files.json("tokenizer_config.json")
        return options.get("model_max_length", options.get("max_len")) or np.inf

    def tokenizer(self) -> str:
        """The description of its `PairTokenizer`."""
        return read_tokenizer(self._files, self._config)

    def load_into(self, weights: Mapping[str, Parameter], classes: Sequence[str]) -> str:
        """Give a network's parameters these weights. If its head gets none, returns the reason."""
        tensors, lack = self._tensors(), ""
        try:
            tensors |= self._head(tensors, classes)
        except UnsuitedHead as unsuited:
            lack = f"{self.source} has {unsuited}"
        for path, parameter in weights.items():
            name = bert.their_name(path)
            if lack and path.startswith("head."):
                continue
            if name in tensors:
                parameter.value = self._fitted(path, tensors.pop(name), parameter.value.shape)
            elif not path.startswith("pooler.") or not lack:
                raise InputError(f"The weights of {self.source} lack the tensor {name}.")
        return lack

    def _check_architecture(self) -> None:
        for key, ours in bert.ARCHITECTURE.items():
            theirs = self._config.get(key, ours)
            if theirs not in (ours, "gelu_python"):  # which is the same function as gelu
                raise InputError(
                    f"{self.source} has another architecture than BERT's: its {key} is {theirs!r}, "
                    f"and not {ours!r}. {_ADVICE}"
                )
        for key, meaning in bert.UNSUPPORTED.items():
            if self._config.get(key):
                raise InputError(
                    f"The config.json of {self.source} sets {key}, for {meaning}, which is not "
                    f"implemented. {_ADVICE}"
                )

    def _tensors(self) -> dict[str, Array]:
        """By the names of today's `transformers`."""
        file = self._config.get("transformers_weights", WEIGHTS).removesuffix(".index.json")
        return {
            name.removeprefix("bert.").replace(".gamma", ".weight").replace(".beta", ".bias"): value
            for name, value in self._files.tensors(file).items()
        }

    def _head(self, tensors: Mapping[str, Array], classes: Sequence[str]) -> dict[str, Array]:
        """The head's tensors, with a row for each of our outputs."""
        head = "classifier.weight", "classifier.bias"
        if not tensors.keys() >= {*head, "pooler.dense.weight"}:
            raise UnsuitedHead("no head that scores a pair")
        matrix = head_matrix(self._config, len(tensors["classifier.bias"]), classes)
        return {name: matrix @ tensors[name] for name in head}

    def _fitted(self, path: str, tensor: Array, shape: tuple[int, ...]) -> Array:
        """Their tensor, as the value of our parameter of this path and shape."""
        value = bert.other_layout(path, tensor)
        if path.startswith("add_segments.") and len(value) == 1:  # both texts share the one row
            value = np.repeat(value, 2, axis=0)
        if path.startswith("embed.") and len(value) < shape[0]:
            raise InputError(
                f"The tokenizer of {self.source} has {shape[0]:,} tokens, with the added ones, but "
                f"its weights have vectors for {len(value):,}. Call resize_token_embeddings in "
                "transformers, and save it again."
            )
        if path.endswith(".table"):
            value = value[: shape[0]]  # a table may have rows that no token uses
        if value.shape != shape:
            raise InputError(
                f"The tensor {bert.their_name(path)} of {self.source} has a shape that does not "
                f"fit its config.json: {tensor.shape}."
            )
        return np.ascontiguousarray(value)


def _files_of(source: str) -> ModelFiles:
    if source.startswith("hf:"):
        return HubFiles(source.removeprefix("hf:"), _OFFLINE)
    if not Path(source).expanduser().is_dir():
        raise InputError(
            f"The setting pretrained names no folder: {source!r}. For a model on the "
            f"Hugging Face hub, write hf:{source}; for no checkpoint, write none."
        )
    return ModelFiles(source)
