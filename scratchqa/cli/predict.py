"""`scratchqa predict`."""

import json

import typer

from scratchqa.cli.data import Columns, Encoding
from scratchqa.cli.options import Data, Device, Folder, Layers, Split, load, read


def predict(
    folder: Folder,
    data: Data,
    split: Split = None,
    layers: Layers = None,
    device: Device = "cpu",
    columns: Columns = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Print each example's scores as a line of JSON, in the file's order."""
    trained = load(folder, layers, device)
    examples = read(data, split, columns, encoding).examples
    task = trained.model.spec.task
    for example, scores in zip(examples, trained.predict(examples)):
        typer.echo(json.dumps({"id": example.id, **task.record(scores)}))
