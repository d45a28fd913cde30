"""A checkpoint's tokenizer, put together from its files as `transformers` does it.

The class that the checkpoint names decides what counts. BERT's takes only the vocabulary from
tokenizer.json, and its rules from tokenizer_config.json. The general class follows tokenizer.json.
"""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from scratchqa.pretrained.added_tokens import (
    listed_tokens,
    numbered,
    special_tokens,
    tokenizer_options,
)
from scratchqa.text.chat import ChatTokenizer
from scratchqa.text.pair_tokenizer import PairTokenizer
from scratchqa.text.word_pieces import SPECIAL, Description, added_token, bert
from scratchqa.utils.errors import InputError
from scratchqa.utils.model_files import ModelFiles

_BERT = "BertTokenizer", "DistilBertTokenizer"
_ROBERTA = "RobertaTokenizer"
_GENERAL = "PreTrainedTokenizer", "TokenizersBackend"
_UNSUPPORTED = "auto_map", "fast_tokenizer_files", "split_special_tokens"


def read_tokenizer(files: ModelFiles, config: Mapping[str, Any]) -> str:
    """The description from which a `PairTokenizer` gives the ids that `transformers` gives."""
    with _reading(files):
        stored = files.json("tokenizer.json")
        description = _description(files, config, stored)
        text = json.dumps(description)
        if description == stored:  # a run that is resumed compares the text
            text = files.need("tokenizer.json").read_text("utf-8-sig")
        tokenizer = PairTokenizer(text, limit=512)
        tokenizer.encode("\N{SNOWMAN}", "")  # fails if there is no token for an unknown word
    if not tokenizer.separators or max(tokenizer.encode("", "").segments) > 1:
        raise InputError(
            f"The tokenizer.json of {files.source} has no template that joins a pair as "
            "[CLS] A [SEP] B [SEP], in two segments at most. Give it such a post_processor."
        )
    return text


def read_chat_tokenizer(files: ModelFiles, config: Mapping[str, Any]) -> str:
    """The description of a `ChatTokenizer`. It follows tokenizer.json, whatever the class."""
    with _reading(files):
        files.need("tokenizer.json", "A language model's tokenizer is read from no other file.")
        stored, options = files.json("tokenizer.json"), tokenizer_options(files)
        _refuse_unsupported(files, options)
        listed = [*stored.get("added_tokens", []), *listed_tokens(files, options, stored)]
        added = numbered(listed, special_tokens(options), _vocabulary(stored), _rows(config))
        stop = files.json("generation_config.json").get("eos_token_id", config.get("eos_token_id"))
        chosen = {
            "chat_template": _chat_template(files, options),
            "bos_token": added_token(options.get("bos_token") or "")["content"],
            "eos_token": added_token(options["eos_token"])["content"],
            "stop": [stop] if isinstance(stop, int) else stop or [],
        }
        text = json.dumps(stored | {"added_tokens": added, "options": chosen})
        ChatTokenizer(text)  # which fails now if it is damaged
    return text


def _chat_template(files: ModelFiles, options: Mapping[str, Any]) -> str:
    if path := files.find("chat_template.jinja"):
        return path.read_text("utf-8-sig")
    if isinstance(template := options.get("chat_template") or "", str):
        return template
    return str({named["name"]: named["template"] for named in template}["default"])


@contextmanager
def _reading(files: ModelFiles) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"The tokenizer of {files.source} lacks {error}.") from error
    except Exception as error:  # the library raises nothing narrower
        raise InputError(f"Cannot read the tokenizer of {files.source}: {error!r}.") from error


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
        description = stored | (_roberta(stored, options) if kind == _ROBERTA else {})
    return description | {"added_tokens": added} | _pair_options(kind, options, stored)


def _roberta(stored: Description, options: Mapping[str, Any]) -> Description:
    """RoBERTa's class takes from tokenizer_config.json whether a text starts with a space."""
    space = {"add_prefix_space": bool(options.get("add_prefix_space"))}
    return {step: stored[step] | space for step in ("pre_tokenizer", "post_processor")}


def _class(files: ModelFiles, options: Mapping[str, Any], config: Mapping[str, Any]) -> str:
    name: str = options.get("tokenizer_class") or config["tokenizer_class"]
    if (kind := name.removesuffix("Fast")) not in (*_BERT, _ROBERTA, *_GENERAL):
        raise InputError(
            f"The tokenizer_class of {files.source} is {name}, which is not implemented. Name a "
            "checkpoint with a BertTokenizer, a RobertaTokenizer or a PreTrainedTokenizerFast."
        )
    _refuse_unsupported(files, options)
    return kind


def _refuse_unsupported(files: ModelFiles, options: Mapping[str, Any]) -> None:
    for key in _UNSUPPORTED:
        if options.get(key):
            raise InputError(
                f"The tokenizer_config.json of {files.source} sets {key}, which is not implemented."
            )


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
