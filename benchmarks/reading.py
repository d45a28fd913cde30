"""Readers: ours after one epoch on `squad`, and the default one beside `transformers`.

python benchmarks/reading.py
"""

import numpy as np
import torch
from transformers import AutoModelForQuestionAnswering, AutoTokenizer

import scratchqa
from runs import Run, remembered
from scratchqa.pipelines.stages import READER
from scratchqa.tasks.reading import Span
from scratchqa.text import answer_f1, exact_match
from tables import publish

TRAINED = Run("reader", "squad", all_cores=True)


class Peer:
    """The default reader in `transformers`, with BERT's rule for the best span and for none."""

    def __init__(self) -> None:
        name = READER.removeprefix("hf:")
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        self.model = AutoModelForQuestionAnswering.from_pretrained(name).eval()

    @torch.inference_mode()
    def span(self, question: str, passage: str) -> Span:
        windows = {"max_length": 384, "stride": 128, "truncation": "only_second"}
        more = {"return_overflowing_tokens": True, "return_offsets_mapping": True}
        batch = self.tokenizer(
            question, passage, padding=True, return_tensors="pt", **windows, **more
        )
        logits = self.model(batch["input_ids"], batch["attention_mask"])
        no_answer, best, text = (logits.start_logits + logits.end_logits)[:, 0].min(), -np.inf, ""
        for n, offsets in enumerate(batch["offset_mapping"]):
            own = torch.tensor([side == 1 for side in batch.sequence_ids(n)])
            allowed = (own[:, None] & own).triu().tril(29)
            scores = (logits.start_logits[n, :, None] + logits.end_logits[n]).where(
                allowed, -np.inf
            )
            if scores.max() > best:
                first, last = divmod(int(scores.argmax()), len(own))
                best, text = scores.max(), passage[offsets[first, 0] : offsets[last, 1]]
        return Span(text, score=float((best - no_answer).double().sigmoid()))


def figures(trained, data) -> list[float]:
    found = scratchqa.evaluate(trained, data)
    return [found.examples, *found.metrics["model"].values(), *found.intervals["F1"]]


def peer_figures(data) -> list[float]:
    peer = Peer()
    pairs = [
        (peer.span(e.question, e.passage).decided(0.5).answer, e.answers) for e in data.examples
    ]
    return [len(pairs), *(np.mean([f(*pair) for pair in pairs]) for f in (exact_match, answer_f1))]


def main() -> None:
    cost, squad2 = TRAINED.cost(), scratchqa.load_data("squad2").sample(400)
    ours = (
        f"`train reader --data squad`: {cost['seconds'] / 60:.0f} min, {cost['bytes'] / 1e9:.1f} GB"
    )
    squad = scratchqa.load_data("squad", "test").sample(3_000)
    rows = [
        (ours, "squad", remembered("reader-squad", lambda: figures(TRAINED.folder, squad))),
        (
            "the default reader",
            "squad2",
            remembered("reader-squad2", lambda: figures(READER, squad2)),
        ),
        (
            "the same, in `transformers`",
            "squad2",
            remembered("peer-squad2", lambda: peer_figures(squad2)),
        ),
    ]
    table = [
        [
            label,
            f"`{data}`",
            f"{count:,}",
            f"{em:.3f}",
            f"{f1:.3f}",
            " to ".join(f"{x:.3f}" for x in span),
        ]
        for label, data, (count, em, f1, *span) in rows
    ]
    publish("reading", ["reader", "data", "questions", "EM", "F1", "its 95% interval"], table)


if __name__ == "__main__":
    main()
