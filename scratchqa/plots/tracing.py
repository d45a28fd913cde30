"""The wiring of a user's model, found by running it."""

from typing import Any, NamedTuple

import numpy as np

from scratchqa.layer import Layer
from scratchqa.layers import Chain, Residual
from scratchqa.layers.library import library_layers
from scratchqa.utils.hooks import Call, watching
from scratchqa.utils.nests import flattened, mapped


class Node(NamedTuple):
    """An input, a call of a layer, or the result."""

    title: str
    output: Any
    reads: list[int]  # the numbers of the nodes that feed it


def trace(model: Layer, inputs: dict[str, Any]) -> list[Node]:
    """The inputs, each call of a layer inside the model, and last the scores.

    The model is run once more for each node, with NaN for that node's output and the true output
    for every other. A node reads it if NaN arrives among its arguments.
    """
    shown = _shown(model)
    nodes = [Node(name, x, []) for name, x in inputs.items()]
    layers: list[Layer] = []

    def record(call: Call) -> None:
        if call.layer in shown:
            title = type(call.layer).__name__
            if call.layer in layers and call.layer.parameters():
                title += ", the same weights"
            nodes.append(Node(title, call.result[0], []))
            layers.append(call.layer)

    with watching(model, record):
        nodes.append(Node("scores", model(*inputs.values())[0], []))
    for source in range(len(nodes) - 1):
        _follow(source, model, shown, nodes, len(inputs))
    return nodes


@np.errstate(all="ignore")
def _follow(source: int, model: Layer, shown: list[Layer], nodes: list[Node], inputs: int) -> None:
    outputs = [node.output for node in nodes]
    outputs[source] = mapped(lambda x: x * np.nan, outputs[source])
    later = iter(zip(nodes[inputs:], outputs[inputs:]))

    def arrive(arguments: Any) -> Any:
        node, output = next(later)
        if np.isnan(flattened(arguments)).any():
            node.reads.append(source)
        return output

    def see(call: Call) -> Any:
        return (arrive(call.arguments), None) if call.layer in shown else None

    with watching(model, see):
        arrive(model(*outputs[:inputs])[0])


def _shown(model: Layer) -> list[Layer]:
    """A layer of the library's gets one box. A chain, or a user's layer of layers, is opened."""
    whole = tuple(cls for cls in library_layers().values() if cls not in (Chain, Residual))
    parts = list(model.sublayers().values())
    closed = [p for p in parts if isinstance(p, whole) or p.parameters().keys() & vars(p).keys()]
    hidden = [inner for part in closed for inner in part.sublayers().values()]
    return [p for p in parts if p not in hidden and (p in closed or not p.sublayers())]
