"""A trained transformer, as a folder that the `transformers` library loads."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from scratchqa.parameter import Parameter
from scratchqa.pretrained.bert import ARCHITECTURE, SIZES, other_layout, their_name
from scratchqa.text.pair_tokenizer import PairTokenizer
from scratchqa.utils.errors import InputError
from scratchqa.utils.files import checksum, replacing_together, write_arrays
from scratchqa.utils.model_files import WEIGHTS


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
    description = json.loads(tokenizer.description)
    description.pop("options", None)  # those go into tokenizer_config.json
    texts = {
        "tokenizer.json": json.dumps(description),
        "tokenizer_config.json": json.dumps(_tokenizer_config(tokenizer, settings), indent=2),
        "config.json": json.dumps(config, indent=2),  # last: without it, nothing loads
    }
    tensors = {}
    for path, parameter in weights.items():
        prefix = "" if path.startswith("head.") else "bert."
        tensors[prefix + their_name(path)] = other_layout(path, parameter.value)
    paths = [folder / name for name in (WEIGHTS, *texts)]
    with replacing_together(paths) as drafts:
        write_arrays(drafts[0], tensors, format="pt")
        for draft, text in zip(drafts[1:], texts.values()):
            draft.write_text(text + "\n", "utf-8")
        for draft, file in zip(drafts, paths):
            if not overwrite and file.exists() and checksum(file) != checksum(draft):
                raise InputError(
                    f"{folder} already has a {file.name}. Choose another, or add --overwrite."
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
    segments = ["token_type_ids"] if tokenizer.has_segments else []
    return {
        "tokenizer_class": "PreTrainedTokenizerFast",
        "model_input_names": ["input_ids", *segments, "attention_mask"],
        "truncation_side": tokenizer.truncation_side,
        "added_tokens_decoder": {},  # or an earlier model's added_tokens.json would be read
        "model_max_length": settings["positions"],
        "pad_token": tokenizer.padding,
    }
