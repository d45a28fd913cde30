"""`scratchqa train`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import scratchqa
from scratchqa.cli.data import Columns, Encoding
from scratchqa.cli.options import Data, Device, Layers, own_layers
from scratchqa.data import is_named
from scratchqa.models import MODELS, Model
from scratchqa.utils.errors import InputError


def train(
    model: Annotated[
        str,
        typer.Argument(
            metavar="MODEL", help=f"{', '.join(MODELS)}, or your FILE.py or FILE.py:CLASS."
        ),
    ],
    data: Data,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to save the model.")],
    dev: Annotated[
        str | None, typer.Option(metavar="FILE", help="Data on which to choose the best epoch.")
    ] = None,
    source: Annotated[
        str | None, typer.Option(metavar="DATA", help="For mt-hcnn: a domain to transfer from.")
    ] = None,
    start_from: Annotated[
        str | None,
        typer.Option("--from", metavar="DIR", help="A saved model or a checkpoint, to start from."),
    ] = None,
    vectors: Annotated[
        str | None, typer.Option(help="minilm, glove, random, hf:NAME, or a file of vectors.")
    ] = None,
    epochs: Annotated[
        int | None, typer.Option(help="At most this many. For a transformer, 0 saves it as it is.")
    ] = None,
    changes: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change a setting. May be repeated."),
    ] = None,
    layers: Layers = None,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same model.")] = 0,
    device: Device = "cpu",
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace a model that is already in DIR.")
    ] = False,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on with a run in DIR that was interrupted.")
    ] = False,
    columns: Columns = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Train a model, and save its best epoch."""

    def read(name: str) -> Any:
        reader = MODELS.get(model, Model)
        return name if is_named(name) else reader.load_data(name, None, columns, encoding)

    settings = dict(map(_setting, changes or []))
    if epochs is not None:
        settings["epochs"] = str(epochs)
    trained = scratchqa.train(
        model,
        read(data),
        out=out,
        dev=None if dev is None else read(dev),
        source=None if source is None else read(source),
        start_from=start_from,
        vectors=vectors,
        settings=settings,
        layers=own_layers(layers),
        seed=seed,
        device=device,
        overwrite=overwrite,
        resume=resume,
        progress=True,
    )
    best = trained.best
    typer.echo(f"Saved epoch {best.number} (dev score {best.dev:.4f}) in {out}")


def _setting(change: str) -> tuple[str, str]:
    key, equals, value = change.partition("=")
    if not equals:
        raise InputError(f"--set takes KEY=VALUE, as in --set dropout=0.3, not {change!r}.")
    return key.strip().replace("-", "_"), value
