"""The tokens that a checkpoint keeps whole, which up to four of its files may list."""

from collections.abc import Mapping
from typing import Any

from scratchqa.text.word_pieces import Description, added_token
from scratchqa.utils.model_files import ModelFiles

_ROLES = [f"{role}_token" for role in ("bos", "eos", "unk", "sep", "pad", "cls", "mask")]


def tokenizer_options(files: ModelFiles) -> dict[str, Any]:
    """tokenizer_config.json, with the special tokens that an older checkpoint names elsewhere."""
    options: dict[str, Any] = files.json("tokenizer_config.json")
    extra = options.get("extra_special_tokens") or options.get("additional_special_tokens")
    options["extra_special_tokens"] = extra
    if "added_tokens_decoder" not in options:
        options |= files.json("special_tokens_map.json")
    if isinstance(options["extra_special_tokens"], dict):  # then each has a role
        options |= options.pop("extra_special_tokens")
    return options


def listed_tokens(
    files: ModelFiles, options: Mapping[str, Any], stored: Description
) -> list[Description]:
    """The added tokens, in the order of their ids. `stored` is the tokenizer.json, if any."""
    if "added_tokens_decoder" in options:
        by_id = {int(n): added_token(t, False) for n, t in options["added_tokens_decoder"].items()}
    else:
        named = {key: options.get(key) for key in (*_ROLES, "extra_special_tokens")}
        special = [token["content"] for token in special_tokens(named)]
        older = files.json("added_tokens.json")
        by_id = {n: added_token(text, text in special) for text, n in older.items()}
        by_id |= {token["id"]: added_token(token) for token in stored.get("added_tokens", [])}
    return [by_id[n] for n in sorted(by_id)]


def special_tokens(options: Mapping[str, Any]) -> list[Description]:
    """The tokens that have a role, such as sep_token, and then any other special ones."""
    roles = dict.fromkeys([*_ROLES, *(key for key in options if key.endswith("_token"))])
    tokens = [options[role] for role in roles if isinstance(options.get(role), str | dict)]
    extra = options.get("extra_special_tokens") or options.get("additional_special_tokens") or []
    return [added_token(token) for token in [*tokens, *extra]]


def numbered(
    listed: list[Description], special: list[Description], ids: Mapping[str, int], rows: int
) -> list[Description]:
    """Each token with its id in the vocabulary `ids`, or else with the next one after those.

    A special token that no file lists is left out if the table, of so many rows, has none for it.
    """
    known, tokens = dict(ids), {token["content"]: token for token in listed}
    for text in tokens:
        known.setdefault(text, len(known))
    for token in special:
        if (text := token["content"]) in known or len(known) < rows:
            known.setdefault(text, len(known))
            tokens.setdefault(text, token)
    return sorted(({"id": known[t], **token} for t, token in tokens.items()), key=lambda t: t["id"])
