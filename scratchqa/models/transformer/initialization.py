"""The checkpoint that a new transformer starts from."""

from collections.abc import Container
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from scratchqa.models.initialization import MOST_UNKNOWN, MULTILINGUAL, Request, unknown_share
from scratchqa.models.spec import DataSpec
from scratchqa.models.transformer.settings import TransformerSettings
from scratchqa.pretrained.checkpoint import Checkpoint
from scratchqa.text.vectors import WholeWordVectors
from scratchqa.utils.errors import InputError, warn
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
        return kind.build(s, spec, *options)

    checkpoint = Checkpoint(s.pretrained)
    s = _with_sizes(s, checkpoint, request.changes)
    model = kind.build(s, replace(spec, tokenizer=checkpoint.tokenizer()), *options)
    if (share := unknown_share(model.tokenizer, request.corpus)) > MOST_UNKNOWN:
        raise InputError(
            f"The tokenizer of {s.pretrained} lacks {share:.0%} of the words in the training data. "
            f"Choose another: --set pretrained={MULTILINGUAL} covers some 100 languages."
        )
    fresh = ["whole network"]
    if not s.random_weights:
        fresh = checkpoint.load_into(model.network.parameters(), request.task.classes)
    report.say(f"checkpoint: {s.pretrained}; {share:.1%} of the words are unknown")
    if fresh:
        note = f"The {' and the '.join(fresh)} will start from random weights."
        if s.epochs:
            report.say(note)
        else:
            warn(f"{note} Until it is trained, the scores mean nothing.")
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
    """The checkpoint's sizes. A user may ask for fewer positions, to cut long texts sooner."""
    sizes = checkpoint.sizes()
    if "positions" in changes:
        sizes["positions"] = min(sizes["positions"], s.positions)
    for name, size in sizes.items():
        if name in changes and getattr(s, name) != size:
            raise InputError(
                f"{s.pretrained} has {name}={size}, and not {getattr(s, name)}. Leave that setting "
                "out, or add --set pretrained=none to train a network of your own size."
            )
    return s.changed(sizes)
