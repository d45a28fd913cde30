"""Batches of pairs, each pair one sequence of tokens."""

from typing import NamedTuple

from scratchqa.backend import Indices
from scratchqa.models.spec import Prepared
from scratchqa.ragged import Ragged


class TokenBatch(NamedTuple):
    tokens: Ragged
    segments: Ragged


def token_batch(data: Prepared, pairs: Indices) -> TokenBatch:
    return TokenBatch(*(sequences.take(pairs) for sequences in data.tokens))
