"""A trained transformer, as a folder that the `transformers` library loads."""

import json
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from scratchqa.parameter import Parameter
from scratchqa.pretrained.bert import ARCHITECTURE, SIZES, other_layout, their_name
from scratchqa.text.pair_tokenizer import PairTokenizer
from scratchqa.utils.errors import InputError
from scratchqa.utils.files import checksum, replacing, write_arrays


def write_checkpoint(
    folder: Path,
    weights: Mapping[str, Parameter],
    settings: Mapping[str, Any],
    classes: Sequence[str],
    tokenizer: PairTokenizer,
    overwrite: bool,
) -> None:
    """Write a `BertForSequenceClassification` with an output for each class, and its tokenizer."""
    config = _config(settings, classes, len(tokenizer))
    texts = {
        "tokenizer.json": tokenizer.description,
        "tokenizer_config.json": json.dumps(_tokenizer_config(tokenizer, settings), indent=2),
        "config.json": json.dumps(config, indent=2),  # last: without it, nothing loads
    }
    tensors = {}
    for path, parameter in weights.items():
        prefix = "" if path.startswith("head.") else "bert."
        tensors[prefix + their_name(path)] = other_layout(path, parameter.value)
    with ExitStack() as drafts:  # no file takes its name until all are written
        for name in [*reversed(texts), "model.safetensors"]:
            draft = drafts.enter_context(replacing(folder / name))
            if name in texts:
                draft.write_text(texts[name] + "\n", "utf-8")
            else:
                write_arrays(draft, tensors, format="pt")
            if (
                not overwrite
                and (folder / name).exists()
                and checksum(folder / name) != checksum(draft)
            ):
                raise InputError(
                    f"{folder} already has a {name}. Choose another, or add --overwrite."
                )


def _config(settings: Mapping[str, Any], classes: Sequence[str], tokens: int) -> dict[str, Any]:
    return {
        "architectures": ["BertForSequenceClassification"],
        **ARCHITECTURE,
        **{theirs: settings[ours] for ours, theirs in SIZES.items()},
        "vocab_size": tokens,
        "type_vocab_size": 2,
        "hidden_dropout_prob": settings["dropout"],
        "attention_probs_dropout_prob": settings["dropout"],
        "id2label": dict(enumerate(classes)),
        "label2id": {name: number for number, name in enumerate(classes)},
    }


def _tokenizer_config(tokenizer: PairTokenizer, settings: Mapping[str, Any]) -> dict[str, Any]:
    """The general class follows tokenizer.json as it stands. BERT's own would change its case."""
    return {
        "tokenizer_class": "PreTrainedTokenizerFast",
        "model_input_names": ["input_ids", "token_type_ids", "attention_mask"],
        "model_max_length": settings["positions"],
        "pad_token": tokenizer.padding,
    }
