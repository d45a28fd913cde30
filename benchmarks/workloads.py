"""What the speed benchmarks run: a model at a preset, and real batches of its data set."""

from copy import copy
from dataclasses import dataclass, replace

import numpy as np

from scratchqa import Example, load_data
from scratchqa.data.corpus import Corpus
from scratchqa.models import MODELS
from scratchqa.models.spec import DataSpec
from scratchqa.tasks import task_of
from scratchqa.text.tokens import split_words
from scratchqa.text.vector_sources import load_vectors
from scratchqa.text.vectors import RandomVectors

# For each model on word vectors, its data set and any source domain.
REAL = {
    "ap-mpcnn": ["wikiqa"],
    "dual-entailment": ["quora"],
    "xnet": ["scitldr"],
    "mt-hcnn": ["sgd-buses-small", "sgd-flights"],
}
SAMPLE = {
    "ap-mpcnn": ["sample"],
    "dual-entailment": ["sample-pairs"],
    "xnet": ["sample-documents"],
    "mt-hcnn": ["sample-hire", "sample-repairs"],
}


@dataclass
class Workload:
    name: str
    domains: list[list[Example]]  # the target, and then any source
    spec: DataSpec

    @classmethod
    def load(cls, name: str, sample: bool = False) -> "Workload":
        """The sample gets random vectors, in a table as large as the real one."""
        sets = [load_data(data, "train") for data in (SAMPLE if sample else REAL)[name]]
        vectors = RandomVectors(rows=30_522, width=384) if sample else load_vectors("minilm")
        domains = [list(data.scorable()) for data in sets]
        corpus = Corpus([example for domain in domains for example in domain])
        return cls(name, domains, DataSpec.of(task_of(sets[0]), vectors, corpus))

    def model(self, **changes):
        kind = MODELS[self.name]
        settings = kind.settings_from(changes).given_source(len(self.domains) > 1)
        return kind.build(settings, self.spec, seed=0)

    def steps(self, model, count: int, by_length: bool = False) -> list:
        """Training steps: random ones, or cuts from all along the data sorted by length."""
        rng, s = np.random.default_rng(0), model.settings
        sizes = [s.target_batch_size, s.batch_size] if len(self.domains) > 1 else [s.batch_size]
        cuts = []
        for examples, size in zip(self.domains, sizes):
            pool = [examples[i] for i in np.resize(rng.permutation(len(examples)), 32 * size)]
            pool = sorted(pool, key=_longest_text) if by_length else pool
            starts = size * ((np.arange(count) + 0.5) * 32 / count).astype(int)
            cuts.append([model.prepare(pool[start : start + size]) for start in starts])
        data = [target._replace(source=next(iter(rest), None)) for target, *rest in zip(*cuts)]
        return [model.steps(part, rng, epoch=1)[0] for part in data]

    def whole_steps(self, model, count: int, by_length: bool = False) -> list:
        """The same steps, with no batch in parts."""
        return self.steps(in_one_part(model), count, by_length)

    def to_score(self, model, pairs: int = 1_500):
        """The first examples that have about so many pairs, prepared."""
        examples = self.domains[-1]
        enough = np.searchsorted(np.cumsum([len(e.candidates) for e in examples]), pairs)
        return model.prepare(examples[: enough + 1])


def in_one_part(model):
    """A model with the same network, which splits no batch."""
    whole = copy(model)
    whole.settings = replace(model.settings, part_words=0)
    return whole


def _longest_text(example: Example) -> int:
    return max(len(split_words(text)) for text in (*example.context[-3:], *example.candidates))
