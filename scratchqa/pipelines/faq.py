"""Answering from a FAQ: BM25 retrieves stored questions, and a model verifies them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from reprlib import repr as brief

from scratchqa.data.readers.faq import read_faq
from scratchqa.models.mt_hcnn.model import MTHCNN
from scratchqa.models.trained import Trained
from scratchqa.pipelines.questions import Words, on_topic, standard_form, stems, words_of
from scratchqa.text.search import SearchIndex
from scratchqa.utils.errors import InputError, warn

SHORTLIST = 3  # stored questions that the model reads: more find more matches, and more false ones
RETRIEVING_TURNS = 2  # with the last so many turns, the question retrieves as many again


@dataclass(frozen=True)
class Match:
    """A stored question, its answer, and the probability that it means what was asked."""

    question: str
    answer: str
    probability: float


@dataclass(frozen=True)
class Reply:
    """`answer` is that of `nearest[0]`, or None if even its probability is below the threshold."""

    question: str
    answer: str | None
    nearest: tuple[Match, ...]


class Faq:
    """Stored questions and their answers, from a file or from (question, answer) pairs.

    Unless a `threshold` is given, it is the one that the model chose on its dev data, but at least
    0.5: an answer should be likelier right than wrong, whatever suited a balanced set of pairs.
    """

    def __init__(
        self,
        trained: Trained,
        entries: str | Path | Mapping[str, str] | Iterable[tuple[str, str]],
        *,
        threshold: float | None = None,
        columns: str | None = None,
        encoding: str = "utf-8",
    ) -> None:
        trained.need_one_score("a FAQ")
        if not trained.model.gives_probabilities:
            raise InputError(
                f"This {trained.model.name} only ranks, so it cannot tell when no stored question "
                "fits. Train one on pairs, as in 'scratchqa train dual-entailment --data quora'."
            )
        if threshold is not None and not 0 <= threshold <= 1:
            raise InputError(f"The threshold is a probability, from 0 to 1, and not {threshold}.")
        self.trained = trained
        self.threshold = max(trained.threshold, 0.5) if threshold is None else threshold
        self.warnings: list[str] = []
        if isinstance(entries, str | Path):
            entries, self.warnings = read_faq(Path(entries), columns, encoding)
        elif isinstance(entries, Mapping):
            entries = entries.items()
        self._entries = self._by_words(entries)
        self._words = list(self._entries)
        self._index = SearchIndex(list(map(stems, self._words)))
        for warning in self.warnings:
            warn(warning)

    def ask(self, question: str, turns: Sequence[str] = ()) -> Reply:
        """Answer or decline. `turns` are the conversation so far, earliest first.

        Case and punctuation make no difference. A stored question with the very same words has
        probability 1, and one with no content word in common has 0.
        """
        if not question.strip():
            raise InputError("The question is blank.")
        words, turns = words_of(question), [turns] if isinstance(turns, str) else list(turns)
        in_context = words_of(" ".join(turns[-RETRIEVING_TURNS:])) + words
        shortlist = self._retrieve(words, in_context)
        if isinstance(self.trained.model, MTHCNN):
            context, topic = [*turns, standard_form(words)], in_context
        else:  # any other model would take the turns for part of the question
            context, topic = [standard_form(words)], words
        scores = self.trained.score(context, list(map(standard_form, shortlist)))
        found = {s: p if on_topic(topic, s) else 0.0 for s, p in zip(shortlist, scores)}
        if words in self._entries:
            found[words] = 1.0
        ranked = sorted(found, key=lambda stored: -found[stored])
        nearest = tuple(Match(*self._entries[stored], found[stored]) for stored in ranked)
        sure = 0 < nearest[0].probability >= self.threshold
        return Reply(question, nearest[0].answer if sure else None, nearest)

    def _retrieve(self, *queries: Words) -> list[Words]:
        numbers = (n for query in queries for n in self._index.best(stems(query), SHORTLIST))
        return [self._words[number] for number in dict.fromkeys(numbers)]

    def _by_words(self, entries: Iterable[tuple[str, str]]) -> dict[Words, tuple[str, str]]:
        """Questions with the same words cannot be told apart, so the first stands for all."""
        kept: dict[Words, tuple[str, str]] = {}
        wordless, shadowed = [], []
        for question, answer in map(_checked, entries):
            if not (words := words_of(question)):
                wordless.append(question)
            elif kept.setdefault(words, (question, answer))[1] != answer:
                shadowed.append(question)
        if not kept:
            raise InputError("The FAQ has no entries with words in their questions.")
        if wordless:
            self.warnings.append(
                f"Questions with no words: {len(wordless):,} (the first is {wordless[0]!r}). "
                "They are left out."
            )
        if shadowed:
            self.warnings.append(
                f"Questions that recur with another answer: {len(shadowed):,} (the first is "
                f"{shadowed[0]!r}). The earliest answer is given."
            )
        return kept


def _checked(entry: object) -> tuple[str, str]:
    match entry:
        case [str(question), str(answer)] if question.strip() and answer.strip():
            return question, answer
    raise InputError(f"An entry is a pair of texts, (question, answer), and not {brief(entry)}.")
