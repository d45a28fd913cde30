"""A trained model, as a folder that the `transformers` library loads."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from scratchqa.backend import Array
from scratchqa.pretrained.families import BERT, DISTILBERT, LLAMA, Family, other_layout
from scratchqa.text.chat import PLAIN_TEMPLATE, ChatTokenizer
from scratchqa.text.pair_tokenizer import PairTokenizer
from scratchqa.utils.errors import InputError
from scratchqa.utils.files import checksum, replacing_together, write_arrays
from scratchqa.utils.model_files import WEIGHTS

_OUTSIDE = ("classifier.", "pre_classifier.", "qa_outputs.", "lm_head.")  # have no prefix


class Export(NamedTuple):
    tensors: dict[str, Array]
    files: dict[str, Any]  # the content of each JSON file, by its name

    def write(self, folder: Path, overwrite: bool) -> None:
        names = sorted(self.files, key="config.json".__eq__)  # last: without it, nothing loads
        paths = [folder / name for name in (WEIGHTS, *names)]
        with replacing_together(paths) as drafts:
            write_arrays(drafts[0], self.tensors, format="pt")
            for draft, name in zip(drafts[1:], names):
                indent = None if name == "tokenizer.json" else 2
                draft.write_text(json.dumps(self.files[name], indent=indent) + "\n", "utf-8")
            for draft, file in zip(drafts, paths):
                if not overwrite and file.exists() and checksum(file) != checksum(draft):
                    raise InputError(
                        f"{folder} already has a {file.name}. Choose another, or add --overwrite."
                    )


def encoder_export(
    head: str, weights: Mapping[str, Array], settings: Mapping[str, Any], tokenizer: PairTokenizer
) -> Export:
    """The class is "Bert" and then `head`, as in BertForQuestionAnswering.

    Whatever family a model came from, its mathematics is BERT's, but for DistilBERT's pooler.
    """
    family, name, weights = BERT, "Bert", dict(weights)
    if settings.get("pooler") == "relu":
        if tokenizer.has_segments or settings["epsilon"] != DISTILBERT.sizes["epsilon"][1]:
            raise InputError("With pooler=relu, only a DistilBERT can be exported.")
        family, name = DISTILBERT, "DistilBert"
        positions, segments = "add_positions.lookup.table", "add_segments.lookup.table"
        weights[positions] = weights[positions] + weights.pop(segments)[0]
    config = _config(family, name + head, settings, len(tokenizer)) | {
        "type_vocab_size": 2,
        "hidden_dropout_prob": settings["dropout"],
        "attention_probs_dropout_prob": settings["dropout"],
    }
    segments_named = ["token_type_ids"] if tokenizer.has_segments else []
    options = {
        "model_input_names": ["input_ids", *segments_named, "attention_mask"],
        "truncation_side": tokenizer.truncation_side,
        "pad_token": tokenizer.padding,
    }
    files = _tokenizer_files(tokenizer.description, settings, options) | {"config.json": config}
    return Export(_tensors(family, weights), files)


def decoder_export(
    weights: Mapping[str, Array], settings: Mapping[str, Any], tokenizer: ChatTokenizer, chats: bool
) -> Export:
    stop = {"bos_token_id": None, "eos_token_id": sorted(tokenizer.stop)}
    options = {
        "model_input_names": ["input_ids", "attention_mask"],
        "chat_template": (tokenizer.template or PLAIN_TEMPLATE) if chats else None,
        "bos_token": tokenizer.options.get("bos_token") or None,
        "eos_token": tokenizer.options["eos_token"],
        "pad_token": tokenizer.options["eos_token"],
    }
    files = _tokenizer_files(tokenizer.description, settings, options) | {
        "generation_config.json": stop,
        "config.json": _config(LLAMA, "LlamaForCausalLM", settings, len(tokenizer)) | stop,
    }
    return Export(_tensors(LLAMA, weights), files)


def _tensors(family: Family, weights: Mapping[str, Array]) -> dict[str, Array]:
    named = {family.their_name(path): other_layout(path, x) for path, x in weights.items()}
    return {n if n.startswith(_OUTSIDE) else family.prefix + n: x for n, x in named.items()}


def _config(family: Family, cls: str, settings: Mapping[str, Any], tokens: int) -> dict[str, Any]:
    sizes = {theirs: settings[ours] for ours, (theirs, _) in family.sizes.items() if theirs}
    kind = family.architecture["model_type"]  # the rest of the architecture is their default
    return {"architectures": [cls], "model_type": kind, **sizes, "vocab_size": tokens}


def _tokenizer_files(
    description: str, settings: Mapping[str, Any], options: Mapping[str, Any]
) -> dict[str, Any]:
    """The general class follows tokenizer.json as it stands. BERT's own would change its case."""
    parts = {key: part for key, part in json.loads(description).items() if key != "options"}
    general = {
        "tokenizer_class": "PreTrainedTokenizerFast",
        "added_tokens_decoder": {},  # or an earlier model's added_tokens.json would be read
        "model_max_length": settings["positions"],
    }
    return {"tokenizer.json": parts, "tokenizer_config.json": {**general, **options}}
