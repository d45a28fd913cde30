"""`scratchqa explain`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from scratchqa.cli.data import Columns, Encoding
from scratchqa.cli.options import Data, Folder, Layers, Split, load, read
from scratchqa.cli.printing import show
from scratchqa.data import Collection
from scratchqa.data.conversions import with_hard_negatives
from scratchqa.utils.errors import InputError
from scratchqa.utils.files import replacing


def explain(
    folder: Folder,
    data: Data,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The picture: a .png or an .svg.")],
    example: Annotated[
        str | None, typer.Option(help="Its id, or its number from 1. By default, the first.")
    ] = None,
    candidate: Annotated[
        int | None, typer.Option(min=1, help="Its number from 1. By default, the best scored.")
    ] = None,
    split: Split = None,
    layers: Layers = None,
    columns: Columns = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Draw why the model scored an example as it did."""
    from scratchqa import plots

    if out.suffix.lower() not in (".png", ".svg"):
        raise InputError(f"{out} names no kind of picture. End it with .png or .svg.")
    trained = load(folder, layers)
    found = read(trained.model, data, split, columns, encoding)
    examples = (with_hard_negatives(found) if isinstance(found, Collection) else found).examples
    known: dict[str | None, Any] = {str(n): e for n, e in enumerate(examples, start=1)}
    known |= {e.id: e for e in examples[::-1] if not isinstance(e, str)}
    if example is not None and example not in known:
        raise InputError(
            f"{data} has no example {example!r}. Give an id, or a number up to {len(examples):,}."
        )
    chosen = examples[0] if example is None else known[example]
    picture = plots.explain(trained, chosen, None if candidate is None else candidate - 1)
    with replacing(out) as draft:
        picture.savefig(draft, dpi=150)
    show(f"Wrote {out}")
