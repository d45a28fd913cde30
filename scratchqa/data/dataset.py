"""A list of examples, with what is known about it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from scratchqa.data.example import Example
from scratchqa.data.example_set import ExampleSet
from scratchqa.text.rouge import greedy_choice
from scratchqa.utils.errors import InputError

MOST_LABELLED = 10  # sentences of one document, when labels come from references


@dataclass(frozen=True)
class Dataset(ExampleSet[Example]):
    """Contexts, each with its candidates.

    `clean` is TrecQA's convention: a question counts only if it has a wrong answer as well as a
    right one. `classes` are the names of the labels 0, 1, 2 and so on, where those mean something
    other than wrong and right.
    """

    holds = "candidates to score"

    clean: bool = False
    classes: Sequence[str] = ()

    def __post_init__(self) -> None:
        highest = max((label for e in self.examples for label in e.labels or ()), default=0)
        numbers = range(highest + 1) if highest > 1 else ()
        object.__setattr__(self, "classes", tuple(map(str, self.classes or numbers)))
        if self.classes and highest >= len(self.classes):
            raise InputError(f"{self.name} has the label {highest}, and no class of that number.")
        if len(self.classes) > 2 and self.task != "classification":
            raise InputError(
                f"{self.name} has examples with several candidates, which are ranked as right or "
                f"wrong. For {len(self.classes)} classes, give each example one candidate."
            )

    @property
    def task(self) -> Literal["classification", "ranking"]:
        """With one candidate an example, there is nothing to rank: the question is yes or no."""
        pairs = all(len(example.candidates) == 1 for example in self.examples)
        return "classification" if pairs else "ranking"

    @property
    def has_references(self) -> bool:
        """Does every example come with a summary, against which to take ROUGE?"""
        return all(example.references for example in self.examples)

    def scorable(self) -> list[Example]:
        """The examples that a metric can judge: no order is good without a right answer.

        Those with references and no labels are labelled here, by what raises ROUGE most.
        """
        examples = list(map(_labelled, self.examples))
        for number, example in enumerate(examples, start=1):
            if example.labels is None:
                raise InputError(
                    f"{self.name}: example {example.id or number!r} has no labels, which training "
                    "and evaluation need. Add them, or name their column with --columns label=NAME."
                )
        needed = set() if self.task == "classification" else {0, 1} if self.clean else {1}
        kept = [example for example in examples if needed <= set(example.labels or ())]
        if not kept:
            wanted = "both a right and a wrong candidate" if self.clean else "a right candidate"
            raise InputError(f"{self.name}: no example has {wanted}. Label the right ones 1.")
        return kept


def _labelled(example: Example) -> Example:
    if example.labels is not None or not example.references:
        return example
    chosen = greedy_choice(example.candidates, example.references, MOST_LABELLED)
    return replace(example, labels=[int(i in chosen) for i in range(len(example.candidates))])
