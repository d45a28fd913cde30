"""`scratchqa compare`."""

import json
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from scratchqa.cli.data import Columns, Encoding
from scratchqa.cli.options import Data, Device, Json, Layers, Sentences, Split, load, read
from scratchqa.data import is_named
from scratchqa.evaluation.comparison import compared
from scratchqa.evaluation.evaluation_set import EvaluationSet

_RUN = "A folder that 'train' wrote, or one that holds such a folder for each seed."


def compare(
    run_a: Annotated[Path, typer.Argument(metavar="RUN_A", help=_RUN)],
    run_b: Annotated[Path, typer.Argument(metavar="RUN_B", help="Likewise.")],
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
    source = data if is_named(data) else read(data, None, columns, encoding)
    test = partial(EvaluationSet, source, split, sentences)
    comparison = compared(run_a, run_b, test, partial(load, layers=layers, device=device))
    typer.echo(json.dumps(asdict(comparison)) if as_json else comparison)
