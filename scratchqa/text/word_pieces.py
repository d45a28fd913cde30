"""Tokenizers of the `tokenizers` library, built and changed as descriptions: a tokenizer.json."""

import json
from collections.abc import Mapping
from typing import Any, TypeAlias

Description: TypeAlias = dict[str, Any]

SPECIAL = {
    "pad_token": "[PAD]",
    "unk_token": "[UNK]",
    "cls_token": "[CLS]",
    "sep_token": "[SEP]",
    "mask_token": "[MASK]",
}


def tokenizer_from(description: Description) -> Any:
    from tokenizers import Tokenizer

    return Tokenizer.from_str(json.dumps(description))


def word_piece(ids: Mapping[str, int], unknown: str) -> Description:
    """It takes a word's longest piece, again and again; or gives `unknown` if ever none fits."""
    rules = {"continuing_subword_prefix": "##", "max_input_chars_per_word": 100}
    model = {"type": "WordPiece", "vocab": ids, "unk_token": unknown, **rules}
    return {"version": "1.0", "model": model}


def bert(ids: Mapping[str, int], options: Mapping[str, Any]) -> Description:
    """WordPiece, after BERT's splitting into words. `options` is a tokenizer_config.json."""
    names = {role: added_token(options.get(role) or t)["content"] for role, t in SPECIAL.items()}
    cls, sep = names["cls_token"], names["sep_token"]
    first = [_token(cls, 0), _text("A", 0), _token(sep, 0)]
    second = [_text("B", 1), _token(sep, 1)]
    return word_piece(ids, names["unk_token"]) | {
        "normalizer": {
            "type": "BertNormalizer",
            "clean_text": True,
            "handle_chinese_chars": options.get("tokenize_chinese_chars", True),
            "strip_accents": options.get("strip_accents"),
            "lowercase": options.get("do_lower_case", True),
        },
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {
            "type": "TemplateProcessing",
            "single": first,
            "pair": first + second,
            "special_tokens": {t: {"id": t, "ids": [ids[t]], "tokens": [t]} for t in (cls, sep)},
        },
    }


def added_token(token: str | Mapping[str, Any], special: bool = True) -> Description:
    """A token that is looked for in the text before that is split, with all its flags set.

    One that is `normalized` is looked for after the text has lost its case and its accents.
    """
    given: Mapping[str, Any] = {"content": token} if isinstance(token, str) else token
    special = given.get("special", special)
    flags = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": not special}
    chosen = {flag: given.get(flag, default) for flag, default in flags.items()}
    return {"content": given["content"], **chosen, "special": special}


def _token(token: str, segment: int) -> Description:
    return {"SpecialToken": {"id": token, "type_id": segment}}


def _text(name: str, segment: int) -> Description:
    return {"Sequence": {"id": name, "type_id": segment}}
