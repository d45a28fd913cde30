"""What a checkpoint's head scores, and how our outputs follow from its logits."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from scratchqa.backend import Array
from scratchqa.data.classes import class_key

# Classes whose classifier reads the pooled row of [CLS], as ours does. BertModel and the two after
# it have none, but stay in the config.json of some models that were fine-tuned from them.
_POOLED = {
    "BertForSequenceClassification",
    "BertForMultipleChoice",
    "BertModel",
    "BertForMaskedLM",
    "BertForPreTraining",
    "RobertaForSequenceClassification",
    "DistilBertForSequenceClassification",
}
_NO_AND_YES = {("negative", "positive"), ("neg", "pos"), ("wrong", "right"), ("different", "same")}
_NEGATION = r"(not|non|no|un|in|im|ir|dis)[ _-]?"


class UnsuitedHead(Exception):
    """The text says what the checkpoint has, in place of a head for the task."""


def head_matrix(config: Mapping[str, Any], logits: int, classes: Sequence[str]) -> Array:
    """The matrix that turns the head's logits into our outputs: (outputs, logits).

    Three classes or more have an output each. Two have one, the log-odds of the second.
    """
    if others := set(config.get("architectures") or ()) - _POOLED:
        raise UnsuitedHead(f"the head of a {min(others)}, which is not known to score pairs")
    identity = np.eye(logits, dtype=np.float32)
    if logits == 1:
        if len(classes) > 2:
            raise UnsuitedHead(f"a head with one score, and the data has {len(classes)} classes")
        return identity

    labels = _labels(config, logits)
    theirs, ours = _keys(labels), _keys(classes or ["0", "1"])
    if len(theirs) != len(ours) or set(theirs) != set(ours):
        wanted = f"the data's classes, {list(classes)}" if classes else "a no and a yes"
        raise UnsuitedHead(f"a head whose labels in id2label, {labels}, are not {wanted}")
    rows = identity[[theirs.index(key) for key in ours]]

    match config.get("problem_type"), logits:
        case None | "single_label_classification", 2:
            return rows[1:] - rows[:1]  # softmax([a, b])[1] = sigmoid(b - a)
        case None | "single_label_classification", _:
            return rows
        case "multi_label_classification", 2:
            return rows[1:]  # each label has a sigmoid of its own
        case problem, _:
            raise UnsuitedHead(f"a head whose problem_type is {problem}, and not one class a pair")


def own_classes(config: Mapping[str, Any], logits: int) -> tuple[str, ...]:
    """The classes that the head tells apart. One score has none, nor have a no and a yes."""
    labels = _labels(config, logits)
    return () if logits == 1 or set(_keys(labels)) == {0, 1} else tuple(labels)


def _labels(config: Mapping[str, Any], logits: int) -> list[str]:
    return [str(config.get("id2label", {}).get(str(n), f"LABEL_{n}")) for n in range(logits)]


def _keys(names: Sequence[str]) -> list[float | str]:
    """What is compared of each name. LABEL_2 is 2, and a name and its negation are 1 and 0."""
    keys = [class_key(re.sub(r"^LABEL_(?=\d+$)", "", name)) for name in names]
    if len(keys) == 2:
        first, second = map(str, keys)
        if _negates(first, second):
            return [0, 1]
        if _negates(second, first):
            return [1, 0]
    return keys


def _negates(no: str, yes: str) -> bool:
    return (no, yes) in _NO_AND_YES or bool(re.fullmatch(_NEGATION + re.escape(yes), no))
