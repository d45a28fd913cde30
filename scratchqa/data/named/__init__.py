"""The data sets that have a name."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from scratchqa.data.dataset import Dataset
from scratchqa.data.named import answers, bundled, dialogues, entailment, paraphrases, summaries

_WITHOUT_QUORA = "hf:cross-encoder/ms-marco-MiniLM-L6-v2"  # "minilm" was trained on its duplicates


@dataclass(frozen=True)
class NamedSet:
    """How to read a split, and the conventions that go with the set."""

    read: Callable[[str], Dataset]
    vectors: str = "minilm"
    clean: bool = False

    def load(self, name: str, split: str) -> Dataset:
        """One split. The oddities of these files are known, so there is nothing to warn of."""
        dataset = self.read(split)
        return replace(dataset, name=name, warnings=(), vectors=self.vectors, clean=self.clean)


NAMED_SETS = {
    "sample": NamedSet(bundled.answers, vectors="random"),
    "sample-pairs": NamedSet(bundled.pairs, vectors="random"),
    "sample-documents": NamedSet(bundled.documents, vectors="random"),
    "sample-repairs": NamedSet(partial(bundled.chats, "repairs"), vectors="random"),
    "sample-hire": NamedSet(partial(bundled.chats, "hire"), vectors="random"),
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
}
