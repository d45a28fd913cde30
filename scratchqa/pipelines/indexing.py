"""From documents to what a search needs of them: passages, with their terms and their vectors."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath

import numpy as np

from scratchqa.data.documents import Document, Passage, passages_of, read_document
from scratchqa.data.documents.limits import MAX_BYTES, check_characters
from scratchqa.models import Retriever
from scratchqa.storage.index_file import Entry
from scratchqa.text.terms import search_terms
from scratchqa.utils.errors import InputError
from scratchqa.utils.files import checksum
from scratchqa.utils.progress import Progress

MAX_PASSAGES = 500_000

_PASSAGES_AT_ONCE = 200  # are embedded and saved together, so a kill loses little work
_PROBE = "The shop opens at nine, and closes at six. " * 60  # which is longer than a window
_NO_VECTORS = np.zeros((0, 0), np.float32)


def titled(passage: Passage, part: str | None = None) -> str:
    """What the models read: the words of its file's path, its headings, and its text or a part.

    A file's name that is only a number is taken to say nothing of its subject.
    """
    path = PurePosixPath(passage.source)
    parts = [*path.parent.parts, "" if path.stem.isdecimal() else path.stem]
    name = " ".join(re.findall(r"[^\W\d_]+|\d+", " ".join(parts)))
    title = ": ".join(dict.fromkeys(filter(None, [name, *passage.headings])))
    text = passage.text if part is None else part
    return f"{title}\n{text}" if title else text


def stamp_of(path: Path) -> str:
    """The time of the last change is in it too, which a program cannot set back."""
    try:
        status = path.stat()
    except OSError:
        return "gone"
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def probe_of(retriever: Retriever | None) -> list[float]:
    """A vector that changes with the weights, the pooling, the prompt, the length or the layers."""
    if retriever is None:
        return []
    probe: list[float] = retriever.search_vectors([_PROBE], questions=False, whole=True)[0].tolist()
    return probe


def same_probe(a: Sequence[float], b: Sequence[float]) -> bool:
    return len(a) == len(b) and np.allclose(a, b, rtol=1e-4, atol=1e-5)


def read_entry(source: str, path: Path, encoding: str, before: Entry | None) -> Entry:
    """The file as it is now, with no vectors yet. If its bytes are as `before`, so is the rest."""
    stamp = stamp_of(path)  # first, so that a change during the reading is seen next time
    try:
        sha256 = checksum(path) if path.stat().st_size <= MAX_BYTES else ""
    except OSError:
        sha256 = ""  # reading it will say why
    if before and sha256 and before.sha256 == sha256:
        return before._replace(stamp=stamp)
    try:
        document = read_document(path, source, encoding)
    except InputError as error:
        document = Document([], [str(error)])
    return Entry(source, stamp, sha256, document.notes, document.passages, [], _NO_VECTORS)


def text_entries(texts: Mapping[str, str]) -> Iterator[Entry]:
    for source, text in texts.items():
        if not isinstance(text, str):
            raise InputError(f"The document {source!r} is a {type(text).__name__}, and not a text.")
        check_characters(len(text))
        name, text = (x.encode("utf-8", "backslashreplace").decode() for x in (str(source), text))
        yield Entry(name, "", "", [], passages_of(text, name), [], _NO_VECTORS)


def within_limit(entries: Iterable[Entry], others: int) -> list[Entry]:
    """These entries, unless they and so many other passages are too many."""
    found = []
    for entry in entries:
        found.append(entry)
        if (others := others + len(entry.passages)) > MAX_PASSAGES:
            raise InputError(f"There are over {MAX_PASSAGES:,} passages. Name fewer documents.")
    return found


def completed(
    entries: Sequence[Entry], retriever: Retriever | None, progress: Progress
) -> Iterator[list[Entry]]:
    """The entries, a few at a time, each with its terms and its vectors."""
    yield [entry for entry in entries if entry.terms or not entry.passages]
    waiting = [entry for entry in entries if entry.passages and not entry.terms]
    texts = [titled(passage) for entry in waiting for passage in entry.passages]
    if len(texts) > _PASSAGES_AT_ONCE:
        progress.say(f"Indexing {len(texts):,} passages of {len(waiting):,} documents.")
    width = retriever.settings.width if retriever else 0
    vectors, remaining, done = np.empty((len(texts), width), np.float32), waiting[::-1], 0
    for start in progress.track(range(0, len(texts), _PASSAGES_AT_ONCE), "indexing"):
        end, some = start + _PASSAGES_AT_ONCE, []
        if retriever:
            vectors[start:end] = retriever.search_vectors(texts[start:end], False, whole=True)
        while remaining and done + len(remaining[-1].passages) <= end:
            entry = remaining.pop()
            own = slice(done, done := done + len(entry.passages))
            terms = [" ".join(search_terms(text)) for text in texts[own]]
            some.append(entry._replace(terms=terms, vectors=vectors[own]))
        yield some
