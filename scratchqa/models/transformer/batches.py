"""Batches of pairs, each pair one sequence of tokens."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array, Indices
from scratchqa.models.batching import runs, shuffled_runs
from scratchqa.models.pair_batches import sample_negatives
from scratchqa.models.settings import PairwiseSettings
from scratchqa.models.spec import Prepared
from scratchqa.models.transformer.settings import TransformerSettings
from scratchqa.ragged import Ragged

# Every token's activations are kept until the batch is done, so these two bound the memory.
SCORING_TOKENS = 1_000
TRAINING_TOKENS = 3_000


class TokenBatch(NamedTuple):
    tokens: Ragged
    segments: Ragged
    targets: Array


def token_batch(data: Prepared, pairs: Indices) -> TokenBatch:
    """The batch of these pairs, with their labels."""
    tokens, segments = (sequences.take(pairs) for sequences in data.tokens)
    return TokenBatch(tokens, segments, data.targets[pairs])


def pairs_in_order(data: Prepared) -> list[TokenBatch]:
    """Every pair once, for scoring."""
    return [token_batch(data, pairs) for pairs in runs(data.tokens[0].lengths, SCORING_TOKENS)]


def shuffled_pairs(data: Prepared, pairs: Indices, size: int, rng: Generator) -> list[TokenBatch]:
    """These pairs in random order, `size` to a batch, or fewer if they are long."""
    lengths = data.tokens[0].lengths
    batches = (pairs[run] for run in shuffled_runs(len(pairs), size, rng))
    return [
        token_batch(data, batch[run])
        for batch in batches
        for run in runs(lengths[batch], TRAINING_TOKENS)
    ]


def sampled_pairs(labels: Ragged, s: TransformerSettings, rng: Generator) -> Indices:
    """For each question that has both kinds of answer, some of its pairs of each kind."""
    sampling = PairwiseSettings(positives=s.positives, negatives=s.negatives)
    groups = sample_negatives(labels, None, sampling, rng)
    return np.concatenate([pairs for both in groups for pairs in both])
