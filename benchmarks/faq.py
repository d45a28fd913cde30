"""`ask` beside BM25 alone, on a FAQ made from Quora's pairs.

    python benchmarks/faq.py [dev or test]

The FAQ holds the second question of every pair. First questions are asked: as many with no known
duplicate in the FAQ as with one. It is right to give a duplicate's answer, or else to decline.
It is also right to decline the opening turns of dialogues about flights, and four random words.
"""

import sys
import time
from random import Random
from statistics import mean, median

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

import scratchqa
from quality import EXPERIMENTS
from runs import Run
from scratchqa.pipelines.questions import stems, words_of
from scratchqa.text.search import SearchIndex
from tables import publish

EACH = 1000  # questions asked with a match, and without one


def plain(question: str) -> str:
    return " ".join(words_of(question))


def terms(question: str) -> list[str]:
    """BM25 alone reads a question as it does inside `ask`."""
    return stems(words_of(question))


def known_duplicates() -> DisjointSet:
    """Questions that a chain of pairs labelled 1 connects, in any split. It only judges."""
    groups = DisjointSet()
    for split in ("train", "dev", "test"):
        for pair in scratchqa.load_data("quora", split).examples:
            first, second = plain(pair.context[0]), plain(pair.candidates[0])
            groups.add(first)
            groups.add(second)
            if pair.labels[0]:
                groups.merge(first, second)
    return groups


class Quiz:
    """Stored questions, and questions to ask, of which none is stored word for word."""

    def __init__(self, split: str) -> None:
        pairs = scratchqa.load_data("quora", split).examples
        self.groups = known_duplicates()
        stored = {plain(pair.candidates[0]): pair.candidates[0] for pair in pairs}
        asked = {plain(pair.context[0]): pair.context[0] for pair in pairs}
        covered = {self.groups[question] for question in stored}
        fresh = [question for question in asked if question not in stored]
        matched = [asked[question] for question in fresh if self.groups[question] in covered]
        unmatched = [asked[question] for question in fresh if self.groups[question] not in covered]
        self.stored = list(stored.values())
        self.asked = Random(0).sample(matched, EACH) + Random(0).sample(unmatched, EACH)
        self.has_match = np.arange(2 * EACH) < EACH
        dialogues = scratchqa.load_data("sgd-flights", split).examples
        openings = sorted({example.context[0] for example in dialogues})
        words = sorted({word for question in stored for word in question.split()})
        self.off_topic = openings, [" ".join(Random(n).sample(words, 4)) for n in range(100)]

    def shares(self, offers: list[str], answered: np.ndarray) -> list[float]:
        """Right decisions: among all questions, those with a match, and those without."""
        right = np.where(answered, self._fit(offers), ~self.has_match)
        return [right.mean(), right[self.has_match].mean(), right[~self.has_match].mean()]

    def best_threshold(self, offers: list[str], scores: np.ndarray) -> float:
        """For these very questions."""
        order = np.argsort(-scores)
        gains = np.cumsum((self._fit(offers).astype(int) - ~self.has_match)[order])
        cuts = np.flatnonzero(np.diff(scores[order], append=-np.inf))  # not inside a tie
        return scores[order][cuts[gains[cuts].argmax()]]

    def _fit(self, offers: list[str]) -> np.ndarray:
        pairs = zip(self.asked, offers)
        return np.array([self.groups.connected(plain(a), plain(b)) for a, b in pairs])


def bm25_rows(quiz: Quiz) -> dict[str, list[float]]:
    """A raw score grows with a question's length, so BM25 also gets to try a relative one."""
    index = SearchIndex([terms(question) for question in quiz.stored])

    def search(questions: list[str], relative: bool) -> tuple[list[str], np.ndarray]:
        best = [index.best(terms(question), 1)[0] for question in questions]
        offers = [quiz.stored[number] for number in best]
        raw, perfect = (
            np.array([index.scores(terms(text))[n] for text, n in zip(texts, best)])
            for texts in (questions, offers)
        )
        return offers, raw / perfect if relative else raw

    def row(relative: bool) -> list[float]:
        offers, scores = search(quiz.asked, relative)
        threshold = quiz.best_threshold(offers, scores)
        declined = [(search(asked, relative)[1] < threshold).mean() for asked in quiz.off_topic]
        return quiz.shares(offers, scores >= threshold) + declined

    return {"BM25": row(False), "BM25, relative to a perfect match": row(True)}


def ask_all(quiz: Quiz, run: Run) -> tuple[list[float], float, float]:
    """The shares of right decisions, and the seconds to start and to answer."""
    run.cost()
    start = time.perf_counter()
    faq = scratchqa.Faq(scratchqa.load(run.folder), zip(quiz.stored, quiz.stored))
    clock, replies = [time.perf_counter()], []
    for question in quiz.asked:
        replies.append(faq.ask(question))
        clock.append(time.perf_counter())
    answered = np.array([reply.answer is not None for reply in replies])
    shares = quiz.shares([reply.nearest[0].question for reply in replies], answered)
    shares += [mean(faq.ask(q).answer is None for q in asked) for asked in quiz.off_topic]
    return shares, clock[0] - start, median(np.diff(clock))


def main(split: str = "test") -> None:
    quiz = Quiz(split)
    runs = EXPERIMENTS["quora"].runs()
    shares, starts, answers = zip(*(ask_all(quiz, run) for run in runs))
    figures = {"**ask**": np.mean(shares, axis=0), **bm25_rows(quiz)}
    rows = [[label, *(f"{share:.3f}" for share in row), ""] for label, row in figures.items()]
    rows[0][-1] = f"{mean(starts):.1f} s to load, {1000 * mean(answers):.0f} ms a question"
    sizes = f"{len(quiz.stored):,} stored, {len(quiz.asked):,} asked"
    header = [sizes, "right decisions", "with a match", "without one", "off topic", "random words"]
    header.append("time")
    publish("faq" if split == "test" else None, header, rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
