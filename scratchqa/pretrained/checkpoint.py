"""Reading a pretrained transformer, from the Hugging Face hub or from a folder."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from scratchqa.backend import Array
from scratchqa.parameter import Parameter
from scratchqa.pretrained.config import family_of, flattened, sizes_of, unused_positions
from scratchqa.pretrained.families import DISTILBERT, LLAMA, other_layout
from scratchqa.pretrained.head import UnsuitedHead, head_matrix, own_classes
from scratchqa.pretrained.tokenizer import read_chat_tokenizer, read_tokenizer
from scratchqa.utils.errors import InputError
from scratchqa.utils.hub import HubFiles
from scratchqa.utils.model_files import WEIGHTS, ModelFiles

_OFFLINE = "or name a folder that holds the model"


def is_checkpoint(source: str | Path) -> bool:
    """Does this name another library's model, and not one that we saved?"""
    folder = Path(source).expanduser()
    is_theirs = (folder / "config.json").is_file() and not (folder / "model.json").is_file()
    return is_theirs or str(source).startswith("hf:")


class Checkpoint:
    """The model that `source` names: "hf:NAME", "hf:NAME@REVISION", or a folder."""

    def __init__(self, source: str) -> None:
        self.source, self.files = source, _files_of(source)
        self._config = flattened(self.files.json("config.json"))
        if self.files.find("adapter_config.json"):
            raise InputError(
                f"{source} has an adapter, such as LoRA, which is not read. Merge it into the "
                "weights with peft's merge_and_unload, and save those in a new folder."
            )
        self.files.need("config.json", "Name a model that transformers can load.")
        self.family = family_of(source, self._config)

    def model_name(self) -> str:
        """Which of our models it is, by its own files. That is "" if it has no head for any."""
        classes = " ".join(self._config.get("architectures") or ())
        if self.family is LLAMA:
            return "generator" if "ForCausalLM" in classes or not classes else ""
        if "ForQuestionAnswering" in classes:
            return "reader"
        if "ForSequenceClassification" not in classes and self.files.find("modules.json"):
            return "retriever"
        return "transformer" if self._logits() else ""

    def classes(self) -> tuple[str, ...]:
        """Those of its head for pairs, if it has one that names any."""
        return own_classes(self._config, self._logits() or 1)

    def sizes(self) -> dict[str, Any]:
        """The settings that the checkpoint decides."""
        return sizes_of(self.family, self._config)

    def longest_input(self) -> float:
        """The number of tokens to which its tokenizer cuts a pair."""
        options = self.files.json("tokenizer_config.json")
        return float(options.get("model_max_length", options.get("max_len")) or np.inf)

    def tokenizer(self) -> str:
        """The description of its `PairTokenizer`, or of a language model's `ChatTokenizer`."""
        named = self._config.get("tokenizer_class") or self.family.tokenizer
        read = read_chat_tokenizer if self.family is LLAMA else read_tokenizer
        return read(self.files, self._config | {"tokenizer_class": named})

    def load_into(self, weights: Mapping[str, Parameter], classes: Sequence[str]) -> str:
        """Give a network's parameters these weights. If its head gets none, returns the reason."""
        tensors, lack = self._tensors(), ""
        try:
            tensors |= self._head(weights, tensors, classes)
        except UnsuitedHead as unsuited:
            lack = f"{self.source} has {unsuited}"
        for path, parameter in weights.items():
            name = self.family.their_name(path)
            if lack and path.startswith(("head.", "span.")):
                continue
            if name in tensors:
                parameter.value[...] = self._fitted(path, tensors.pop(name), parameter.value.shape)
            elif "add_segments." in path and self.family is DISTILBERT:
                parameter.value[...] = 0
            elif not path.startswith("pooler.") or not lack:
                raise InputError(f"The weights of {self.source} lack the tensor {name}.")
        return lack

    def _tensors(self, ending: str = "") -> dict[str, Array]:
        """By the names of today's `transformers`."""
        file = self._config.get("transformers_weights", WEIGHTS).removesuffix(".index.json")
        found = self.files.tensors(file, ending)
        names = (name.removeprefix(self.family.prefix) for name in found)
        names = (name.replace(".gamma", ".weight").replace(".beta", ".bias") for name in names)
        return dict(zip(names, found.values()))

    def _logits(self) -> int:
        """How many its head for pairs gives."""
        bias = self.family.their_name("head.bias")
        return len(self._tensors(bias).get(bias, ()))

    def _head(
        self, weights: Mapping[str, Parameter], tensors: Mapping[str, Array], classes: Sequence[str]
    ) -> dict[str, Array]:
        """The tensors of a head for pairs, with a row for each of our outputs."""
        if "span.bias" in weights and self.family.their_name("span.bias") not in tensors:
            raise UnsuitedHead("no head that finds an answer's start and end")
        if "head.bias" not in weights:
            return {}
        paths = "head.weight", "head.bias", "pooler.steps.0.weight"
        weight, bias, pooler = map(self.family.their_name, paths)
        if not tensors.keys() >= {weight, bias, pooler}:
            raise UnsuitedHead("no head that scores a pair")
        matrix = head_matrix(self._config, len(tensors[bias]), classes)
        return {name: matrix @ tensors[name] for name in (weight, bias)}

    def _fitted(self, path: str, tensor: Array, shape: tuple[int, ...]) -> Array:
        """Their tensor, as the value of our parameter of this path and shape."""
        value = other_layout(path, tensor)
        if "add_segments." in path and len(value) == 1:  # both texts share the one row
            value = np.repeat(value, 2, axis=0)
        if "add_positions." in path:
            value = value[unused_positions(self.family, self._config) :]
        if path.endswith("embed.table") and len(value) < shape[0]:
            raise InputError(
                f"The tokenizer of {self.source} has {shape[0]:,} tokens, with the added ones, but "
                f"its weights have vectors for {len(value):,}. Call resize_token_embeddings in "
                "transformers, and save it again."
            )
        if path.endswith(".table"):
            value = value[: shape[0]]  # a table may have rows that no token uses
        if path == "unembed.weight":
            value = value[:, : shape[1]]
        if value.shape != shape:
            raise InputError(
                f"The tensor {self.family.their_name(path)} of {self.source} has a shape that does "
                f"not fit its config.json: {tensor.shape}."
            )
        return value


def _files_of(source: str) -> ModelFiles:
    if source.startswith("hf:"):
        return HubFiles(source.removeprefix("hf:"), _OFFLINE)
    if not Path(source).expanduser().is_dir():
        raise InputError(
            f"The setting pretrained names no folder: {source!r}. For a model on the "
            f"Hugging Face hub, write hf:{source}; for no checkpoint, write none."
        )
    return ModelFiles(source)
