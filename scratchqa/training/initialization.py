"""The model that training starts from: new weights on word vectors, or a pretrained checkpoint."""

from collections.abc import Container, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from scratchqa.data import Dataset
from scratchqa.data.corpus import Corpus
from scratchqa.models import Model
from scratchqa.models.spec import DataSpec
from scratchqa.models.transformer.model import Transformer
from scratchqa.models.transformer.settings import TransformerSettings
from scratchqa.pretrained.checkpoint import Checkpoint
from scratchqa.text.vector_sources import load_vectors
from scratchqa.text.vectors import WholeWordVectors, WordVectors
from scratchqa.utils.errors import InputError
from scratchqa.utils.progress import Progress

MOST_UNKNOWN = 0.3  # of all running words
_MULTILINGUAL = "hf:google-bert/bert-base-multilingual-cased"


def word_vectors(source: str | Path, corpus: Corpus, report: Progress) -> WordVectors:
    """The vectors that `source` names, if they suit these texts."""
    vectors = load_vectors(source)
    if (share := _unknown_share(vectors, corpus)) > MOST_UNKNOWN:
        raise InputError(
            f"The vectors {str(source)!r} lack {share:.0%} of the words in the training data. "
            f"Choose others with --vectors: {_MULTILINGUAL} covers some 100 languages, and random "
            "covers any word."
        )
    report.say(f"vectors: {source}, {vectors.width} wide; {share:.1%} of the words are unknown")
    return vectors


def transformer(
    changes: Mapping[str, Any],
    vectors: str | Path | None,
    dataset: Dataset,
    corpus: Corpus,
    report: Progress,
    **options: Any,
) -> Model:
    """A transformer with these changes to its settings. `options` are those of `Model.build`."""
    s = Transformer.settings_from(_default_checkpoint(changes, vectors, dataset) | dict(changes))
    assert isinstance(s, TransformerSettings)
    spec = DataSpec.of(dataset.task, WholeWordVectors([], np.zeros((0, 0), np.float32)), corpus)
    if s.pretrained.lower() == "none":
        return Transformer.build(s, spec, **options)

    checkpoint = Checkpoint(s.pretrained)
    s = _with_sizes(s, checkpoint, changes)
    model = Transformer.build(s, replace(spec, tokenizer=checkpoint.tokenizer()), **options)
    if (share := _unknown_share(model.tokenizer, corpus)) > MOST_UNKNOWN:
        raise InputError(
            f"The tokenizer of {s.pretrained} lacks {share:.0%} of the words in the training data. "
            f"Choose another: --set pretrained={_MULTILINGUAL} covers some 100 languages."
        )
    fresh = ["whole network"] if s.random_weights else checkpoint.load_into(model)
    report.say(f"checkpoint: {s.pretrained}; {share:.1%} of the words are unknown")
    if fresh:
        note = f"The {' and the '.join(fresh)} will start from random weights."
        if s.epochs:
            report.say(note)
        else:
            report.warn(f"{note} Until it is trained, the scores mean nothing.")
    return model


def _default_checkpoint(
    changes: Mapping[str, Any], vectors: str | Path | None, dataset: Dataset
) -> dict[str, str]:
    """Random vectors mean what they do for any model: nothing pretrained, and no download."""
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


def _unknown_share(known: Any, corpus: Corpus) -> float:
    """The share of all running words that are not `in known`."""
    unknown = np.array([word not in known for word in corpus.words], bool)
    running = np.concatenate([corpus.contexts.values, corpus.candidates.values])
    return float(unknown[running].sum() / max(len(running), 1))
