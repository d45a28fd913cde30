"""What a language model remembers of the tokens that it has read, so as to read each only once."""

from scratchqa.backend import Array, Indices, array_module
from scratchqa.ragged import Ragged


class KeyValueCache:
    """One attention layer's keys and values, for one sequence of at most `capacity` tokens.

    A token never sees a later one, so its key and its value never change once they are made.
    """

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.length = 0
        self._both: Array = None

    def extended(self, k: Array, v: Array) -> tuple[Array, Array]:
        """Add these, each (groups, new tokens, d). Returns all the keys and values so far."""
        groups, new, d = k.shape
        if self._both is None:  # all the room at once, or each token would copy those before it
            self._both = array_module(k).empty((2, groups, self.capacity, d), k.dtype)
        keys, values = self._both[0], self._both[1]
        start, self.length = self.length, self.length + new
        keys[:, start : self.length], values[:, start : self.length] = k, v
        return keys[:, : self.length], values[:, : self.length]


class Continuation(Ragged):
    """Sequences whose first `start` rows came earlier, so that `positions` counts on from there."""

    def __init__(self, values: Array, lengths: Indices, start: int) -> None:
        super().__init__(values, lengths)
        self.start = start

    @property
    def positions(self) -> Indices:
        return super().positions + self.start
