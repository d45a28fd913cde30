"""Time the transformer's training step and its prediction, beside the `transformers` library's.

    python benchmarks/transformer_step.py

Both sides start from the default checkpoint, and get the same real pairs, sorted by length.
"""

import sys
import tracemalloc
from copy import deepcopy
from tempfile import TemporaryDirectory

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import BertForSequenceClassification

import scratchqa
from meters import Work
from races import all_at_once, duel, predicting, race, same_threads, training
from scratchqa import Example
from scratchqa.models.batching import singly, within
from scratchqa.models.bert.batches import TokenBatch
from tables import publish

RUN, ROUNDS = 64, 5  # two runs of so many pairs are timed: one shorter and one longer
TRAINING_SIZES, PREDICTION_SIZES = (8, 16, 32, 64), (2, 4, 8, 16, 32, 64)


class Peer:
    """Our model, exported, as a practised user of `transformers` would train it."""

    def __init__(self, trained, attention: str, device: str = "cpu") -> None:
        with TemporaryDirectory() as folder:
            scratchqa.export(trained, folder)
            load = BertForSequenceClassification.from_pretrained
            self.model = deepcopy(load(folder, attn_implementation=attention)).to(device)
        self.settings = s = trained.model.settings
        self.optimizer = torch.optim.AdamW(
            self.model.parameters(), s.learning_rate, weight_decay=s.weight_decay, fused=True
        )

    def step(self, batch: dict) -> float:
        inputs = {name: x.to(self.model.device) for name, x in batch.items()}
        labels = inputs.pop("labels")
        scores = self.model.train()(**inputs).logits[:, 0]
        loss = torch.nn.functional.binary_cross_entropy_with_logits(scores, labels)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.model.parameters(), self.settings.clip, foreach=True)
        self.optimizer.step()
        self.optimizer.zero_grad()
        return loss.item()

    @torch.inference_mode()
    def predict(self, batch: dict) -> torch.Tensor:
        inputs = {name: x.to(self.model.device) for name, x in batch.items() if name != "labels"}
        return self.model.eval()(**inputs).logits.cpu()


def padded(data, pairs: np.ndarray) -> dict:
    """Up to the batch's longest pair, before the clock starts."""
    tokens, segments = TokenBatch(*data.tokens).take(pairs)
    mask = tokens.like(np.ones_like(tokens.values))
    sequences = {"input_ids": tokens, "token_type_ids": segments, "attention_mask": mask}
    inputs = {k: pad_sequence([*map(torch.tensor, x)], True) for k, x in sequences.items()}
    return inputs | {"labels": torch.tensor(data.labels[pairs], dtype=torch.float32)}


def pairs_of(name: str) -> list[Example]:
    """A named set's training pairs; or SQuAD's questions with their passages, labelled in turn."""
    if name != "squad":
        examples = scratchqa.load_data(name, "train").scorable()
        pairs = [(e.context, text) for e in examples for text in e.candidates]
    else:
        questions = scratchqa.load_data("squad", "train").examples[::-1]
        pairs = [
            (question, passage)
            for passage, question in {e.passage: e.question for e in questions}.items()
        ]
    return [Example(context, [text], [n % 2]) for n, (context, text) in enumerate(pairs)]


def untrained(examples: list[Example], **settings):
    few = scratchqa.Dataset("few", examples[:4])
    return scratchqa.train("transformer", few, dev=few, settings={"epochs": 0, **settings})


def sorted_runs(model, examples: list[Example]):
    """Two runs of neighbours in length, from the first quartile and from the third, prepared."""
    order = np.argsort(model.prepare(examples).words, kind="stable")
    starts = len(order) // 4, 3 * len(order) // 4
    return model.prepare([examples[n] for start in starts for n in order[start : start + RUN]])


def measure(name: str) -> list[str]:
    examples = pairs_of(name)
    trained = untrained(examples)
    model, s = trained.model, trained.model.settings
    data = sorted_runs(model, examples)
    peers = {attention: Peer(trained, attention) for attention in ("sdpa", "eager")}

    def batches(size: int) -> list[np.ndarray]:
        return np.split(np.arange(2 * RUN), 2 * RUN // size)

    def against_peers(ours: Work, method: str, sizes: tuple[int, ...]) -> list[str]:
        """The peer's two best forms in a first round go on to the race."""
        theirs = {}
        for attention, peer in peers.items():
            getattr(peer, method)(padded(data, batches(2)[0]))  # to warm up
            for size in sizes:
                work = Work(getattr(peer, method), [padded(data, some) for some in batches(size)])
                theirs[f"{size}, {attention}"] = all_at_once(work)
        best = sorted(theirs, key=lambda form: theirs[form].seconds())[:2]
        found = race(ours, {form: theirs[form] for form in best}, ROUNDS)
        return [duel(found), found["torch_layout"]]

    cut = (within(s.batch_tokens, singly(pairs), data.words) for pairs in batches(s.batch_size))
    steps = [model.step(data, pairs, "cpu") for batch in cut for pairs in batch]
    return [
        f"{data.words.mean():.0f}",
        *against_peers(all_at_once(training(model, steps)), "step", TRAINING_SIZES),
        *against_peers(predicting(model, data), "predict", PREDICTION_SIZES),
    ]


def prediction_memory(examples: list[Example], blocks: int) -> str:
    """The peak of all arrays that are made to score the passages, beside the weights."""
    model = untrained(examples, pretrained="none", epochs=1, blocks=blocks).model
    data = sorted_runs(model, examples)
    tracemalloc.start()
    model.scores(data)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return f"{peak / 1e6:.0f} MB"


if __name__ == "__main__":
    print(same_threads(), file=sys.stderr)
    rows = [[name, *measure(name)] for name in ("wikiqa", "squad")]
    header = ["pairs of", "tokens", "training", "its best form", "prediction", "its best form"]
    publish("transformer-speed", header, rows)
    depths, passages = (2, 6, 24), pairs_of("squad")
    memory = ["peak memory", *(prediction_memory(passages, blocks) for blocks in depths)]
    publish("prediction-memory", ["blocks", *map(str, depths)], [memory])
