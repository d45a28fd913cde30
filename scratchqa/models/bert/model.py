"""What the models on BERT's encoder share: its tokenizer, and its checkpoints."""

from dataclasses import asdict
from functools import cached_property
from typing import Any

import numpy as np

from scratchqa.backend import Array
from scratchqa.models import batching
from scratchqa.models.bert.batches import TokenBatch
from scratchqa.models.bert.settings import BertSettings
from scratchqa.models.initialization import MOST_UNKNOWN, MULTILINGUAL, Request, unknown_share
from scratchqa.models.pretrained import PretrainedModel
from scratchqa.models.spec import DataSpec
from scratchqa.pretrained.export import Export, encoder_export
from scratchqa.pretrained.families import ENCODERS
from scratchqa.text.pair_tokenizer import PairTokenizer
from scratchqa.utils.errors import InputError
from scratchqa.utils.nests import moved


class BertModel(PretrainedModel):
    families = ENCODERS
    scoring_words = 700
    settings: BertSettings

    @cached_property
    def tokenizer(self) -> PairTokenizer:
        if self.spec.tokenizer:
            return PairTokenizer(self.spec.tokenizer, self.settings.positions)
        return PairTokenizer.of_words(self.spec.vocabulary.counts, self.settings.positions)

    @property
    def known_words(self) -> PairTokenizer:
        return self.tokenizer

    @classmethod
    def new_spec(cls, request: Request, tokenizer: str) -> DataSpec:
        """With no checkpoint, the tokens are the words of the training data."""
        if not tokenizer:
            tokenizer = PairTokenizer.of_words(request.corpus.word_counts(), 512).description
        return DataSpec.of_tokens(request.task, tokenizer)

    def coverage(self, corpus: Any) -> str:
        if (share := unknown_share(self.tokenizer, corpus)) > MOST_UNKNOWN:
            raise InputError(
                f"The tokenizer of {self.settings.pretrained} lacks {share:.0%} of the words in "
                f"the training data. Choose another: --set pretrained={MULTILINGUAL} covers some "
                "100 languages."
            )
        return f"; {share:.1%} of the words are unknown"

    def encoder_export(self, head: str) -> Export:
        return encoder_export(head, self.pretrained_values(), asdict(self.settings), self.tokenizer)

    def each_output(self, sequences: TokenBatch, rows_each: Array) -> list[Array]:
        """For each sequence, its rows of the network's output, of which there are `rows_each`."""
        lengths, device = sequences.tokens.lengths, self.device
        order = batching.longest_first(batching.singly(np.arange(len(lengths))), lengths)
        batches = batching.evenly(self.words_at_once, order, lengths)
        found = self.outputs(lambda b: self.network(moved(sequences.take(b), device))[0], batches)
        each = [
            own
            for batch, rows in zip(batches, found)
            for own in np.split(rows, np.cumsum(rows_each[batch])[:-1])
        ]
        return [each[place] for place in np.argsort(order.values)]
