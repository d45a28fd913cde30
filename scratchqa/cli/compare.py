"""`scratchqa compare`."""

import json
from dataclasses import asdict
from functools import cache, partial
from typing import Annotated, Any

import typer

from scratchqa.cli.data import Columns, Encoding
from scratchqa.cli.options import Data, Device, Json, Layers, Sentences, Split, load
from scratchqa.data import is_named
from scratchqa.evaluation.comparison import compared
from scratchqa.evaluation.evaluation_set import EvaluationSet
from scratchqa.models import Model

_RUN = "A folder that 'train' wrote, one that holds such a folder for each seed, or a checkpoint."


def compare(
    run_a: Annotated[str, typer.Argument(metavar="RUN_A", help=_RUN)],
    run_b: Annotated[str, typer.Argument(metavar="RUN_B", help="Likewise.")],
    data: Data,
    split: Split = None,
    sentences: Sentences = 1,
    as_json: Json = False,
    layers: Layers = None,
    device: Device = "cpu",
    columns: Columns = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Say whether one model's lead over another is more than luck."""
    read: Any = cache(lambda kind: kind.load_data(data, None, columns, encoding))

    def test(classes: tuple[str, ...], kind: type[Model]) -> EvaluationSet:
        return EvaluationSet(
            data if is_named(data) else read(kind), split, sentences, classes, kind
        )

    comparison = compared(run_a, run_b, test, partial(load, layers=layers, device=device))
    typer.echo(json.dumps(asdict(comparison)) if as_json else comparison)
