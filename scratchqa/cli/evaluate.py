"""`scratchqa evaluate`."""

import json
from dataclasses import asdict

import typer

import scratchqa
from scratchqa.cli.data import Columns, Encoding
from scratchqa.cli.options import Data, Device, Folder, Json, Layers, Sentences, Split, load
from scratchqa.data import is_named


def evaluate(
    folder: Folder,
    data: Data,
    split: Split = None,
    sentences: Sentences = 1,
    as_json: Json = False,
    layers: Layers = None,
    device: Device = "cpu",
    columns: Columns = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Print a saved model's metrics beside those of simple baselines."""
    trained = load(folder, layers, device)
    source = data if is_named(data) else trained.model.load_data(data, None, columns, encoding)
    evaluation = scratchqa.evaluate(trained, source, split, sentences=sentences)
    typer.echo(json.dumps(asdict(evaluation)) if as_json else evaluation)
