"""A collection in BEIR's layout: corpus.jsonl, queries.jsonl, and files such as qrels/test.tsv."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from scratchqa.data.collection import Collection, Query
from scratchqa.data.example import checked_id, checked_texts
from scratchqa.data.readers.jsonl import read_records
from scratchqa.data.readers.lines import at, read_lines
from scratchqa.utils.errors import InputError

_LINE = 'Write one a line: {"_id": "...", "text": "..."}.'


def read_beir(folder: Path, encoding: str) -> Collection:
    corpus, queries = (_file(folder, name) for name in ("corpus.jsonl", "queries.jsonl"))
    qrels = {path.stem: path for path in sorted(folder.glob("qrels/[!.]*.tsv"))}
    return read_collection(str(folder), corpus, queries, qrels, encoding)


def read_collection(
    name: str, corpus: Path, queries: Path, qrels: Mapping[str, Path], encoding: str = "utf-8"
) -> Collection:
    """A query belongs to each split that judges it. A passage is its title and its text."""
    passages, texts = _texts_by_id(corpus, encoding), _texts_by_id(queries, encoding)
    judged: dict[str, dict[str, dict[str, int]]] = {id: {} for id in texts}  # by query and split
    unknown = []
    for split, path in qrels.items():
        for line, query, passage, grade in _judgements(path, encoding):
            if query not in texts or passage not in passages:
                unknown.append(f"{path}, line {line}")
            elif grade > 0:
                judged[query].setdefault(split, {})[passage] = grade
    examples = [
        Query(id, texts[id], relevant, split or None)
        for id, splits in judged.items()
        for split, relevant in (splits or {"": {}}).items()
    ]
    note = "Judgements of a query or a passage that is not there, not read"
    warnings = [f"{note}: {len(unknown):,} (from {unknown[0]})."] if unknown else []
    return Collection(
        name, examples, "It is laid out as BEIR's sets are.", warnings, passages=passages
    )


def _file(folder: Path, name: str) -> Path:
    for path in (folder / name, folder / f"{name}.gz"):
        if path.is_file():
            return path
    raise InputError(
        f"{folder} is a folder with no {name}. Name a file, or a collection in BEIR's layout: "
        "corpus.jsonl, queries.jsonl and qrels/test.tsv."
    )


def _texts_by_id(path: Path, encoding: str) -> dict[str, str]:
    texts: dict[str, str] = {}
    for number, record in read_records(path, encoding, ("_id", "text"), _LINE):
        with at(path, number):
            if (id := checked_id(record["_id"])) in texts or id.split() != [id]:
                raise InputError(f"The id {id!r} must be one word, and occur once. Change it.")
            parts = checked_texts("text", [record.get("title") or "", record["text"]])
        texts[id] = " ".join(filter(None, parts))
    if not texts:
        raise InputError(f"{path} is empty. Check that it was saved in full.")
    return texts


def _judgements(path: Path, encoding: str) -> Iterator[tuple[int, str, str, int]]:
    """Each line's number, query, passage and grade. TREC's files have a 0 after the query."""
    for number, line in enumerate(read_lines(path, encoding), start=1):
        match [cell.strip('"') for cell in line.split()]:
            case [] | [_, _, "score"]:
                continue
            case [q, p, grade] | [q, _, p, grade] if grade.removeprefix("-").isdecimal():
                yield number, q, p, int(grade)
            case _:
                raise InputError(
                    f"{path}, line {number}: Write a query's id, a passage's id and a whole "
                    "number, with tabs between, under the header query-id, corpus-id and score."
                )
