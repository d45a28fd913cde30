"""The entries of an index, kept equal to the files that they were read from."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from scratchqa.data.documents import Found, find_documents
from scratchqa.data.documents.reading import unknown_format
from scratchqa.models import Retriever
from scratchqa.pipelines import indexing
from scratchqa.storage.index_file import Entry, Header, IndexFile
from scratchqa.utils.errors import InputError, warn
from scratchqa.utils.progress import Progress
from scratchqa.utils.terminal import printable

_NAMED = 5  # files in the warning about those of other kinds


class IndexedDocuments:
    """With `out`, each entry is written to that file as soon as it is made."""

    def __init__(
        self, header: Header, retriever: Retriever | None, out: IndexFile | None, progress: Progress
    ) -> None:
        self.header, self.retriever = header, retriever
        self.entries: dict[str, Entry] = {}
        self.skipped: dict[str, str] = {}  # what could not be read, with the reason
        self._found, self._out, self._progress = Found({}, {}), out, progress

    def has_changed(self, source: str) -> bool:
        if (path := self._found.files.get(source)) is None:
            return bool(self.header.roots)  # a file has gone, but a text has none
        return indexing.stamp_of(path) != self.entries[source].stamp

    def refresh(self) -> int:
        """Read what is new or has changed, and forget what has gone. Returns how many those are."""
        self._found = find_documents([root for root in self.header.roots if root.exists()])
        files, before = self._found.files, self.entries
        stale = [source for source in files if source not in before or self.has_changed(source)]
        self.take_in(
            (
                indexing.read_entry(source, files[source], self.header.encoding, before.get(source))
                for source in self._progress.track(stale, "reading")
            ),
            kept=[before[source] for source in files.keys() - set(stale)],
        )
        then, now = ({(s, e.sha256) for s, e in some.items()} for some in (before, self.entries))
        return len({source for source, _ in then ^ now})

    def take_in(self, entries: Iterable[Entry], kept: Sequence[Entry] = ()) -> None:
        """Give these entries their terms and vectors. With those that are `kept`, they are all."""
        fresh = indexing.within_limit(entries, sum(len(entry.passages) for entry in kept))
        self._warn_of_skipped([*kept, *fresh])
        if not any(entry.passages for entry in (*kept, *fresh)):
            raise InputError(
                "There is no text to search. Name documents in plain text, Markdown, HTML, PDF or "
                "Word, or notebooks."
            )
        done = list(kept)
        for some in indexing.completed(fresh, self.retriever, self._progress):
            done += some
            if self._out:
                self._out.write(self.header, some)
        self.entries = {entry.source: entry for entry in sorted(done, key=lambda e: e.source)}
        if self._out:
            self._out.write(self.header, [], only=list(self.entries))

    def _warn_of_skipped(self, entries: Sequence[Entry]) -> None:
        """Each is named once. Files of other kinds, such as pictures, share one warning."""
        noted = {entry.source: "; ".join(entry.notes) for entry in entries if entry.notes}
        before, self.skipped = self.skipped, dict(sorted((self._found.skipped | noted).items()))
        new = {source: why for source, why in self.skipped.items() if before.get(source) != why}
        others = [source for source, why in new.items() if why == unknown_format(Path(source))]
        if others:
            more = f" and {len(others) - _NAMED:,} more" if len(others) > _NAMED else ""
            names = printable(", ".join(others[:_NAMED]))
            warn(f"Files of kinds that are not read: {names}{more}.")
        for source in sorted(new.keys() - set(others)):
            warn(printable(f"Left out of {source}: {new[source]}"))
