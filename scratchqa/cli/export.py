"""`scratchqa export`."""

from pathlib import Path
from typing import Annotated

import typer

import scratchqa
from scratchqa.cli.options import Folder
from scratchqa.cli.printing import show


def export(
    folder: Folder,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write.")],
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace a model that is already there.")
    ] = False,
) -> None:
    """Write a transformer of any kind as a folder that the transformers library loads."""
    scratchqa.export(scratchqa.load(folder), out, overwrite=overwrite)
    show(f"Wrote {out}")
