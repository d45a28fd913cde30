"""A saved index: one SQLite file, with a row for each document.

Each write is one transaction, so a kill at any moment leaves whole documents, and none by halves.
"""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import astuple
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from scratchqa.backend import Array
from scratchqa.data.documents import Passage
from scratchqa.utils.errors import InputError

FORMAT = 1

_APPLICATION = b"SQAi"  # in the four bytes that SQLite's header has for a file's application
_TABLES = (
    "header (json TEXT)",
    "documents (source TEXT PRIMARY KEY, stamp TEXT, sha256 TEXT, json TEXT, vectors BLOB)",
)


class Header(NamedTuple):
    """What an index was made from, and with."""

    roots: list[Path]  # the files and folders; none if it was made from texts
    encoding: str
    retriever: str  # the name that loads it; "bm25" for none, and "" for one that was never saved
    probe: list[float]  # what that retriever makes of one text, by which it is known again


class Entry(NamedTuple):
    """One document, as it was when it was read."""

    source: str
    stamp: str  # its size and its times: while these stay, it need not be opened
    sha256: str
    notes: list[str]  # what of it could not be read
    passages: list[Passage]
    terms: list[str]  # for each passage, its search terms with spaces between
    vectors: Array  # (passages, width), where the width is 0 with no retriever


def is_index(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(72)
    return start.startswith(b"SQLite format 3") and start[68:] == _APPLICATION


class IndexFile:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser()
        if self.path.exists() and not is_index(self.path) and not _is_unfinished(self.path):
            raise InputError(
                f"{path} is not an index, so it is left as it is. Choose another name."
            )

    def read(self) -> tuple[Header | None, dict[str, Entry]]:
        """A file that is not there yet has no header."""
        if not self.path.exists():
            return None, {}
        with self._transaction("BEGIN") as db:
            if (stored := _stored_header(db)) is None:
                return None, {}
            rows = db.execute("SELECT * FROM documents")
            entries = {row[0]: _entry(*row) for row in rows}
            roots = [
                self._found(relative, absolute, entries) for relative, absolute in stored["roots"]
            ]
            return Header(roots, stored["encoding"], stored["retriever"], stored["probe"]), entries

    def write(
        self, header: Header, entries: Iterable[Entry], only: Sequence[str] | None = None
    ) -> None:
        """Add or replace these documents. Given `only` some sources, the others are removed."""
        fresh = header._asdict() | {"roots": list(map(self._both_ways, header.roots))}
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self._transaction("BEGIN IMMEDIATE") as db:
            stored = _stored_header(db) or {}
            db.execute(f"PRAGMA application_id = {int.from_bytes(_APPLICATION)}")
            db.execute(f"PRAGMA user_version = {FORMAT}")
            for table in _TABLES:
                db.execute(f"CREATE TABLE IF NOT EXISTS {table}")
            if any(stored.get(key) != fresh[key] for key in ("encoding", "probe")):
                db.execute("DELETE FROM documents")  # vectors of two models must never mix
            db.execute("DELETE FROM header")
            db.execute("INSERT INTO header VALUES (?)", [json.dumps(fresh)])
            db.executemany("REPLACE INTO documents VALUES (?, ?, ?, ?, ?)", map(_row, entries))
            if only is not None:
                gone = set(db.execute("SELECT source FROM documents")) - {(s,) for s in only}
                db.executemany("DELETE FROM documents WHERE source = ?", gone)

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, timeout=60, isolation_level=None)) as db:
                db.execute("PRAGMA secure_delete = ON")  # a removed document leaves no text behind
                db.execute(begin)
                if db.execute("PRAGMA user_version").fetchone()[0] > FORMAT:
                    raise InputError(f"{self.path} was saved by a newer scratchqa. Upgrade it.")
                yield db
                db.execute("COMMIT")
        except InputError:
            raise
        except sqlite3.OperationalError as error:
            raise InputError(f"Cannot use {self.path}: {error}.") from error
        except (sqlite3.Error, ValueError, LookupError, TypeError) as error:
            raise InputError(
                f"{self.path} is damaged ({error}). Delete it, and index the documents again."
            ) from error

    def _both_ways(self, root: Path) -> tuple[str, str]:
        """As a relative path and as an absolute one, so an index can move with it or alone."""
        root, folder = root.resolve(), self.path.resolve().parent
        return os.path.relpath(root, folder) if root.drive == folder.drive else str(root), str(root)

    def _found(self, relative: str, absolute: str, sources: Iterable[str]) -> Path:
        """Of the two places, the one that has more of the documents, or else the first."""
        names = {name for source in sources for name in source.split("/")}

        def share(root: Path) -> int:
            return (
                sum(child.name in names for child in root.iterdir())
                if root.is_dir()
                else root.is_file()
            )

        beside, original = (self.path.resolve().parent / relative).resolve(), Path(absolute)
        return beside if share(beside) >= max(share(original), 1) else original


def _is_unfinished(path: Path) -> bool:
    """A run that is killed in its first write leaves no bytes, or a journal that will undo them."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(16)
    return not start or (not any(start) and path.with_name(f"{path.name}-journal").exists())


def _stored_header(db: sqlite3.Connection) -> Any:
    if not db.execute("PRAGMA user_version").fetchone()[0]:
        return None
    return json.loads(db.execute("SELECT json FROM header").fetchone()[0])


def _row(entry: Entry) -> tuple[Any, ...]:
    passages = [astuple(passage)[1:] for passage in entry.passages]
    text = json.dumps({"notes": entry.notes, "passages": passages, "terms": entry.terms})
    return entry.source, entry.stamp, entry.sha256, text, entry.vectors.astype("<f4").tobytes()


def _entry(source: str, stamp: str, sha256: str, text: str, vectors: bytes) -> Entry:
    stored = json.loads(text)
    passages = [Passage(source, t, tuple(h), *place) for t, h, *place in stored["passages"]]
    flat = np.frombuffer(vectors, "<f4")
    matrix = flat.reshape(len(passages), len(flat) // max(len(passages), 1))
    return Entry(source, stamp, sha256, stored["notes"], passages, stored["terms"], matrix)
