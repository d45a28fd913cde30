"""Paraphrase: Quora, MRPC and AFQMC."""

import json
import re
import tarfile

from scratchqa.data.dataset import Dataset
from scratchqa.data.example import Example, as_label
from scratchqa.data.holdout import hold_out
from scratchqa.data.named.sources import source
from scratchqa.data.readers import read_candidates
from scratchqa.data.readers.lines import read_lines

_RULE = "Each pair is one example."
_BRACKET = re.compile("-[lr][rsc]b-")  # Treebank's -LRB- and its five kin


def quora(split: str) -> Dataset:
    """The training file overlaps dev and test, so the pairs that recur there are left out."""
    if split != "train":
        rows = _rows(f"quora/{split}.tsv")
        return Dataset("quora", [_pair(a, b, label, id_) for label, a, b, id_ in rows], _RULE)
    with tarfile.open(source("quora/similiar_qqp_full.json.gz")) as archive:  # despite its name
        member = archive.extractfile(archive.getmembers()[0])
        assert member is not None  # the checksum vouches for it
        records = json.load(member)
    held = {_letters(a, b) for s in ("dev", "test") for _, a, b, _ in _rows(f"quora/{s}.tsv")}
    examples = [
        _pair(record["text_a"], record["text_b"], record["label"], str(number))
        for number, record in enumerate(records, start=1)
        if _letters(record["text_a"], record["text_b"]) not in held
    ]
    return Dataset("quora", examples, f"{_RULE} Pairs that recur in dev or test are left out.")


def mrpc(split: str) -> Dataset:
    """Dev is the part of the training file that the GLUE benchmark sets aside."""
    _header, *rows = _rows(f"mrpc/msr_paraphrase_{'test' if split == 'test' else 'train'}.txt")
    examples = [_pair(a, b, label, f"{id_a}-{id_b}") for label, id_a, id_b, a, b in rows]
    if split != "test":
        dev_ids = {"-".join(ids) for ids in _rows("mrpc/dev_ids.tsv")}
        examples = [example for example in examples if (example.id in dev_ids) == (split == "dev")]
    return Dataset("mrpc", examples, _RULE)


def afqmc(split: str) -> Dataset:
    """Its test labels are not public: its dev file serves as test, and dev is held out of train."""
    file = source("afqmc/dev.txt" if split == "test" else "afqmc/train.txt")
    dataset = read_candidates(file, columns="sentence1,sentence2,label")
    if split == "test":
        return dataset
    train, dev = hold_out(dataset)
    return train if split == "train" else dev


def _rows(name: str) -> list[list[str]]:
    """The cells of a file in which a quote is only ever a quote."""
    return [[cell.strip() for cell in line.split("\t")] for line in read_lines(source(name))]


def _pair(first: str, second: str, label: object, id_: str) -> Example:
    return Example(first, [second], [as_label(label)], id_)


def _letters(*texts: str) -> frozenset[str]:
    """What is the same about a pair in either order, raw or tokenised."""
    return frozenset(re.sub(r"[\W_]", "", _BRACKET.sub("", text.lower())) for text in texts)
