"""Printing what users wrote."""

from collections.abc import Iterable

import typer

from scratchqa.utils.terminal import printable


def show(line: str, err: bool = False) -> None:
    """Print a line that a terminal cannot take for a command. The escapes are JSON's as well."""
    typer.echo(printable(line), err=err)


def warn(warnings: Iterable[str]) -> None:
    """Print to standard error what looked amiss in a file."""
    for warning in warnings:
        show(f"Warning: {warning}", err=True)


def show_warning(message: Warning | str, *_: object, **__: object) -> None:
    """Takes the place of `warnings.showwarning`, which would name a line of source code."""
    for line in f"Warning: {message}".split("\n"):
        show(line, err=True)
