"""Answering questions from a user's own documents.

documents ─ passages ─┬─ BM25 ──────┬─ the best few ─ reranker ─ reader or generator ─ an answer
question ─────────────┴─ retriever ─┘
"""

import os
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path

from scratchqa.data.example import checked_texts
from scratchqa.layer import Layer
from scratchqa.models import Retriever
from scratchqa.models.replacement import as_classes
from scratchqa.pipelines import answering, indexing
from scratchqa.pipelines.answer import Answer
from scratchqa.pipelines.indexed_documents import IndexedDocuments
from scratchqa.pipelines.search import Hit, Search
from scratchqa.pipelines.stages import READER, RERANKER, RETRIEVER, Choice, Stages
from scratchqa.storage.index_file import Entry, Header, IndexFile, is_index
from scratchqa.utils.errors import InputError, warn
from scratchqa.utils.progress import Progress

MAX_QUESTION = 1_000  # characters


class Index:
    """Documents that can be searched and asked.

    `documents` is a folder, a file or a saved index; a list of folders and files; or a dict of
    name: text. The `retriever` may be "bm25", and the `reranker` "none", for no model. With `out`,
    the index is saved as it is made, and what that file already has is not read again.
    """

    def __init__(
        self,
        documents: str | Path | Iterable[str | Path] | Mapping[str, str],
        *,
        retriever: Choice | None = None,
        reranker: Choice | None = RERANKER,
        reader: Choice = READER,
        layers: Iterable[type[Layer]] = (),
        out: str | Path | None = None,
        encoding: str | None = None,
        device: str = "cpu",
        progress: bool = True,
    ) -> None:
        self.stages = Stages(reranker, reader, as_classes(layers), device)
        roots = [] if isinstance(documents, Mapping) else _paths(documents)
        saved = IndexFile(roots[0]) if len(roots) == 1 and is_index(roots[0]) else None
        target = None if out is None else IndexFile(out)
        before, entries = file.read() if (file := saved or target) else (None, {})
        roots = _existing(before.roots if saved and before else roots, saved)

        if before and (dropped := set(before.roots) - {root.resolve() for root in roots}):
            warn(f"The index was also made from {min(dropped)}, which it will no longer hold.")

        name, model = self._chosen(retriever, before)
        encoding = encoding or (before.encoding if before else "utf-8")
        header = Header(roots, encoding, name, indexing.probe_of(model))
        if before:
            header, entries = _reused(before, header, entries, may_embed=bool(target))
        is_copy = bool(saved and target and saved.path.resolve() != target.path.resolve())
        self._documents = IndexedDocuments(
            header, model, None if is_copy else target, Progress(progress)
        )
        if isinstance(documents, Mapping):
            self._documents.take_in(indexing.text_entries(documents))
        elif not roots:  # an index of texts
            self._documents.take_in(entries.values() if saved else ())
        else:
            self._documents.entries = entries
            if (changes := self._documents.refresh()) and saved and not target:
                warn(
                    f"Documents that are new, changed or gone since {saved.path} was saved: "
                    f"{changes:,}. They count as they are now. To save that work, run "
                    f"'scratchqa index {saved.path}'."
                )
        if is_copy and target:
            self.save(target.path)

    @property
    def skipped(self) -> dict[str, str]:
        """The files that could not be read, or not in full, each with the reason."""
        return self._documents.skipped

    def search(self, question: str, count: int = 10) -> list[Hit]:
        """The best passages, best first, before any reranking."""
        check_question(question)
        if count < 1:
            raise InputError(f"A search gives at least one passage, and not {count}.")
        hits = self.first_stage.best(question, count)
        if any(map(self._documents.has_changed, {hit.source for hit in hits})):
            self.update()
            return self.first_stage.best(question, count)
        return hits

    def ask(self, question: str, *, threshold: float | None = None) -> Answer:
        """Answer, or decline if the confidence is below the threshold. At 0 it never declines."""
        threshold = checked_threshold(threshold)
        return self.stages.answer(question, self.search(question, answering.RERANKED), threshold)

    def update(self) -> None:
        """Take in the files that are new or have changed, and forget those that have gone."""
        if self._documents.header.roots and self._documents.refresh():
            vars(self).pop("first_stage", None)

    def save(self, path: str | Path) -> None:
        """Write it as one file, which `Index(path)` opens. That holds the documents' text."""
        header, entries = self._documents.header, self._documents.entries
        IndexFile(path).write(header, entries.values(), only=list(entries))

    def __str__(self) -> str:
        sizes = [len(entry.passages) for entry in self._documents.entries.values()]
        return f"{sum(sizes):,} passages of {sum(map(bool, sizes)):,} documents"

    def __repr__(self) -> str:
        return f"<Index: {self}>"

    @cached_property
    def first_stage(self) -> Search:
        return Search(list(self._documents.entries.values()), self._documents.retriever)

    def _chosen(self, choice: Choice | None, before: Header | None) -> tuple[str, Retriever | None]:
        """The retriever, and the name that finds it again. By default it is a saved index's own."""
        if choice is None and before and not before.retriever:
            raise InputError("This index's retriever was never saved. Give it, with retriever=.")
        if (choice := choice or (before.retriever if before else RETRIEVER)) == "bm25":
            return "bm25", None
        trained = self.stages.loaded(choice)
        is_folder = trained.source and not trained.source.startswith("hf:")
        name = str(Path(trained.source).expanduser().resolve()) if is_folder else trained.source
        return name, trained.as_a(Retriever, "retrieve passages")


def _reused(
    before: Header, now: Header, entries: dict[str, Entry], may_embed: bool
) -> tuple[Header, dict[str, Entry]]:
    """What can be kept of a saved index. To ask it, its own retriever or none must be used."""
    if before.encoding != now.encoding and before.roots:
        return now, {}
    if indexing.same_probe(before.probe, now.probe):
        return now._replace(probe=before.probe), entries
    if may_embed:  # with no stamp and no terms, each is taken in again
        return now, {source: e._replace(stamp="", terms=[]) for source, e in entries.items()}
    if not now.probe:
        return now, {source: e._replace(vectors=e.vectors[:, :0]) for source, e in entries.items()}
    raise InputError(
        f"This index was made with {before.retriever or 'another retriever'}, and the retriever "
        "that is loaded now gives other vectors. Run 'scratchqa index' on it with this one, or "
        "ask with --retriever bm25."
    )


def checked_threshold(threshold: float | None) -> float:
    if threshold is not None and not 0 <= threshold <= 1:
        raise InputError(f"The threshold is a probability, from 0 to 1, and not {threshold}.")
    return answering.THRESHOLD if threshold is None else threshold


def check_question(question: str) -> None:
    if len(*checked_texts("question", [question])) > MAX_QUESTION:
        raise InputError(f"The question is over the limit of {MAX_QUESTION:,} characters.")
    if not question.strip():
        raise InputError("The question is blank.")


def _paths(documents: str | Path | Iterable[str | Path]) -> list[Path]:
    many = [documents] if isinstance(documents, str | os.PathLike) else list(documents)
    return [Path(path).expanduser() for path in many]


def _existing(roots: list[Path], saved: IndexFile | None) -> list[Path]:
    """A wrong path should fail now, and not after the downloads."""
    missing = [root for root in roots if not root.exists()]
    if missing and not saved:
        raise InputError(
            f"There is no {missing[0]}. Name a folder of documents, a file or an index."
        )
    if saved and missing and missing == roots:
        raise InputError(
            f"{saved.path} was made from {missing[0]}, which has gone. Put it back, or run "
            "'scratchqa index' on the documents where they are now."
        )
    return [root.absolute() for root in roots]
