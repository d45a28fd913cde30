"""`scratchqa ask`."""

import json
import sys
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import scratchqa
from scratchqa.cli.data import Columns
from scratchqa.cli.index import DocumentEncoding, RetrieverName
from scratchqa.cli.options import Device, Json, Layers, layers_for, load, own_layers
from scratchqa.cli.printing import show
from scratchqa.data.readers.lines import NOT_TEXT
from scratchqa.pipelines.faq import Reply
from scratchqa.pipelines.index import check_question, checked_threshold
from scratchqa.pipelines.stages import READER, RERANKER
from scratchqa.storage.saved_model import is_saved_model
from scratchqa.utils.errors import InputError

_NEAREST_SHOWN = 3


def ask(
    documents: Annotated[
        str,
        typer.Argument(
            metavar="DOCUMENTS", help="A folder, a file or an index. With --faq, a saved model."
        ),
    ],
    question: Annotated[
        str | None,
        typer.Argument(metavar="[QUESTION]", help="Without one, each line of input is a question."),
    ] = None,
    retriever: RetrieverName = None,
    reranker: Annotated[
        str | None, typer.Option(metavar="MODEL", help="A model that scores candidates, or none.")
    ] = None,
    reader: Annotated[
        str | None, typer.Option(metavar="MODEL", help="A reader, or a generator.")
    ] = None,
    threshold: Annotated[
        float | None, typer.Option(help="Answer from this confidence up, from 0 to 1.")
    ] = None,
    as_json: Json = False,
    layers: Layers = None,
    device: Device = "cpu",
    encoding: DocumentEncoding = None,
    faq: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Answer from a table or JSON Lines of question and answer."
        ),
    ] = None,
    turns: Annotated[
        list[str] | None,
        typer.Option(
            "--turn", metavar="TEXT", help="With --faq: an earlier turn. Repeat it, earliest first."
        ),
    ] = None,
    columns: Columns = None,
) -> None:
    """Answer a question from your documents, or say that they do not answer it."""
    questions = _input_lines() if question is None else [question]
    if faq:
        if retriever or reranker or reader:
            raise InputError("With --faq, leave out --retriever, --reranker and --reader.")
        trained, encoding = load(documents, layers, device), encoding or "utf-8"
        stored = scratchqa.Faq(
            trained, faq, threshold=threshold, columns=columns, encoding=encoding
        )
        for reply in (stored.ask(asked, turns or ()) for asked in questions):
            for line in [json.dumps(asdict(reply))] if as_json else _in_words(reply):
                show(line)
        return

    if turns or columns or is_saved_model(Path(documents)):
        raise InputError("A saved model, --turn and --columns are for a FAQ. Add --faq FILE.")
    threshold, reranker = checked_threshold(threshold), reranker or RERANKER
    if question is not None:
        check_question(question)
    index = scratchqa.Index(
        documents,
        retriever=retriever,
        reranker=reranker,
        reader=reader or READER,
        layers=own_layers(layers) if reranker == "none" else layers_for(reranker, layers),
        encoding=encoding,
        device=device,
    )
    for number, asked in enumerate(questions):
        if number:
            index.update()
        answer = index.ask(asked, threshold=threshold)
        if as_json:
            show(json.dumps(asdict(answer)))
        else:
            typer.echo(f"\n{answer}" if number else answer)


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
