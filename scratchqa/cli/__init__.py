"""The command line: arguments and printing, nothing else."""

import io
import sys
import warnings
from importlib import metadata
from typing import Annotated

import typer

from scratchqa.cli.ask import ask
from scratchqa.cli.check import check
from scratchqa.cli.compare import compare
from scratchqa.cli.course import course
from scratchqa.cli.data import data
from scratchqa.cli.demo import demo
from scratchqa.cli.evaluate import evaluate
from scratchqa.cli.explain import explain
from scratchqa.cli.export import export
from scratchqa.cli.generate import generate
from scratchqa.cli.index import index
from scratchqa.cli.predict import predict
from scratchqa.cli.printing import show_warning
from scratchqa.cli.summarize import summarize
from scratchqa.cli.train import train
from scratchqa.utils.errors import ContractError, InputError, InputWarning

app = typer.Typer(
    help="Learn neural question answering by building it.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
_OF_SAVED_MODELS = evaluate, compare, predict, explain, generate, summarize, export
for command in (ask, index, demo, check, data, train, *_OF_SAVED_MODELS):
    app.command()(command)
app.add_typer(course, name="course")


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"scratchqa {metadata.version('scratchqa')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    pass


def main() -> None:
    """Run a command. A mistake in the input ends with one message and status 2."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    if isinstance(sys.stdin, io.TextIOWrapper) and not sys.stdin.isatty():
        sys.stdin.reconfigure(encoding="utf-8", errors="surrogateescape")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = show_warning
            warnings.simplefilter("always", InputWarning)
            app(prog_name="scratchqa")
    except (InputError, ContractError, OSError) as error:
        cause = str(error)
        if isinstance(error, OSError) and error.strerror:
            cause = f"Cannot use {error.filename or 'the output'}: {error.strerror}."
        typer.echo(f"Error: {cause}", err=True)
        sys.exit(2)
