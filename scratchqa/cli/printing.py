"""Printing what users wrote."""

import re
from collections.abc import Iterable

import typer

_CONTROL = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def show(line: str, err: bool = False) -> None:
    """Print a line that a terminal cannot take for a command. The escapes are JSON's as well."""
    typer.echo(_CONTROL.sub(lambda control: f"\\u{ord(control[0]):04x}", line), err=err)


def warn(warnings: Iterable[str]) -> None:
    """Print to standard error what looked amiss in a file."""
    for warning in warnings:
        show(f"Warning: {warning}", err=True)


def show_warning(message: Warning | str, *_: object, **__: object) -> None:
    """Takes the place of `warnings.showwarning`, which would name a line of source code."""
    for line in f"Warning: {message}".split("\n"):
        show(line, err=True)
