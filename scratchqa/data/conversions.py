"""One kind of data as another, for a model that learns from that."""

from typing import Any

from scratchqa.data.collection import Collection, Query
from scratchqa.data.dataset import Dataset
from scratchqa.data.example import Example
from scratchqa.data.example_set import ExampleSet
from scratchqa.data.reading import ReadingSet
from scratchqa.text.sentences import sentence_spans
from scratchqa.text.terms import search_terms

HARD_NEGATIVES = 8  # for each query


def as_candidates(data: ExampleSet[Any], model: str) -> Dataset:
    """Any data in which there are candidates to score."""
    match data:
        case Dataset():
            return data
        case ReadingSet():
            return sentence_selection(data)
        case Collection():
            return with_hard_negatives(data)
    raise data.refusal(model, "candidates to score")


def sentence_selection(data: ReadingSet) -> Dataset:
    """Each passage's sentences are the candidates, and the one in which the answer starts is right.

    An example whose answer has no known place has no right candidate.
    """
    spans = {passage: sentence_spans(passage) for passage in {e.passage for e in data.examples}}
    examples = []
    for e in data.examples:
        answer, _ = e.span() or (-1, -1)
        sentences = [e.passage[start:end] for start, end in spans[e.passage]]
        labels = [start <= answer < end for start, end in spans[e.passage]]
        known = None if e.answers is None else labels
        examples.append(Example(e.question, sentences, known, e.id, split=e.split))
    rule = "Each question has its passage's sentences as candidates."
    return Dataset(data.name, examples, rule, vectors=data.vectors)


def as_collection(data: ReadingSet) -> Collection:
    """All the passages are searched, and a question's own is right if it has the answer."""
    ids = {
        text: str(n) for n, text in enumerate(dict.fromkeys(e.passage for e in data.examples), 1)
    }
    queries = [
        Query(e.id or str(n), e.question, {} if e.answers == () else {ids[e.passage]: 1}, e.split)
        for n, e in enumerate(data.examples, start=1)
    ]
    return Collection(
        data.name, queries, vectors=data.vectors, passages={id: text for text, id in ids.items()}
    )


def with_hard_negatives(data: Collection) -> Dataset:
    """Each query's right passages, and the wrong ones that BM25 ranks highest."""
    ids, examples = list(data.passages), []
    for query in data.labelled().examples:
        best = data.bm25.best(search_terms(query.text), HARD_NEGATIVES + len(query.relevant))
        wrong = [ids[n] for n in best if ids[n] not in query.relevant][:HARD_NEGATIVES]
        chosen = sorted([*query.relevant, *wrong])  # so that their order says nothing
        texts, labels = (
            [data.passages[id] for id in chosen],
            [id in query.relevant for id in chosen],
        )
        examples.append(Example(query.text, texts, labels, query.id, split=query.split))
    rule = "Each query has its right passages, and BM25's wrong ones."
    return Dataset(data.name, examples, rule, vectors=data.vectors)
