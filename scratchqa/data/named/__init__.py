"""The data sets that have a name."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from scratchqa.data.dataset import Dataset
from scratchqa.data.example_set import ExampleSet
from scratchqa.data.named import (
    answers,
    bundled,
    dialogues,
    entailment,
    paraphrases,
    plays,
    reading,
    retrieval,
    summaries,
)
from scratchqa.data.splits import SPLITS
from scratchqa.utils.errors import InputError

_WITHOUT_QUORA = "hf:cross-encoder/ms-marco-MiniLM-L6-v2"  # "minilm" was trained on its duplicates


@dataclass(frozen=True)
class NamedSet:
    """How to read a split, and the conventions that go with the set."""

    read: Callable[[str], ExampleSet[Any]]
    vectors: str = "minilm"
    clean: bool = False
    splits: tuple[str, ...] = SPLITS

    def load(self, name: str, split: str) -> ExampleSet[Any]:
        """One split. The oddities of these files are known, so there is nothing to warn of."""
        if split not in self.splits:
            raise InputError(f"{name} has no split {split!r}: it serves only as a test set.")
        found = replace(self.read(split), name=name, warnings=())
        found = replace(found, vectors=self.vectors)
        return replace(found, clean=self.clean) if isinstance(found, Dataset) else found


NAMED_SETS = {
    "sample": NamedSet(bundled.answers, vectors="random"),
    "sample-pairs": NamedSet(bundled.pairs, vectors="random"),
    "sample-documents": NamedSet(bundled.documents, vectors="random"),
    "sample-repairs": NamedSet(partial(bundled.chats, "repairs"), vectors="random"),
    "sample-hire": NamedSet(partial(bundled.chats, "hire"), vectors="random"),
    "sample-reading": NamedSet(bundled.reading, vectors="random"),
    "sample-collection": NamedSet(bundled.collection, vectors="random"),
    "wikiqa": NamedSet(answers.wikiqa),
    "trecqa": NamedSet(answers.trecqa, clean=True),
    "trecqa-all": NamedSet(answers.trecqa_all, clean=True),
    "quora": NamedSet(paraphrases.quora, vectors=_WITHOUT_QUORA),
    "mrpc": NamedSet(paraphrases.mrpc),
    "afqmc": NamedSet(paraphrases.afqmc, vectors="hf:google-bert/bert-base-multilingual-cased"),
    "sick": NamedSet(entailment.sick),
    "scitldr": NamedSet(summaries.scitldr),
    "sgd-flights": NamedSet(partial(dialogues.sgd, "Flights")),
    "sgd-buses": NamedSet(partial(dialogues.sgd, "Buses")),
    "sgd-buses-small": NamedSet(partial(dialogues.sgd, "Buses", most=20)),
    "sgd-cars-small": NamedSet(partial(dialogues.sgd, "RentalCars", most=20)),
    "squad": NamedSet(reading.squad),
    "squad-sentences": NamedSet(reading.squad_sentences),
    "squad2": NamedSet(partial(reading.whole, "squad2/dev-v2.0.json"), splits=("test",)),
    "xquad": NamedSet(partial(reading.whole, "xquad/xquad.en.json"), splits=("test",)),
    "xquad-zh": NamedSet(partial(reading.whole, "xquad/xquad.zh.json"), splits=("test",)),
    "policyqa": NamedSet(reading.policyqa),
    "scifact": NamedSet(retrieval.scifact),
    "tinyshakespeare": NamedSet(plays.tinyshakespeare),
}
