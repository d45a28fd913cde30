"""`scratchqa demo`: the whole project in miniature, offline."""

from typing import Any

import numpy as np
import typer

import scratchqa
from scratchqa.data import load_data
from scratchqa.data.named.bundled import NOTES
from scratchqa.gradcheck import check_class
from scratchqa.layers.library import library_layers
from scratchqa.models import MODELS
from scratchqa.models.trained import Trained

# A model, its data and any second domain, and settings that suit so few examples.
_COURSES: list[tuple[str, str, str | None, dict[str, object]]] = [
    ("ap-mpcnn", "sample", None, {"epochs": 15}),
    ("dual-entailment", "sample-pairs", None, {"epochs": 10, "batch_size": 32}),
    ("xnet", "sample-documents", None, {"epochs": 15, "batch_size": 4}),
    ("mt-hcnn", "sample-hire", "sample-repairs", {"epochs": 6}),
    ("transformer", "sample-repairs", None, {"preset": "tiny"}),
]
_SMALL: dict[str, object] = {"epochs": 2, "width": 8, "hidden": 16, "batch_size": 32}
STAGES: dict[str, tuple[str, str, dict[str, object]]] = {
    "retriever": ("retriever", "sample-collection", {"preset": "tiny", "epochs": 2}),
    "reranker": ("dual-entailment", "sample-collection", _SMALL | {"learning_rate": 0.01}),
    "reader": ("reader", "sample-reading", {"preset": "tiny"}),
}
_QUESTIONS = (
    "How much does the Heron cost?",
    "Where is the Plover built?",
    "How heavy is the Heron?",
)


def demo() -> None:
    """Check every layer, train each model on the bundled sample, and answer from its notes."""
    _heading("Checking each backward pass against finite differences")
    layers = library_layers() | MODELS
    reports = [check_class(layer, examples=1) for layer in layers.values()]
    failed = [report for report in reports if not report.ok]
    for report in failed:
        typer.echo(report)
    typer.echo(f"{len(layers) - len(failed)} of {len(layers)} layers, losses and models are right.")
    if failed:
        raise typer.Exit(1)

    for model, sample, source, settings in _COURSES:
        _heading(f"Training {model} on a bicycle shop's help centre (invented, model-written)")
        trained = scratchqa.train(
            model, sample, source=source, settings=settings | {"patience": 15}
        )
        first, last = trained.history[0], trained.history[-1]
        typer.echo(
            f"In {last.number} epochs the loss went from {first.loss:.2f} to {last.loss:.2f}."
        )
        typer.echo(f"\n{scratchqa.evaluate(trained, sample)}")
        _show_examples(trained, sample)

    _answer_from_notes()

    _heading("Next, your own documents, with pretrained models")
    typer.echo('scratchqa ask notes/ "When is the exam?"')
    _heading("Or train on real questions")
    typer.echo("scratchqa train ap-mpcnn --data wikiqa --out runs/wikiqa")
    typer.echo("scratchqa evaluate runs/wikiqa --data wikiqa")
    typer.echo("\nThe transformer above was tiny, and had no pretraining. For the real one:")
    typer.echo("scratchqa train transformer --data wikiqa --out runs/transformer")


def _answer_from_notes() -> None:
    """The reader has learned from other pages of the catalogue, and has never seen these."""
    _heading("Training a tiny retriever, reranker and reader on the shop's catalogue")
    stages: dict[str, Any] = {
        stage: scratchqa.train(model, data, vectors="random", settings=settings)
        for stage, (model, data, settings) in STAGES.items()
    }
    index = scratchqa.Index(NOTES, **stages)
    for question in _QUESTIONS:
        _heading(question)
        typer.echo(index.ask(question))


def _heading(text: str) -> None:
    typer.secho(f"\n{text}", bold=True)


def _show_examples(trained: Trained, sample: str) -> None:
    """The first held-out examples, whether or not the model gets them right."""
    examples = load_data(sample, "test").examples[:2]
    for example, scores in zip(examples, trained.predict(examples)):
        typer.echo(f"\n{' | '.join(example.context)}")
        for index in np.argsort(scores)[::-1]:
            label = "right" if example.labels and example.labels[index] else "wrong"
            typer.echo(f"  {scores[index]:6.2f}  {label}  {example.candidates[index]}")
