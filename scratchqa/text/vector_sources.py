"""Where word vectors come from: what `--vectors` may name."""

from pathlib import Path

import numpy as np

from scratchqa.text.vector_files import read_vector_file
from scratchqa.text.vectors import (
    RandomVectors,
    Table,
    WholeWordVectors,
    WordPieceVectors,
    WordVectors,
    rescale,
)
from scratchqa.utils.downloads import fetch
from scratchqa.utils.errors import InputError, unknown_name
from scratchqa.utils.hub import HubFiles

_MINILM = "sentence-transformers/all-MiniLM-L6-v2"
_TOKEN_TABLE = "embeddings.word_embeddings.weight"  # after a prefix such as "bert.", or none

_GLOVE = "glove/glove-wiki-gigaword-300.gz"
_GLOVE_URL = (
    "https://github.com/RaRe-Technologies/gensim-data/releases/download/"
    "glove-wiki-gigaword-300/glove-wiki-gigaword-300.gz"
)
_GLOVE_BYTES = 394_362_229
_GLOVE_CHECKSUM = "md5:29e9329ac2241937d55b852e8284e89b"

_NEEDS_WORD_PIECES = "Name a WordPiece model, such as hf:google-bert/bert-base-multilingual-cased."


def load_vectors(source: str | Path) -> WordVectors:
    """The vectors named "minilm", "glove", "random" or "hf:NAME", or those in a file."""
    match source:
        case "glove":
            return _from_file(fetch(_GLOVE, _GLOVE_URL, _GLOVE_CHECKSUM, _GLOVE_BYTES))
        case "random":
            return RandomVectors()
        case str() if source == "minilm" or source.startswith("hf:"):
            return _from_hub(_hub_files(source))
        case _ if Path(source).exists() or Path(source).parent.is_file():
            return _from_file(Path(source))
        case _:
            names = ["minilm", "glove", "random", "hf:NAME"]
            raise unknown_name("vector file or source", str(source), names)


def vector_files(source: str) -> dict[str, Path]:
    """The files behind named vectors, fetched if need be, by their places in a data folder."""
    if source == "glove":
        return {_GLOVE: fetch(_GLOVE, _GLOVE_URL, _GLOVE_CHECKSUM, _GLOVE_BYTES)}
    if source != "minilm" and not source.startswith("hf:"):
        raise unknown_name("source of vectors", source, ["minilm", "glove", "hf:NAME"])
    files = _hub_files(source)
    paths = {"vocab.txt": files.need("vocab.txt", _NEEDS_WORD_PIECES), **files.weights()}
    return {files.place(name): path for name, path in paths.items()}


def _from_file(path: Path) -> WordVectors:
    """A file's vectors, scaled but not centred, so that their cosines stay as published."""
    words, table = read_vector_file(path)
    rescale(table)
    return WholeWordVectors(words, table)


def _hub_files(source: str) -> HubFiles:
    """The files of the model behind "minilm" or "hf:NAME"."""
    model = _MINILM if source == "minilm" else source.removeprefix("hf:")
    return HubFiles(model, "or use --vectors random")


def _from_hub(files: HubFiles) -> WordVectors:
    """The token table of a model on the Hugging Face hub. The rest of the model is not used."""
    vocabulary = files.need("vocab.txt", _NEEDS_WORD_PIECES).read_text(encoding="utf-8")
    tokens = vocabulary.removesuffix("\n").split("\n")  # splitlines() would cut tokens at U+2028
    table = _token_table(files)
    if len(table) < len(tokens):
        raise InputError(
            f"{files.source} has {len(tokens)} tokens but {len(table)} vectors. "
            f"{_NEEDS_WORD_PIECES}"
        )
    table = table[: len(tokens)]  # some models pad their table to a round size
    # The rows share a large common part, which would make every two words look alike to a cosine.
    table -= table.mean(axis=0, dtype=np.float64).astype(np.float32)
    rescale(table)
    # An uncased model strips accents as well, so it has no piece with even the commonest one.
    return WordPieceVectors(tokens, table, strip_accents="é" not in vocabulary)


def _token_table(files: HubFiles) -> Table:
    """Read the one tensor that we need, and leave the others on disk."""
    tables = list(files.tensors(ending=_TOKEN_TABLE).values())
    if not tables:
        raise InputError(f"{files.source} has no tensor named {_TOKEN_TABLE}. {_NEEDS_WORD_PIECES}")
    return np.asarray(tables[0])
