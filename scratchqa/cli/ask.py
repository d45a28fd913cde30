"""`scratchqa ask`."""

import json
import sys
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import scratchqa
from scratchqa.cli.data import Columns, Encoding
from scratchqa.cli.options import Device, Folder, Json, Layers, load
from scratchqa.cli.printing import show
from scratchqa.data.readers.lines import NOT_TEXT
from scratchqa.pipelines.faq import Reply
from scratchqa.utils.errors import InputError

_NEAREST_SHOWN = 3


def ask(
    folder: Folder,
    faq: Annotated[
        Path, typer.Option(metavar="FILE", help="A table or JSON Lines of question and answer.")
    ],
    question: Annotated[
        str | None,
        typer.Argument(metavar="[QUESTION]", help="Without one, each line of input is a question."),
    ] = None,
    turns: Annotated[
        list[str] | None,
        typer.Option("--turn", metavar="TEXT", help="An earlier turn. Repeat it, earliest first."),
    ] = None,
    threshold: Annotated[
        float | None,
        typer.Option(help="Answer from this probability up. By default, dev's, or at least 0.5."),
    ] = None,
    as_json: Json = False,
    layers: Layers = None,
    device: Device = "cpu",
    columns: Columns = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Answer from a FAQ if a stored question means the same, and otherwise decline."""
    trained = load(folder, layers, device)
    stored = scratchqa.Faq(trained, faq, threshold=threshold, columns=columns, encoding=encoding)
    for asked in _input_lines() if question is None else [question]:
        reply = stored.ask(asked, turns or ())
        for line in [json.dumps(asdict(reply))] if as_json else _in_words(reply):
            show(line)


def _input_lines() -> Iterator[str]:
    if sys.stdin.isatty():
        show("Ask one question a line.", err=True)
    for line in sys.stdin:
        if NOT_TEXT.search(line):
            raise InputError("The input is not UTF-8 text. Send it as UTF-8.")
        yield from filter(None, [line.removeprefix("\ufeff").strip()])


def _in_words(reply: Reply) -> list[str]:
    if reply.answer is None:
        nearest = [f"  {m.probability:.2f}  {m.question}" for m in reply.nearest[:_NEAREST_SHOWN]]
        return ["No stored question means the same. The nearest:", *nearest]
    best = reply.nearest[0]
    matched = f"  matched, with probability {best.probability:.2f}: {best.question}"
    return [*reply.answer.splitlines(), matched]
