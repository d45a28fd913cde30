"""A folder of all the named sets and their vectors, for machines that share it or are offline."""

import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from scratchqa.data.named import NAMED_SETS
from scratchqa.data.named.sources import listed_sources, source
from scratchqa.text.vector_sources import vector_files
from scratchqa.utils.files import replacing


def fill_data_folder(folder: Path, vectors: Sequence[str] = ()) -> Iterator[Path]:
    """Copy each file there, and yield it. By default, the vectors are those that the sets use."""
    for name in listed_sources():
        original = source(name)  # which may be a gzipped copy
        yield _copied(original, (folder / name).with_name(original.name))
    for kind in vectors or sorted({named.vectors for named in NAMED_SETS.values()} - {"random"}):
        for name, path in vector_files(kind).items():
            yield _copied(path, folder / name)


def _copied(original: Path, path: Path) -> Path:
    with replacing(path) as draft:
        shutil.copyfile(original, draft)
    return path
