"""scratchqa check"""

from functools import partial
from pathlib import Path
from textwrap import indent
from typing import Annotated

import typer

from scratchqa.gradcheck import check_class
from scratchqa.gradcheck.examples import check_cases
from scratchqa.layer import Layer
from scratchqa.layers.library import library_layers
from scratchqa.layers.user_files import load_layers
from scratchqa.models import MODELS
from scratchqa.models.custom.model import CustomModel, is_model
from scratchqa.utils.errors import unknown_name


def check(
    target: Annotated[
        str | None,
        typer.Argument(
            metavar="[NAME or FILE.py]",
            help="One of our layers or models, or a file or folder of yours. By default, all ours.",
            show_default=False,
        ),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="Another seed draws other examples.")] = 0,
    device: Annotated[str, typer.Option(help="cpu or cuda.")] = "cpu",
    mend: Annotated[
        bool, typer.Option("--mend", help="Show the corrected line, where one was found.")
    ] = False,
) -> None:
    """Check backward passes against finite differences."""
    classes = _classes(target)
    passed = 0
    for cls in classes:
        own_example = any("example" in vars(base) for base in cls.__mro__ if base is not Layer)
        if is_model(cls) and not own_example:
            draw = partial(CustomModel.of(cls).check_example, 8)
            report = check_cases(cls.__name__, draw, 8, seed, device)
        else:
            report = check_class(cls, seed=seed, device=device)
        typer.echo(str(report))
        if report.mends:
            typer.echo(
                indent(report.mends, "  Mend ") if mend else "  --mend shows that line corrected."
            )
        passed += report.ok
    if len(classes) > 1:
        typer.echo(f"\n{passed} of {len(classes)} passed.")
    if passed < len(classes):
        raise typer.Exit(1)


def _classes(target: str | None) -> list[type[Layer]]:
    known = library_layers() | MODELS
    if target is None:
        return list(known.values())
    if target in known:
        return [known[target]]
    if Path(target).exists() or Path(target).suffix or len(Path(target).parts) > 1:
        return load_layers(target)
    raise unknown_name("layer", target, known)
