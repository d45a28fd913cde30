"""Time indexing beside sentence-transformers, and a question beside the same stages in PyTorch.

    python benchmarks/ask_speed.py

Both sides have the same checkpoints, passages and depths. PyTorch gets our BM25 and fusion for
nothing, and the fastest of several batch sizes.
"""

import sys
from functools import partial

import torch
from sentence_transformers import CrossEncoder, SentenceTransformer

import scratchqa
import squad_documents
from meters import Work, interleaved
from races import same_threads
from reading import Peer
from scratchqa.pipelines.answering import READ, RERANKED, THRESHOLD, Evidence
from scratchqa.pipelines.search import fused
from scratchqa.pipelines.stages import RERANKER, RETRIEVER
from scratchqa.text.search import best_first
from tables import publish

PASSAGES, QUESTIONS, ROUNDS = 130, 8, 3


def indexing(index, embedder) -> dict[str, float]:
    texts = {name: text for text, name in list(squad_documents.sources().items())[::16][:PASSAGES]}
    retriever = index.stages.loaded(RETRIEVER)
    sides = {"ours": Work(partial(scratchqa.Index, retriever=retriever), [texts])}
    for size in 8, 32:
        sides[f"{size} at a time"] = Work(
            partial(embedder.encode, batch_size=size), [[*texts.values()]]
        )
    return {side: ms / len(texts) for side, ms in interleaved(sides, ROUNDS).items()}


def asking(index, embedder) -> dict[str, float]:
    search, reranker, reader = index.first_stage, CrossEncoder(RERANKER.removeprefix("hf:")), Peer()
    vectors = torch.tensor(search.vectors)

    def ask(question: str, size: int) -> str:
        by_vectors = vectors @ embedder.encode(question, convert_to_tensor=True)
        best = best_first(fused(search.by_words(question), by_vectors.numpy()), RERANKED)
        texts = [search.passages[n].text for n in best]
        scores = reranker.predict([(question, text) for text in texts], batch_size=size)
        order, spans = best_first(scores, READ), []
        evidence = Evidence(order, scores[order])
        for n in order:  # one at a time, so that it stops as soon as it can
            spans.append(reader.span(question, texts[n]))
            confidence = evidence.confidences([span.score for span in spans])
            if not evidence.could_beat(max(THRESHOLD, *confidence), after=len(spans)):
                return spans[confidence.argmax()].answer

    questions = [e.question for e in squad_documents.answerable("dev")[:QUESTIONS]]
    sides = {f"{size} at a time": Work(partial(ask, size=size), questions) for size in (2, 5)}
    return interleaved({"ours": Work(index.ask, questions), **sides}, ROUNDS)


def row(label: str, found: dict[str, float]) -> list[str]:
    ours, best = found.pop("ours"), min(found, key=found.get)
    return [label, f"{ours:.0f} ms", f"{found[best]:.0f} ms, {best}", f"{found[best] / ours:.2f}"]


if __name__ == "__main__":
    print(same_threads(), file=sys.stderr)
    both = squad_documents.index(), SentenceTransformer(RETRIEVER.removeprefix("hf:"))
    rows = [row("indexing a passage", indexing(*both)), row("a question", asking(*both))]
    publish("ask-speed", ["", "ours", "PyTorch", "our speed, to theirs"], rows)
