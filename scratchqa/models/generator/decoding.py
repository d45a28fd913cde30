"""Decoding: writing one token at a time, each chosen from the logits that the last one gave."""

from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array, to_device
from scratchqa.layer import forward_only
from scratchqa.layers.attention.key_value_cache import KeyValueCache
from scratchqa.models.generator.network import Batch, Network
from scratchqa.models.model import finite
from scratchqa.ragged import Ragged
from scratchqa.utils.errors import InputError
from scratchqa.utils.nests import sent

_TOKENS_AT_ONCE = 512  # of a prompt, which bounds the memory that attention needs


@dataclass(frozen=True)
class Sampling:
    """How a token is chosen. At a temperature of 0 it is the likeliest, as in greedy decoding."""

    temperature: float = 0.0
    top_p: float = 1.0

    def __post_init__(self) -> None:
        if not 0 <= self.temperature < np.inf:
            raise InputError(f"The temperature is a number from 0 up, and not {self.temperature}.")
        if not 0 < self.top_p <= 1:
            raise InputError(f"top-p is above 0 and at most 1, and not {self.top_p}.")

    def choose(self, logits: Array, rng: Generator) -> int:
        if self.temperature == 0:
            return int(logits.argmax())
        return int(rng.choice(len(logits), p=self.probabilities(logits)))

    def probabilities(self, logits: Array) -> Array:
        """softmax(logits / temperature), among the fewest tokens that add up to top_p."""
        with np.errstate(over="ignore"):  # near a temperature of 0, all but the best go to -inf
            p = np.exp((logits.astype(np.float64) - logits.max()) / self.temperature)
        p /= p.sum()
        if self.top_p < 1:
            order = np.argsort(-p, kind="stable")
            p[order[np.searchsorted(np.cumsum(p[order]), self.top_p) + 1 :]] = 0
        return p / p.sum()


def decoded(
    network: Network,
    prompt: Sequence[int],
    most: int,
    stop: Container[int],
    choose: Callable[[Array], int],
    device: str,
) -> Iterator[int]:
    """The tokens that follow the prompt, up to a stop token, which is left out."""
    caches = [KeyValueCache(len(prompt) + most) for _ in network.blocks]
    unread = prompt
    for _ in range(most):
        token = choose(next_logits(network, unread, caches, device))
        if token in stop:
            return
        yield token
        unread = [token]  # the caches have all that attention needs of the earlier ones


def next_logits(
    network: Network, tokens: Sequence[int], caches: Sequence[KeyValueCache], device: str
) -> Array:
    """Read these tokens after those in the caches. Returns the logits of the next, on the host."""
    with forward_only():
        for start in range(0, len(tokens), _TOKENS_AT_ONCE):
            some = np.array(tokens[start : start + _TOKENS_AT_ONCE])
            batch = Batch(Ragged(some, [len(some)]), np.array([len(some) - 1]))
            logits, _ = network(sent(batch, device), caches)
    return finite(to_device(logits, "cpu")[0])
