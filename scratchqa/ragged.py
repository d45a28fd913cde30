"""A batch of sequences, without padding."""

import operator
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from scratchqa.backend import Array, Indices, array_module, is_array, uploaded
from scratchqa.functions import scatter_sum


def _on_values(function: Callable[..., Array]) -> Callable[..., "Ragged"]:
    """An operator that acts on `values`, and keeps the lengths."""
    return lambda self, *others: self._apply(function, self, *others)


class Ragged:
    """The rows of several sequences end to end, and the length of each.

    Sentences of 2, 0 and 3 words, with vectors of width d, are `values` of shape (5, d) and
    `lengths` [2, 0, 3]. There is no padding, so there is no mask to forget. `values` may be on
    either device; `lengths` is always on the host. The gradient of a Ragged is a Ragged.

    Arithmetic, `@` and element-wise functions such as `np.exp` act on `values`, and give a Ragged.
    """

    __slots__ = ("__dict__", "__weakref__", "uploads")  # a cache is not among its `vars`

    def __init__(self, values: Array, lengths: ArrayLike | None = None) -> None:
        if lengths is None:
            raise TypeError("Write Ragged(values, lengths), or Ragged.of(sequences).")
        self.values: Array = values if is_array(values) else np.asarray(values)
        self.lengths: Indices = np.asarray(lengths, dtype=np.int64)
        self.uploads: dict[Any, Sequence[Array]] = {}  # what `indices` has sent to a GPU
        if self.lengths.ndim != 1 or (self.lengths < 0).any():
            raise ValueError(f"Lengths must be a list of numbers from 0 up, not {lengths!r}.")
        if self.lengths.sum() != len(self.values):
            raise ValueError(
                f"The lengths add up to {self.lengths.sum()}, but values has "
                f"{len(self.values)} rows."
            )

    @classmethod
    def of(cls, sequences: Sequence[Array]) -> "Ragged":
        """Lay one or more arrays end to end."""
        xp = array_module(sequences[0])
        filled = [rows for rows in sequences if len(rows)]  # a bare [] would make ids floats
        return cls(xp.concatenate(filled or sequences), [len(rows) for rows in sequences])

    @classmethod
    def joined(cls, *batches: "Ragged") -> "Ragged":
        """The sequences of several batches, as one batch."""
        values = array_module(batches[0].values).concatenate([batch.values for batch in batches])
        return cls(values, np.concatenate([batch.lengths for batch in batches]))

    def like(self, values: Array) -> "Ragged":
        """Other values, cut into sequences of the same lengths."""
        if type(values) is type(self.values) and len(values) == len(self.values):
            other = object.__new__(Ragged)  # the lengths need no second check
            other.values, other.lengths = values, self.lengths
        else:
            other = Ragged(values, self.lengths)
        other.uploads = self.uploads
        return other

    def indices(self, make: Callable[["Ragged"], Sequence[Any]], xp: Any) -> Sequence[Array]:
        """`make(self)`, which may read only the lengths, as arrays of the module xp.

        They go to a GPU once, for this Ragged and all that are `like` it.
        """
        if xp is np:
            return make(self)
        if make not in self.uploads:
            self.uploads[make] = uploaded(xp, *make(self))
        return self.uploads[make]

    @property
    def starts(self) -> Indices:
        """For each sequence, its first row: [0, 2, 2] for lengths [2, 0, 3]."""
        return np.cumsum(self.lengths) - self.lengths

    @property
    def owners(self) -> Indices:
        """For each row, its sequence: [0, 0, 2, 2, 2] for lengths [2, 0, 3]."""
        return np.repeat(np.arange(len(self)), self.lengths)

    @property
    def positions(self) -> Indices:
        """For each row, its place in its sequence: [0, 1, 0, 1, 2] for lengths [2, 0, 3]."""
        return np.arange(len(self.values)) - np.repeat(self.starts, self.lengths)

    def sum(self) -> Array:
        """One row for each sequence: the sum of its rows, or zeros if it has none."""
        (owners,) = self.indices(owners_of, array_module(self.values))
        return scatter_sum(self.values, owners, len(self))

    def maxima(self) -> Array:
        """One row for each sequence: the largest of each column, or -inf if it has no rows."""
        xp, row = array_module(self.values), self.values.shape[1:]
        if xp is not np and self.values.dtype == np.float64:  # CuPy's `at` would round to float32
            padded = xp.full((len(self), int(self.lengths.max(initial=1)), *row), -np.inf)
            padded[tuple(uploaded(xp, self.owners, self.positions))] = self.values
            return padded.max(axis=1)
        largest = xp.full((len(self), *row), -np.inf, self.values.dtype)
        with np.errstate(invalid="ignore"):  # like `max`, pass a NaN on in silence
            xp.maximum.at(largest, *self.indices(owners_of, xp), self.values)
        return largest

    def spread(self, summary: Array) -> Array:
        """Repeat row s of `summary` for every row of sequence s: the backward pass of `sum`."""
        (owners,) = self.indices(owners_of, array_module(summary))
        return summary[owners]

    def rows(self, chosen: Indices) -> Indices:
        """The row numbers of the chosen sequences: [2, 3, 4, 0, 1] for [2, 0] of [2, 0, 3]."""
        lengths = self.lengths[chosen]
        shifts = self.starts[chosen] - (np.cumsum(lengths) - lengths)
        rows: Indices = np.arange(lengths.sum()) + np.repeat(shifts, lengths)
        return rows

    def take(self, chosen: Indices) -> "Ragged":
        """The chosen sequences, in the order given. One may be chosen more than once."""
        xp, rows = array_module(self.values), Ragged(self.rows(chosen), self.lengths[chosen])
        if xp is not np:  # the owners are nearly always needed next
            rows.values, *rows.uploads[owners_of] = uploaded(xp, rows.values, rows.owners)
        return rows.like(self.values[rows.values])

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, index: int) -> Array:
        start = self.starts[index]
        return self.values[start : start + self.lengths[index]]

    def __iter__(self) -> Iterator[Array]:
        for start, length in zip(self.starts.tolist(), self.lengths.tolist()):
            yield self.values[start : start + length]

    def __repr__(self) -> str:
        return f"Ragged({self.values!r}, lengths={self.lengths.tolist()})"

    __add__ = __radd__ = _on_values(operator.add)
    __mul__ = __rmul__ = _on_values(operator.mul)
    __sub__, __rsub__ = _on_values(operator.sub), _on_values(lambda x, y: y - x)
    __truediv__, __rtruediv__ = _on_values(operator.truediv), _on_values(lambda x, y: y / x)
    __pow__, __matmul__ = _on_values(operator.pow), _on_values(operator.matmul)
    __neg__, __abs__ = _on_values(operator.neg), _on_values(operator.abs)
    __lt__, __le__ = _on_values(operator.lt), _on_values(operator.le)
    __gt__, __ge__ = _on_values(operator.gt), _on_values(operator.ge)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if method != "__call__" or "out" in options:
            raise TypeError(
                f"This use of np.{ufunc.__name__} needs an array, and not a Ragged. Give it "
                "x.values, or pool each sequence with x.sum(), MeanPool or MaxPool."
            )
        return self._apply(lambda *arrays: ufunc(*arrays, **options), *inputs)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if len(set(self.lengths.tolist())) > 1:
            raise ValueError(
                "A Ragged whose sequences differ in length is no array. Compute on its .values, "
                "and wrap the result with .like()."
            )
        return np.array(list(self), dtype)

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> NoReturn:
            message = f"'Ragged' object has no attribute {name!r}"
            if hasattr(np.ndarray, name):
                message += f". Of all its rows, write x.values.{name}"
            raise AttributeError(message)

    def _apply(self, function: Callable[..., Array], *inputs: Any) -> "Ragged":
        for other in inputs:
            if isinstance(other, Ragged) and not np.array_equal(other.lengths, self.lengths):
                raise ValueError(
                    f"Raggeds with lengths {self.lengths} and {other.lengths} cannot be combined "
                    "row by row. Pool each first, or align one to the other with SoftAlignment."
                )
        return self.like(function(*map(values_of, inputs)))


def owners_of(x: Ragged) -> list[Indices]:
    """The indices that `sum`, `maxima` and `spread` need."""
    return [x.owners]


def values_of(x: Any) -> Any:
    """The rows of a Ragged. Anything else is left as it is."""
    return x.values if isinstance(x, Ragged) else x
