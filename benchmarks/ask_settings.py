"""The fusion, the depths and the threshold of `ask`, on dev questions. No test question is read.

    python benchmarks/ask_settings.py

Each stage runs once, more deeply than any setting needs, and its scores are kept.
"""

from functools import partial

import numpy as np

import search
import squad_documents
from runs import remembered
from scratchqa.pipelines import answering
from scratchqa.pipelines.reranking import reranked
from scratchqa.pipelines.search import fused
from scratchqa.text import answer_f1
from tables import publish

SHARES = 0.0, 0.3, 0.4, 0.5, 0.6, 0.7, 1.0
DEPTHS = (6, 2), (10, 1), (10, 2), (10, 4)  # passages that are reranked, and read
THRESHOLDS = 0.0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5


def fusion(index) -> None:
    stage, sources = index.first_stage, squad_documents.sources()
    questions = squad_documents.answerable("dev")
    both = [(stage.by_words(e.question), stage.by_vectors(e.question)) for e in questions]
    squad, scifact = [], []
    for share in SHARES:
        firsts = [stage.passages[fused(*scores, share).argmax()].source for scores in both]
        squad.append(np.mean([first == sources[e.passage] for first, e in zip(firsts, questions)]))
        scifact.append(
            search.figures(search.untrained(), partial(fused, share=share), "train")["nDCG@10"]
        )
    rows = {
        "SQuAD: the right paragraph is first": squad,
        "SciFact's training queries: nDCG@10": scifact,
    }
    table = [[label, *(f"{x:.3f}" for x in row)] for label, row in rows.items()]
    publish("fusion", ["BM25's share", *map(str, SHARES)], table)


def evidence(index, question: str) -> list[dict]:
    """For each passage, best first: its place in the search, its log-odds, and any span."""
    hits = index.search(question, max(DEPTHS)[0])
    places = {(hit.source, hit.text): place for place, hit in enumerate(hits)}
    hits = reranked(index.stages.reranker, question, hits)
    found = [{"place": places[hit.source, hit.text], "log-odds": hit.score} for hit in hits]
    read = sorted({found.index(own) for depths in DEPTHS for own in chosen(found, *depths)})
    for n, span in zip(
        read, answering.spans_in(index.stages.reader, question, [hits[n] for n in read])
    ):
        found[n] |= {"answer": span.answer, "score": span.score}
    return found


def chosen(found: list[dict], reranked: int, read: int) -> list[dict]:
    return [own for own in found if own["place"] < reranked][:read]


def decided(
    found: list[dict], depths: tuple[int, int], temperature: float, threshold: float
) -> str:
    read = chosen(found, *depths)
    log_odds, scores = (np.array([own[key] for own in read]) for key in ("log-odds", "score"))
    confidence = answering.Evidence(read, log_odds).confidences(scores, temperature)
    return read[confidence.argmax()]["answer"] if confidence.max() >= threshold else ""


def depths_and_threshold(index) -> None:
    on, off = squad_documents.answerable("dev"), squad_documents.off_topic("dev")
    every = remembered("ask-dev", lambda: [evidence(index, e.question) for e in on + off])

    def f1(*settings) -> str:
        each = [answer_f1(decided(found, *settings), e.answers) for found, e in zip(every, on)]
        return f"{np.mean(each):.3f}"

    def declined(*settings) -> str:
        return f"{np.mean([not decided(x, *settings) for x in every[len(on) :]]):.2f}"

    header = ["F1, never declining", *(f"{a} reranked, {b} read" for a, b in DEPTHS)]
    table = [
        [f"the reader at a temperature of {t}", *(f1(d, t, 0) for d in DEPTHS)]
        for t in (1, 2, 4, 8)
    ]
    publish("ask-depths", header, table)
    settings = (answering.RERANKED, answering.READ), answering.READER_TEMPERATURE
    rows = {"F1": f1, "declined, of other articles": declined}
    table = [[label, *(f(*settings, t) for t in THRESHOLDS)] for label, f in rows.items()]
    publish("ask-threshold", ["threshold", *map(str, THRESHOLDS)], table)


if __name__ == "__main__":
    documents = squad_documents.index()
    fusion(documents)
    depths_and_threshold(documents)
