"""`scratchqa index`."""

from pathlib import Path
from typing import Annotated

import typer

import scratchqa
from scratchqa.cli.options import Device, Layers, own_layers
from scratchqa.cli.printing import show
from scratchqa.storage.index_file import is_index
from scratchqa.utils.errors import InputError

RetrieverName = Annotated[
    str | None,
    typer.Option("--retriever", metavar="MODEL", help="A retriever, or bm25 for none."),
]
DocumentEncoding = Annotated[
    str | None, typer.Option("--encoding", help="That of the text files, if it is not UTF-8.")
]


def index(
    documents: Annotated[
        list[Path],
        typer.Argument(metavar="DOCUMENTS", help="Folders and files, or an index to update."),
    ],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The index to write, or to update.")
    ] = None,
    retriever: RetrieverName = None,
    layers: Layers = None,
    device: Device = "cpu",
    encoding: DocumentEncoding = None,
) -> None:
    """Save an index of your documents for 'ask'. Next time, only what has changed is read."""
    if out is None and not (len(documents) == 1 and is_index(documents[0])):
        raise InputError("Say where to save the index, as in --out notes.index.")
    out = out or documents[0]
    made = scratchqa.Index(
        documents,
        retriever=retriever,
        layers=own_layers(layers),
        out=out,
        encoding=encoding,
        device=device,
    )
    show(f"{out} has {made}.")
