"""What the losses ask of their inputs. NumPy would broadcast most mistakes into a wrong number.

Values are looked at only on the CPU: reading them back would stall a GPU.
"""

from scratchqa.backend import Array, device_of
from scratchqa.utils.errors import InputError


def check_rows(rows: Array) -> None:
    if not rows.size:
        raise InputError("This loss is a mean over its rows, and the batch is empty. Skip it.")


def check_scores(scores: Array, others: Array) -> None:
    check_rows(scores)
    if scores.shape != others.shape:
        raise InputError(
            f"This loss takes two arrays of one shape, and not {scores.shape} and {others.shape}. "
            "Of a column of scores, as Linear(n, 1) gives, take scores[:, 0]."
        )


def check_triplets(scores: Array, triplets: Array) -> None:
    if scores.ndim != 1 or triplets.shape[1:] != (2,):
        raise InputError(
            "This loss takes scores of shape (pairs,) and places of shape (triplets, 2), and not "
            f"{scores.shape} and {triplets.shape}. To compare two arrays of scores, use Hinge."
        )


def check_binary(logits: Array, labels: Array) -> None:
    check_scores(logits, labels)
    if device_of(labels) == "cpu" and ((labels < 0) | (labels > 1)).any():
        raise InputError(
            f"Labels run from 0 to 1, and not from {labels.min()} to {labels.max()}. This loss "
            "takes the logits first, and compares their sigmoid with the labels."
        )


def check_classes(logits: Array, labels: Array) -> None:
    check_rows(logits)
    if not logits.ndim or labels.shape != logits.shape[:-1] or labels.dtype.kind not in "iu":
        raise InputError(
            "This loss takes logits with the classes on the last axis, and a whole number for each "
            f"row, and not {logits.shape} and {labels.dtype} {labels.shape}. Of one-hot labels, "
            "take labels.argmax(axis=-1)."
        )
    if device_of(labels) == "cpu" and ((labels < 0) | (labels >= logits.shape[-1])).any():
        raise InputError(
            f"Labels run from 0 to {logits.shape[-1] - 1}, not {labels.min()} to {labels.max()}."
        )
