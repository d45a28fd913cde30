"""Retrieval: many passages, and queries for which a few of them are right."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from scratchqa.data.example_set import ExampleSet
from scratchqa.text.search import SearchIndex
from scratchqa.text.terms import search_terms
from scratchqa.utils.errors import InputError


@dataclass(frozen=True, slots=True)
class Query:
    """`relevant` has the id of each right passage, with its grade: 1, or more for a better one."""

    id: str
    text: str
    relevant: Mapping[str, int] = field(default_factory=dict)
    split: str | None = None

    @property
    def topic(self) -> str:
        return self.text


@dataclass(frozen=True)
class Collection(ExampleSet[Query]):
    holds = "a collection of passages with queries"

    passages: Mapping[str, str] = field(default_factory=dict, repr=False)  # by id

    @property
    def size(self) -> str:
        return f"{len(self.examples):,} queries, {len(self.passages):,} passages"

    def labelled(self) -> "Collection":
        """With only the queries that have a right passage."""
        if not (queries := [query for query in self.examples if query.relevant]):
            raise InputError(f"{self.name}: no query has a right passage. List them in qrels/.")
        return replace(self, examples=queries)

    @cached_property
    def bm25(self) -> SearchIndex:
        return SearchIndex(map(search_terms, self.passages.values()))
