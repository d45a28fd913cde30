"""The checkpoint that a new transformer starts from."""

from collections.abc import Container
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from scratchqa.models.initialization import (
    MOST_UNKNOWN,
    MULTILINGUAL,
    Request,
    need_training,
    unknown_share,
)
from scratchqa.models.spec import DataSpec
from scratchqa.models.transformer.settings import TransformerSettings
from scratchqa.pretrained.checkpoint import Checkpoint
from scratchqa.text.vectors import WholeWordVectors
from scratchqa.utils.errors import InputError
from scratchqa.utils.progress import Progress

if TYPE_CHECKING:
    from scratchqa.models.transformer.model import Transformer

T = TypeVar("T", bound="Transformer")


def pretrained(kind: type[T], request: Request, report: Progress) -> T:
    """A transformer with the sizes, the tokenizer and the weights of its checkpoint, if any."""
    s = kind.settings_from(_default_checkpoint(request) | dict(request.changes))
    assert isinstance(s, TransformerSettings)
    no_vectors = WholeWordVectors([], np.zeros((0, 0), np.float32))
    spec = DataSpec.of(request.task, no_vectors, request.corpus)
    options = request.seed, request.layers, request.loss
    if s.pretrained.lower() == "none":
        need_training(s, "The setting pretrained is none")
        return kind.build(s, spec, *options)

    checkpoint = Checkpoint(s.pretrained)
    s = _with_sizes(s, checkpoint, request.changes)
    model = kind.build(s, replace(spec, tokenizer=checkpoint.tokenizer()), *options)
    if (share := unknown_share(model.tokenizer, request.corpus)) > MOST_UNKNOWN:
        raise InputError(
            f"The tokenizer of {s.pretrained} lacks {share:.0%} of the words in the training data. "
            f"Choose another: --set pretrained={MULTILINGUAL} covers some 100 languages."
        )
    lack = "The setting random_weights is on"
    if not s.random_weights:
        lack = checkpoint.load_into(model.network.parameters(), request.task.classes)
    report.say(f"checkpoint: {s.pretrained}; {share:.1%} of the words are unknown")
    if lack:
        need_training(s, lack)
        part = "whole network" if s.random_weights else "head"
        report.say(f"{lack}, so the {part} will start from random weights.")
    return model


def _default_checkpoint(request: Request) -> dict[str, str]:
    """Random vectors mean what they do for any model: nothing pretrained, and no download."""
    changes, vectors, dataset = request.changes, request.vectors, request.dataset
    if vectors == "random" and str(changes.get("pretrained", "none")).lower() == "none":
        return {"pretrained": "none"}
    if vectors is not None:
        raise InputError(
            "A checkpoint has a table of its own, so the transformer reads no word vectors. Leave "
            "out --vectors, and choose a checkpoint with --set pretrained=hf:NAME."
        )
    other_language = dataset.vectors.startswith("hf:") and "preset" not in changes
    return {"pretrained": dataset.vectors} if other_language else {}


def _with_sizes(
    s: TransformerSettings, checkpoint: Checkpoint, changes: Container[str]
) -> TransformerSettings:
    """The checkpoint's sizes. A user, or else its tokenizer, may ask for fewer positions."""
    sizes = checkpoint.sizes()
    wanted = s.positions if "positions" in changes else checkpoint.longest_input()
    sizes["positions"] = int(min(sizes["positions"], wanted))
    for name, size in sizes.items():
        if name in changes and getattr(s, name) != size:
            raise InputError(
                f"{s.pretrained} has {name}={size}, and not {getattr(s, name)}. Leave that setting "
                "out, or add --set pretrained=none to train a network of your own size."
            )
    return s.changed(sizes)
