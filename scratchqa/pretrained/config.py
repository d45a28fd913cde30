"""A checkpoint's config.json: its family and its sizes, unless it asks for other mathematics."""

from collections.abc import Mapping
from typing import Any

from scratchqa.pretrained.families import FAMILIES, ROBERTA, UNSUPPORTED, Family
from scratchqa.utils.errors import InputError

_ADVICE = "Name a plain BERT, RoBERTa, DistilBERT or Llama."
_SAME_FUNCTION = {"gelu_python": "gelu", "swish": "silu"}


def flattened(config: Mapping[str, Any]) -> dict[str, Any]:
    """With the options of rotary positions beside the others, under today's names."""
    rope = {**(config.get("rope_parameters") or {}), **(config.get("rope_scaling") or {})}
    return {**config, **rope} | ({"rope_type": rope["type"]} if "type" in rope else {})


def family_of(source: str, config: Mapping[str, Any]) -> Family:
    if (kind := config.get("model_type", "bert")) not in FAMILIES:
        raise InputError(
            f"{source} has an architecture that is not implemented: its model_type is {kind!r}. "
            + _ADVICE
        )
    family = FAMILIES[kind]
    sizes = sizes_of(family, config)
    for key, ours in {**family.architecture, "head_dim": sizes["width"] // sizes["heads"]}.items():
        theirs = config.get(key)
        if theirs is not None and _SAME_FUNCTION.get(str(theirs), theirs) != ours:
            raise InputError(
                f"{source} has an architecture that is not implemented: its {key} is {theirs!r}, "
                f"and not {ours!r}. {_ADVICE}"
            )
    for key, meaning in UNSUPPORTED.items():
        if config.get(key):
            raise InputError(
                f"The config.json of {source} sets {key}, for {meaning}, which is not "
                f"implemented. {_ADVICE}"
            )
    return family


def sizes_of(family: Family, config: Mapping[str, Any]) -> dict[str, Any]:
    """By the names of our settings."""
    sizes = {ours: config.get(key or "", usual) for ours, (key, usual) in family.sizes.items()}
    sizes["positions"] -= unused_positions(family, config)
    if "groups" in sizes:
        sizes["groups"] = sizes["groups"] or sizes["heads"]
    return sizes


def unused_positions(family: Family, config: Mapping[str, Any]) -> int:
    """RoBERTa counts positions from one more than the id of its padding token."""
    return int(config.get("pad_token_id", 1)) + 1 if family is ROBERTA else 0
