"""A checkpoint's tokenizer, put together from its files as `transformers` does it.

The class that the checkpoint names decides what counts. BERT's takes only the vocabulary from
tokenizer.json, and its rules from tokenizer_config.json. The general class follows tokenizer.json.
"""

import json
from collections.abc import Mapping
from typing import Any

from scratchqa.pretrained.added_tokens import (
    listed_tokens,
    numbered,
    special_tokens,
    tokenizer_options,
)
from scratchqa.text.pair_tokenizer import PairTokenizer
from scratchqa.text.word_pieces import SPECIAL, Description, bert
from scratchqa.utils.errors import InputError
from scratchqa.utils.model_files import ModelFiles

_BERT = "BertTokenizer", "DistilBertTokenizer"
_GENERAL = "PreTrainedTokenizer", "TokenizersBackend"
_UNSUPPORTED = "auto_map", "fast_tokenizer_files", "split_special_tokens"


def read_tokenizer(files: ModelFiles, config: Mapping[str, Any]) -> str:
    """The description from which a `PairTokenizer` gives the ids that `transformers` gives."""
    try:
        stored = files.json("tokenizer.json")
        description = _description(files, config, stored)
        text = json.dumps(description)
        if description == stored:  # a run that is resumed compares the text
            text = files.need("tokenizer.json").read_text("utf-8-sig")
        tokenizer = PairTokenizer(text, limit=512)
        tokenizer.encode("\N{SNOWMAN}", "")  # fails if there is no token for an unknown word
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"The tokenizer of {files.source} lacks {error}.") from error
    except Exception as error:  # the library raises nothing narrower
        raise InputError(f"Cannot read the tokenizer of {files.source}: {error!r}.") from error
    if not tokenizer.separators or max(tokenizer.encode("", "").segments) > 1:
        raise InputError(
            f"The tokenizer.json of {files.source} has no template that joins a pair as "
            "[CLS] A [SEP] B [SEP], in two segments at most. Give it such a post_processor."
        )
    return text


def _description(files: ModelFiles, config: Mapping[str, Any], stored: Description) -> Description:
    options = tokenizer_options(files)
    kind = _class(files, options, config)
    listed = listed_tokens(files, options, stored)
    if kind in _BERT:
        ids = _word_pieces(files, stored)
        added = numbered(listed, special_tokens(SPECIAL | options), ids, _rows(config))
        rules = bert(ids | {token["content"]: token["id"] for token in added}, options)
        description = stored | rules | {"model": rules["model"] | {"vocab": ids}}
    else:
        files.need("tokenizer.json", f"Its tokenizer_class, {kind}, reads no other.")
        listed = [*stored.get("added_tokens", []), *listed]
        added = numbered(listed, special_tokens(options), _vocabulary(stored), _rows(config))
        description = stored
    return description | {"added_tokens": added} | _pair_options(kind, options, stored)


def _class(files: ModelFiles, options: Mapping[str, Any], config: Mapping[str, Any]) -> str:
    name: str = options.get("tokenizer_class") or config.get("tokenizer_class") or "BertTokenizer"
    if (kind := name.removesuffix("Fast")) not in _BERT + _GENERAL:
        raise InputError(
            f"The tokenizer_class of {files.source} is {name}, which is not implemented. Name a "
            "checkpoint with a BertTokenizer or a PreTrainedTokenizerFast."
        )
    for key in _UNSUPPORTED:
        if options.get(key):
            raise InputError(
                f"The tokenizer_config.json of {files.source} sets {key}, which is not implemented."
            )
    return kind


def _word_pieces(files: ModelFiles, stored: Description) -> dict[str, int]:
    """The vocabulary for BERT's class. An older checkpoint has only a list, in vocab.txt."""
    if not stored:
        text = files.need("vocab.txt", "It has no tokenizer.json either.").read_text("utf-8-sig")
        ids = {line.rstrip(): n for n, line in enumerate(text.removesuffix("\n").split("\n"))}
    elif "max_input_chars_per_word" in stored["model"]:  # not every file gives its type
        ids = _vocabulary(stored)
    else:
        raise InputError(
            f"The tokenizer.json of {files.source} is not WordPiece, as a BertTokenizer's must be. "
            "Set tokenizer_class to PreTrainedTokenizerFast in its tokenizer_config.json."
        )
    cased = any(token.isalpha() and token != token.lower() for token in ids)
    if cased and "tokenizer_config.json" in files.unreached:
        raise files.missing("tokenizer_config.json")  # only that says whether to keep the case
    return ids


def _vocabulary(stored: Description) -> dict[str, int]:
    vocabulary = stored["model"]["vocab"]
    if isinstance(vocabulary, list):  # of a Unigram model: each piece, with its log-probability
        return {piece: n for n, (piece, _) in enumerate(vocabulary)}
    return dict(vocabulary)


def _rows(config: Mapping[str, Any]) -> int:
    return int(config.get("vocab_size", 0))


def _pair_options(kind: str, options: Mapping[str, Any], stored: Description) -> Description:
    """The "options" of a `PairTokenizer`, unless they are the usual ones."""
    direction = (stored.get("truncation") or {}).get("direction", "Right")
    side = options.get("truncation_side", direction.lower())
    segments = kind == "BertTokenizer"
    if "model_input_names" in options:
        segments = "token_type_ids" in options["model_input_names"]
    if side == "right" and segments:
        return {}
    return {"options": {"truncation_side": side, "segments": segments}}
