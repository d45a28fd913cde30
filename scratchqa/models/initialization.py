"""What a new model starts from: what the user asked for, and word vectors that suit the data."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from scratchqa.data import ReadingSet
from scratchqa.data.corpus import Corpus
from scratchqa.layer import Layer
from scratchqa.models.settings import Settings
from scratchqa.tasks import Task
from scratchqa.text.vector_sources import load_vectors
from scratchqa.text.vectors import WordVectors
from scratchqa.utils.errors import InputError
from scratchqa.utils.progress import Progress

MOST_UNKNOWN = 0.3  # of all running words
MULTILINGUAL = "hf:google-bert/bert-base-multilingual-cased"


class Request(NamedTuple):
    """A training run's choices, and its data."""

    changes: Mapping[str, Any]  # the settings that the user gave
    settings: Settings  # and all of them
    vectors: str | Path | None
    seed: int
    layers: Sequence[type[Layer]]
    loss: Layer | None
    task: Task
    dataset: Any
    corpus: Any  # of every domain that is trained on


def word_vectors(request: Request, report: Progress) -> WordVectors:
    """The vectors that were asked for, or else the data set's own, if they suit its texts."""
    source = request.vectors or request.dataset.vectors
    vectors = load_vectors(source)
    if (share := unknown_share(vectors, request.corpus)) > MOST_UNKNOWN:
        raise InputError(
            f"The vectors {str(source)!r} lack {share:.0%} of the words in the training data. "
            f"Choose others with --vectors: {MULTILINGUAL} covers some 100 languages, and random "
            "covers any word."
        )
    report.say(f"vectors: {source}, {vectors.width} wide; {share:.1%} of the words are unknown")
    return vectors


def need_training(s: Settings, cause: str) -> None:
    """Refuse to leave random weights as they are, since their scores would pass for real ones."""
    if not s.epochs or not s.learning_rate:
        raise InputError(
            f"{cause}, so the head is untrained, and its scores would mean nothing. Train it, "
            "with epochs and a learning rate above 0."
        )


def unknown_share(known: Any, corpus: Corpus | ReadingSet) -> float:
    """The share of all running words that are not `in known`."""
    counts = corpus.word_counts()
    return sum(n for word, n in counts.items() if word not in known) / max(counts.total(), 1)
