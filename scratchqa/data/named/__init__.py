"""The data sets that have a name."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from scratchqa.data.dataset import Dataset
from scratchqa.data.named import answers, bundled, paraphrases, summaries

SPLITS = ("train", "dev", "test")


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
    "wikiqa": NamedSet(answers.wikiqa),
    "trecqa": NamedSet(answers.trecqa, clean=True),
    "trecqa-all": NamedSet(answers.trecqa_all, clean=True),
    "quora": NamedSet(paraphrases.quora),
    "mrpc": NamedSet(paraphrases.mrpc),
    "afqmc": NamedSet(paraphrases.afqmc, vectors="hf:google-bert/bert-base-multilingual-cased"),
    "scitldr": NamedSet(summaries.scitldr),
}
