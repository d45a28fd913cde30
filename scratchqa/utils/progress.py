"""What training tells the user while it runs. It all goes to standard error."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Progress:
    """Lines of text, and a bar where someone is watching. If not `shown`, nothing."""

    shown: bool

    def say(self, line: str) -> None:
        if self.shown:
            print(line, file=sys.stderr, flush=True)

    def track(self, steps: Sequence[T], title: str) -> Iterable[T]:
        if not (self.shown and sys.stderr.isatty()):
            return steps
        from rich.console import Console
        from rich.progress import track

        return track(steps, title, console=Console(stderr=True), transient=True)
