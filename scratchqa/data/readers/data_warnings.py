"""What is allowed in a file of any format, yet more often a mistake than meant."""

from collections import Counter
from collections.abc import Iterator

from scratchqa.data.dataset import Dataset
from scratchqa.data.leaks import telling_place


def data_warnings(dataset: Dataset) -> Iterator[str]:
    """Warnings about examples that were read without fault."""
    examples = dataset.examples
    named = [(example.id or str(n), example) for n, example in enumerate(examples, start=1)]
    suspects = {
        "Examples with no candidate": [name for name, e in named if not e.candidates],
        "Examples with a blank candidate": [
            name for name, e in named if not all(map(str.strip, e.candidates))
        ],
        "Ids that several examples share": [
            id_ for id_, count in Counter(e.id for e in examples).items() if id_ and count > 1
        ],
    }
    for trouble, ids in suspects.items():
        if ids:
            yield f"{trouble}: {len(ids):,} (the first is {ids[0]!r})."

    labels = [list(example.labels) for example in examples if example.labels]
    if len(classes := {label for row in labels for label in row}) == 1:
        name = dataset.classes[classes.pop()] if dataset.classes else classes.pop()
        yield f"Every label is {name!r}. A model needs both classes to learn from."
    if place := telling_place(examples):
        yield f"Right candidates mostly come {place}, so their position gives them away."
