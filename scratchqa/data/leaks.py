"""Two ways in which data can give its answers away: by repeats, and by the order of candidates."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from random import Random

import numpy as np

from scratchqa.backend import Indices
from scratchqa.data.example import Example

_TOO_MANY_FOR_CHANCE = 10  # examples
_TELLING = 0.6  # of the way from chance to always. WikiQA's first sentences come to about half that


def text_key(texts: Iterable[str]) -> tuple[str, ...]:
    """What is the same for all ways to write these texts, in any case and spacing."""
    return tuple(" ".join(texts).casefold().split())


def unseen(examples: Sequence[Example], seen: Iterable[Example], mirrors: bool) -> list[Example]:
    """The examples that repeat none of `seen`. With `mirrors`, a pair (b, a) repeats (a, b)."""

    def key(example: Example) -> Hashable:
        context = text_key(example.context)
        candidates = frozenset(text_key([text]) for text in example.candidates)
        return candidates | {context} if mirrors else (context, candidates)

    known = set(map(key, seen))
    return [example for example in examples if key(example) not in known]


def telling_place(examples: Iterable[Example]) -> str:
    """Where the file puts right candidates too regularly to be a text's own order, if anywhere.

    That is "first", "last" or such as "in place 3". Labels from references were not put anywhere.
    """
    mixed = [e.labels for e in examples if e.labels and len(set(e.labels)) > 1 and not e.references]
    right: Counter[str] = Counter()
    for labels in mixed:
        right.update(_place_name(n) for n, label in enumerate(labels) if label)
        right["last"] += labels[-1]
    chance = sum(sum(labels) / len(labels) for labels in mixed)
    too_often = max(_TOO_MANY_FOR_CHANCE, chance + _TELLING * (len(mixed) - chance))
    return next((place for place, count in right.most_common(1) if count >= too_often), "")


def shuffled(examples: Iterable[Example]) -> tuple[list[Example], Indices]:
    """Each example with its candidates in a random order, which is the same each time.

    Also returns, for all candidates end to end, where each was before.
    """
    rng, changed = Random(0), []
    places: list[int] = []
    for example in examples:
        order = rng.sample(range(len(example.candidates)), len(example.candidates))
        labels = example.labels and [example.labels[n] for n in order]
        candidates = [example.candidates[n] for n in order]
        changed.append(replace(example, candidates=candidates, labels=labels))
        places += [len(places) + n for n in order]
    return changed, np.array(places)


def _place_name(position: int) -> str:
    return f"in place {position + 1}" if position else "first"
