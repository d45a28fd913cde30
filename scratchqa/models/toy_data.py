"""A few made-up examples, on which a model's gradients can be checked in a moment."""

from numpy.random import Generator

from scratchqa.data import Example, ReadingExample, ReadingSet
from scratchqa.data.corpus import Corpus
from scratchqa.models.spec import DataSpec
from scratchqa.tasks import Classification, Multiclass, Ranking, Task
from scratchqa.text.vectors import RandomVectors


def some_task(rng: Generator) -> Task:
    tasks = Classification(), Ranking(), Multiclass(("a", "b", "c"))
    return tasks[rng.integers(len(tasks))]


def sentence(rng: Generator) -> str:
    return " ".join(str(word) for word in rng.integers(1, 9, size=rng.integers(1, 5)))


def toy_questions(rng: Generator) -> ReadingSet:
    """Two with an answer, and one with none."""
    passages = [f"{sentence(rng)} {sentence(rng)}" for _ in range(3)]
    answers = [[passages[0][:3]], [passages[1][:1]], []]
    examples = [ReadingExample(sentence(rng), *pair, start=0) for pair in zip(passages, answers)]
    return ReadingSet("toy", examples)


def toy_data(task: Task, rng: Generator, width: int = 3) -> tuple[DataSpec, Corpus]:
    """Sentences of a few digits, with random word vectors."""
    examples, highest = [], max(task.outputs - 1, 1)
    all_labels = [[1, 0, 0], [0, 1]] if isinstance(task, Ranking) else [[highest], [0], [1]]
    for number, labels in enumerate(all_labels):
        context = [sentence(rng) for _ in range(rng.integers(1, 4))]
        side = {"image": rng.normal(size=2).tolist()} if number != 1 else {}
        examples.append(Example(context, [sentence(rng) for _ in labels], labels, vectors=side))
    corpus, vectors = Corpus(examples), RandomVectors(rows=16, width=width)
    vectors.table /= 3  # so few entries of the usual length would saturate every tanh
    return DataSpec.of(task, vectors, corpus), corpus
