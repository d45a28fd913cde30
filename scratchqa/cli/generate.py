"""`scratchqa generate`."""

from typing import Annotated

import typer

from scratchqa.cli.options import Device, Folder, Layers, load
from scratchqa.utils.terminal import printable


def generate(
    folder: Folder,
    prompt: Annotated[str, typer.Argument(metavar="PROMPT", help="A message to reply to.")],
    max_tokens: Annotated[int, typer.Option(min=1, help="Stop after so many tokens.")] = 256,
    temperature: Annotated[
        float, typer.Option(help="0 takes the likeliest token, and 1 draws by its probability.")
    ] = 0.0,
    top_p: Annotated[
        float, typer.Option(help="Draw only from the likeliest tokens that add up to this.")
    ] = 1.0,
    seed: Annotated[int, typer.Option(min=0, help="The same seed draws the same text.")] = 0,
    raw: Annotated[
        bool, typer.Option("--raw", help="Go on with the prompt as a text, with no chat template.")
    ] = False,
    layers: Layers = None,
    device: Device = "cpu",
) -> None:
    """Print what a language model writes after a prompt, as it writes it."""
    trained = load(folder, layers, device)
    for piece in trained.stream(prompt, max_tokens, temperature, top_p=top_p, seed=seed, raw=raw):
        typer.echo(printable(piece, keep="\n\t"), nl=False)
    typer.echo()
