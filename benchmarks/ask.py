"""`ask` with its defaults, over SQuAD's dev paragraphs as files, and what each stage earns.

python benchmarks/ask.py
"""

from dataclasses import asdict
from functools import partial

import numpy as np

import more_data
import squad_documents
from runs import Run, remembered, train_all
from scratchqa.pipelines.answering import RERANKED
from scratchqa.pipelines.reranking import reranked
from scratchqa.text import answer_f1, exact_match
from tables import publish

STAGED = 500  # questions in the table of stages
PUBLISHED = [
    more_data.AP_MPCNN,
    Run("dual-entailment", "squad-sentences", ("epochs=1",)),
    more_data.XNET,
    Run("mt-hcnn", "squad-sentences", ("epochs=1",)),
]


def answers(index, name: str, examples) -> list[dict]:
    return remembered(f"ask-{name}", lambda: [asdict(index.ask(e.question)) for e in examples])


def firsts_by(run: Run, index, questions) -> list[str]:
    model = run.trained().scorer
    return [reranked(model, q, index.search(q, RERANKED))[0].source for q in questions]


def stages(index, examples, found: list[dict]) -> None:
    questions, search = [e.question for e in examples], index.first_stage
    right = [squad_documents.sources()[e.passage] for e in examples]

    def ranked(score) -> list[list[str]]:
        best = (np.argsort(-score(q), kind="stable")[:RERANKED] for q in questions)
        return [[search.passages[n].source for n in own] for own in best]

    def share(lists) -> str:
        return f"{np.mean([one in some for one, some in zip(right, lists)]):.3f}"

    searches = {
        "BM25": ranked(search.by_words),
        "the retriever": ranked(search.by_vectors),
        "both, fused": [[hit.source for hit in index.search(q, RERANKED)] for q in questions],
    }
    rows = [[label, share(x[:1] for x in lists), share(lists)] for label, lists in searches.items()]
    train_all(PUBLISHED)
    for run in PUBLISHED:
        firsts = remembered(f"ask-{run.model}", partial(firsts_by, run, index, questions))
        rows.append([f"then reranked by `{run.model}`", share([x] for x in firsts), ""])
    firsts = [[max(own["passages"], key=lambda p: p["score"])["source"]] for own in found]
    rows.append(["**then reranked by the default `transformer`**", share(firsts), ""])
    rows.append(["**and then read**", share([own["passages"][0]["source"]] for own in found), ""])
    publish(
        "ask-stages", ["stage", "the right paragraph is first", f"in the first {RERANKED}"], rows
    )


def main() -> None:
    index, examples = squad_documents.index(), squad_documents.answerable("test")
    found = answers(index, "test", examples)
    pairs = [(own["answer"] or "", e.answers) for own, e in zip(found, examples)]
    scores = [f"{np.mean([f(*pair) for pair in pairs]):.3f}" for f in (exact_match, answer_f1)]
    kinds = {
        "of these paragraphs": found,
        "of other articles": answers(index, "off-topic", squad_documents.off_topic("test")),
        "`squad2`'s unanswerable ones": answers(index, "squad2", squad_documents.unanswerable()),
    }
    rows = [
        [label, f"{len(some):,}", f"{np.mean([own['answer'] is None for own in some]):.3f}"]
        + (scores if some is found else ["", ""])
        for label, some in kinds.items()
    ]
    publish("ask", ["questions", "asked", "declined", "EM", "F1"], rows)
    stages(index, examples[:STAGED], found[:STAGED])


if __name__ == "__main__":
    main()
