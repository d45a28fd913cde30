"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

from scratchqa.data import is_named
from scratchqa.layer import Layer
from scratchqa.layers.library import library_layers
from scratchqa.layers.user_files import load_layers
from scratchqa.models import Model
from scratchqa.models.trained import Trained
from scratchqa.storage import loading
from scratchqa.utils.errors import InputError

Folder = Annotated[
    str,
    typer.Argument(
        metavar="DIR", help="A folder that 'train' wrote, or a checkpoint: hf:NAME, or its folder."
    ),
]
Data = Annotated[str, typer.Option("--data", metavar="DATA", help="A data set's name, or a file.")]
Split = Annotated[
    str | None,
    typer.Option("--split", help="train, dev or test, of a named set or a file."),
]
Device = Annotated[str, typer.Option("--device", help="cpu or cuda.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")]
Sentences = Annotated[
    int, typer.Option("--sentences", "-n", min=1, help="How many sentences make a summary.")
]
Layers = Annotated[
    Path | None,
    typer.Option(
        "--layers",
        metavar="DIR",
        help="A folder or a .py file of your own layers, to replace ours of the same name; or the "
        "file that defines a saved model of your own.",
    ),
]


def load(folder: str | Path, layers: Path | None, device: str = "cpu") -> Trained:
    """A saved model, with what `--layers` names."""
    return loading.load(folder, device=device, layers=layers_for(folder, layers))


def layers_for(folder: str | Path, layers: Path | None) -> list[type[Layer]]:
    """With the saved model's own class, if it has one. The layers in that file are its parts."""
    if layers is None or (name := loading.own_class_name(folder)) is None:
        return own_layers(layers)
    found, known = load_layers(str(layers).removesuffix(f":{name}")), library_layers()
    models = [cls for cls in found if cls.__name__ == name][:1]
    if (of_course := _course_layers(layers)) is not None:
        return models + of_course
    files = {cls.__module__ for cls in models}
    return models + [cls for cls in found if cls.__name__ in known and cls.__module__ not in files]


def read(model: Model, data: str, split: str | None, columns: str | None, encoding: str) -> Any:
    """The data to score. With no split given, that is a named set's test split, or a whole file."""
    split = split or ("test" if is_named(data) else None)
    return model.suited(model.load_data(data, split, columns, encoding), training=False)


def own_layers(path: Path | None) -> list[type[Layer]]:
    """The layers under `--layers` that replace one of ours. The others may be their parts."""
    if path is None:
        return []
    if (layers := _course_layers(path)) is not None:
        if not layers:
            raise InputError(f"{path} has no finished layer yet. Write one, or leave out --layers.")
        return layers
    found, known = load_layers(path), library_layers()
    if others := ", ".join(layer.__name__ for layer in found if layer.__name__ not in known):
        message = f"{path}: no library layer is named {others}."
        if not any(layer.__name__ in known for layer in found):
            raise InputError(f"{message} Use the name of the one to replace: {', '.join(known)}.")
        typer.echo(f"Note: {message}", err=True)
    return [layer for layer in found if layer.__name__ in known]


def _course_layers(path: Path) -> list[type[Layer]] | None:
    """Of a course folder, an assignment or the lessons' my_layers, those that may run."""
    from scratchqa.course.student import layer_files
    from scratchqa.course.student.finished_layers import written_layers

    if not path.is_dir():
        is_saved = layer_files.is_saved_layers(path.parent)
        if is_saved and path in layer_files.layer_files(path.parent):
            return [layer_files.checked_layer(path)]
        return None
    if layer_files.is_saved_layers(path):
        layers, notes = layer_files.passing_layers(path)
    elif any((path.resolve() / up / "course.toml").is_file() for up in (".", "..")):
        layers, notes = written_layers(path)
    else:
        return None
    for note in notes:
        typer.echo(f"Note: {note}", err=True)
    return layers
