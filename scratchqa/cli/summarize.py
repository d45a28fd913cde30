"""`scratchqa summarize`."""

from pathlib import Path
from typing import Annotated

import typer

import scratchqa
from scratchqa.cli.data import Encoding
from scratchqa.cli.options import Device, Folder, Layers, Sentences, load
from scratchqa.cli.printing import show
from scratchqa.data.readers.lines import read_start
from scratchqa.pipelines.summary import MAX_DOCUMENT


def summarize(
    folder: Folder,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A plain text.")],
    title: Annotated[str | None, typer.Option(metavar="TEXT", help="The text's title.")] = None,
    captions: Annotated[
        list[str] | None,
        typer.Option("--caption", metavar="TEXT", help="A picture's caption. May be repeated."),
    ] = None,
    sentences: Sentences = 3,
    layers: Layers = None,
    device: Device = "cpu",
    encoding: Encoding = "utf-8",
) -> None:
    """Print the sentences of a text that matter most, in their original order."""
    text = read_start(file, encoding, MAX_DOCUMENT)
    trained = load(folder, layers, device)
    for sentence in scratchqa.summarize(
        trained, text, sentences=sentences, title=title, captions=captions or ()
    ):
        show(sentence)
