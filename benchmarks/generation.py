"""The generator: pretraining on Tiny Shakespeare, and answering SQuAD beside the span reader.

python benchmarks/generation.py
"""

import time
from functools import partial

import numpy as np

import scratchqa
import squad_documents
from runs import Run, remembered
from scratchqa import ReadingSet
from scratchqa.models import LanguageModel
from scratchqa.pipelines.stages import READER
from scratchqa.text import answer_f1, exact_match
from scratchqa.text.answer_metrics import answer_words
from tables import publish

CHECKPOINT = LanguageModel.presets["default"].pretrained
SHAKESPEARE = Run("generator", "tinyshakespeare", ("preset=small",), all_cores=True)
TUNED = Run("generator", "squad", all_cores=True)
FEW = 50  # questions for the untuned model, whose long answers are slow


def cost_of(run: Run) -> str:
    cost = run.cost()
    return f"{cost['seconds'] / 60:.1f} min, {cost['bytes'] / 1e9:.1f} GB"


def shakespeare() -> None:
    found = scratchqa.evaluate(SHAKESPEARE.trained(), "tinyshakespeare", "dev").metrics
    rows = {"`--set preset=small`": ("model", cost_of(SHAKESPEARE)), "bigrams": ("bigrams", "")}
    table = [
        [label, f"{found[name]['loss']:.3f}", f"{found[name]['perplexity']:.2f}", cost]
        for label, (name, cost) in rows.items()
    ]
    publish("shakespeare", ["", "dev loss", "perplexity", "training"], table)


def timed(answer, examples) -> dict:
    start = time.perf_counter()
    return {"answers": answer(examples), "seconds": (time.perf_counter() - start) / len(examples)}


def with_passage(source, examples) -> list[str]:
    """No model may decline, since every question has an answer."""
    spans = scratchqa.load(source).model.predict_set(ReadingSet("squad", examples))
    return [span.answer for span in spans]


def with_no_passage(examples) -> list[str]:
    trained, brevity = scratchqa.load(CHECKPOINT), "Answer the question in a few words."
    most = trained.model.settings.longest_answer
    chats = (
        [{"role": "system", "content": brevity}, {"role": "user", "content": e.question}]
        for e in examples
    )
    return [trained.generate(chat, most) for chat in chats]


def row(label: str, found: dict, examples) -> list[str]:
    pairs = list(zip(found["answers"], examples))
    scores = (
        np.mean([f(answer, e.answers) for answer, e in pairs]) for f in (exact_match, answer_f1)
    )
    spaced = ([f" {' '.join(answer_words(text))} " for text in (a, e.passage)] for a, e in pairs)
    copied = np.mean([answer in passage for answer, passage in spaced])
    return [
        label,
        f"{len(pairs):,}",
        *(f"{x:.3f}" for x in (*scores, copied)),
        f"{found['seconds']:.2f} s",
    ]


def squad() -> None:
    every = squad_documents.answerable("test")
    ways = {
        "the generator, with no passage": ("closed-book", with_no_passage, every[:FEW]),
        "with the passage": ("untuned", partial(with_passage, CHECKPOINT), every[:FEW]),
        f"**and after LoRA** ({cost_of(TUNED)})": (
            "tuned",
            partial(with_passage, TUNED.folder),
            every,
        ),
        "the default span reader": ("span", partial(with_passage, READER), every),
    }
    rows = [
        row(label, remembered(f"answers-{name}", partial(timed, answer, examples)), examples)
        for label, (name, answer, examples) in ways.items()
    ]
    publish("generation", ["", "questions", "EM", "F1", "found in the passage", "a question"], rows)


if __name__ == "__main__":
    shakespeare()
    squad()
