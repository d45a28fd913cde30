"""The one record that every task and every model shares."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Example:
    """A context, and the candidates to be scored in it."""

    context: Sequence[str]
    candidates: Sequence[str]
    labels: Sequence[int] | None = None
    id: str | None = None
    references: Sequence[str] = ()
    vectors: Mapping[str, Sequence[float]] = field(default_factory=dict)
