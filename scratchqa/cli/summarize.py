"""`scratchqa summarize`."""

from pathlib import Path
from typing import Annotated

import typer

import scratchqa
from scratchqa.cli.data import Encoding
from scratchqa.cli.options import Device, Folder, Layers, Sentences, load
from scratchqa.cli.printing import show
from scratchqa.data.readers.lines import read_lines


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
    trained = load(folder, layers, device)
    text = "".join(read_lines(file, encoding))
    for sentence in scratchqa.summarize(
        trained, text, sentences=sentences, title=title, captions=captions or ()
    ):
        show(sentence)
