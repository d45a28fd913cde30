"""The retriever's network, with its in-batch negatives, and its search of a collection."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array, Indices, array_module
from scratchqa.data import Collection, Example, ExampleSet, ReadingSet
from scratchqa.data.conversions import as_candidates, as_collection
from scratchqa.data.corpus import Corpus
from scratchqa.layer import Case, Layer
from scratchqa.layers import Chain, Normalize
from scratchqa.losses import ContrastiveLoss
from scratchqa.models import batching, parallel
from scratchqa.models.bert.batches import TokenBatch
from scratchqa.models.bert.model import BertModel
from scratchqa.models.retriever.batches import contrasts, distinct_texts
from scratchqa.models.retriever.network import Network
from scratchqa.models.retriever.settings import PRESETS, RetrieverSettings
from scratchqa.models.scorer import Scorer
from scratchqa.models.spec import DataSpec, Prepared, Step
from scratchqa.pretrained.checkpoint import Checkpoint
from scratchqa.pretrained.export import Export
from scratchqa.pretrained.sentence_transformers import embedding_files, embedding_settings
from scratchqa.ragged import Ragged
from scratchqa.tasks import Ranking, Task
from scratchqa.tasks.retrieval import trec_run
from scratchqa.text.windows import Window, windows
from scratchqa.utils.errors import InputError, warn

_TEXTS_AT_ONCE = 2_000


class Retriever(BertModel, Scorer):
    name = "retriever"
    presets = PRESETS
    reads_passages = True
    settings: RetrieverSettings

    def __init__(
        self, settings: RetrieverSettings, spec: DataSpec, rng: Generator, loss: Layer | None = None
    ) -> None:
        if loss:
            raise InputError("The retriever's loss compares vectors, so it takes no other.")
        super().__init__(settings, spec, rng)
        self.gives_probabilities = False
        is_unit = settings.normalize or settings.similarity == "dot"
        self.comparable = Chain() if is_unit else Normalize()  # so that a dot product is the score

    # Building

    @classmethod
    def checkpoint_settings(cls, checkpoint: Checkpoint) -> dict[str, Any]:
        return embedding_settings(checkpoint.files)

    @classmethod
    def checkpoint_task(cls, checkpoint: Checkpoint) -> Task:
        return Ranking()

    def new_network(self, rng: Generator) -> Network:
        return Network(self.settings, len(self.tokenizer), rng)

    def new_loss(self) -> Layer:
        return ContrastiveLoss(self.settings.scale)

    def exported(self) -> Export:
        export = self.encoder_export("Model")
        export.files.update(embedding_files(asdict(self.settings)))
        return export

    # Data

    @classmethod
    def suited(cls, data: ExampleSet[Any], training: bool) -> Any:
        """It is judged on all of a collection, and trains on the passages that BM25 finds there."""
        data = as_collection(data) if isinstance(data, ReadingSet) else data
        if isinstance(data, Collection) and not training:
            return data
        dataset = as_candidates(data, "a retriever")
        if len(dataset.classes) > 2:
            raise InputError(f"A retriever gives one score, and {data.name} has several classes.")
        return dataset

    def prepare(self, examples: Sequence[Example] | Corpus) -> Prepared:
        """Its `tokens` are those of each distinct text, and its `features` are their numbers."""
        data = super().prepare(examples)
        texts = distinct_texts(data.corpus.examples)
        first = [own[0] for own in self._windows(texts.questions, True)]
        first += [own[0] for own in self._windows(texts.passages, False)]
        return data._replace(tokens=TokenBatch.of(first), features=texts.pairs)

    @property
    def limit(self) -> tuple[int, str]:
        return self.settings.positions, "tokens"

    def unread(self, data: Prepared) -> Indices:
        s, texts = self.settings, distinct_texts(data.corpus.examples)
        whole = [s.query_prompt + text for text in texts.questions]
        whole += [s.passage_prompt + text for text in texts.passages]
        lengths = np.array([len(self.tokenizer.encode_whole(text)) for text in whole], np.int64)
        lost: Indices = (lengths - data.tokens[0].lengths)[texts.pairs].sum(axis=1)
        return lost

    # Training

    def steps(self, data: Prepared, rng: Generator, epoch: int) -> list[Step]:
        sequences, device = TokenBatch(*data.tokens), self.device
        lengths = sequences.tokens.lengths
        return [
            Step([*map(sequences.take, self.parts(batching.singly(texts), lengths, device))], right)
            for texts, right in contrasts(data, self.settings, rng)
        ]

    def forward(self, step: Step) -> tuple[Array, Any]:
        """The batch has its questions first, and then its passages."""
        vectors, back_network = parallel.in_parts(self.network, step.parts)
        vectors, back_comparable = self.comparable(vectors)
        questions = len(step.targets)
        loss, back_loss = self.loss(vectors[:questions], vectors[questions:], step.targets)
        return loss, (back_network, back_comparable, back_loss)

    def backward(self, saved: Any, d_loss: Array) -> None:
        back_network, back_comparable, back_loss = saved
        *d_both, _ = back_loss(d_loss)
        back_network(back_comparable(array_module(d_both[0]).concatenate(d_both)))

    # Prediction

    def embed(self, texts: Sequence[str], questions: bool, whole: bool = False) -> Array:
        """The texts' vectors, as the checkpoint defines them: (texts, width).

        A text is cut to the model's length. If it is to be read `whole`, it gets the mean of its
        windows' vectors, each weighted by its length.
        """
        vectors, cut = np.empty((len(texts), self.settings.width), np.float32), 0
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            each = self._windows(texts[start : start + _TEXTS_AT_ONCE], questions)
            if not whole:
                cut += sum(len(own) > 1 for own in each)
                each = [own[:1] for own in each]
            vectors[start : start + len(each)] = self._mean_vectors(each)
        if cut:
            warn(
                f"{cut:,} of {len(texts):,} texts are cut to the {self.settings.positions} tokens "
                "that the model reads."
            )
        return vectors

    def search_vectors(self, texts: Sequence[str], questions: bool, whole: bool = False) -> Array:
        """The same, scaled so that a question's and a passage's dot product is their score."""
        return self.comparable(self.embed(texts, questions, whole))[0]

    def network_scores(self, data: Prepared) -> Array:
        vectors, _ = self.comparable(self._vectors(TokenBatch(*data.tokens)))
        questions, passages = vectors[data.features.T].astype(np.float64)
        return (questions * passages).sum(axis=1, keepdims=True)

    def predict_set(self, collection: Collection) -> Iterator[Array]:
        """For each query in turn, the score of every passage."""
        passages = self.search_vectors(list(collection.passages.values()), questions=False)
        queries = self.search_vectors([query.text for query in collection.examples], questions=True)
        return (passages @ query for query in queries)

    def printed(self, data: Any, threshold: float) -> Iterator[str]:
        if isinstance(data, Collection):
            return trec_run(data, self.predict_set(data), "scratchqa")
        return super().printed(data, threshold)

    def _windows(self, texts: Sequence[str], questions: bool) -> list[list[Window]]:
        s = self.settings
        prompt = s.query_prompt if questions else s.passage_prompt
        return [windows(self.tokenizer, text, s.positions, prompt=prompt) for text in texts]

    def _vectors(self, sequences: TokenBatch) -> Array:
        rows = self.each_output(sequences, np.ones(len(sequences.tokens), np.int64))
        return np.concatenate([np.zeros((0, self.settings.width), np.float32), *rows])

    def _mean_vectors(self, each: list[list[Window]]) -> Array:
        sequences = TokenBatch.of([window for own in each for window in own])
        weights = Ragged(sequences.tokens.lengths[:, None].astype(np.float32), [*map(len, each)])
        means = (weights * self._vectors(sequences)).sum() / weights.sum()
        return (
            means / np.linalg.norm(means, axis=1, keepdims=True)
            if self.settings.normalize
            else means
        )

    # Checking

    @classmethod
    def toy_task(cls, rng: Generator) -> Task:
        return Ranking()

    @classmethod
    def example(cls, rng: Generator) -> Case:
        choices = {"pooling": rng.choice(["mean", "cls", "max"]), "normalize": rng.random() < 0.5}
        return cls.example_from(
            rng, preset="tiny", width=4, hidden=2, positions=12, scale=2, **choices
        )
