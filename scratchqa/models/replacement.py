"""The one place where a user's layers take the place of the library's."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from scratchqa.layer import REPLACEMENTS, Layer
from scratchqa.layers.library import layers_defined_in, library_layers
from scratchqa.models.ap_mpcnn import network as ap_mpcnn
from scratchqa.models.bert import network as bert
from scratchqa.models.dual_entailment import network as dual_entailment
from scratchqa.models.generator import network as generator
from scratchqa.models.mt_hcnn import network as mt_hcnn
from scratchqa.models.reader import network as reader
from scratchqa.models.retriever import network as retriever
from scratchqa.models.transformer import network as transformer
from scratchqa.models.xnet import network as xnet
from scratchqa.utils.errors import ContractError, InputError, unknown_name

_NETWORKS = (
    ap_mpcnn,
    dual_entailment,
    xnet,
    mt_hcnn,
    transformer,
    bert,
    retriever,
    reader,
    generator,
)
_DECLARED = "row_wise", "targets"  # how a layer is called, which its replacement need not repeat


def as_classes(layers: Any) -> list[type[Layer]]:
    """What a user gave as `layers`, once it is known to be classes of layer."""
    classes = list(layers) if isinstance(layers, Iterable) and type(layers) is not str else [layers]
    for cls in classes:
        if not (isinstance(cls, type) and issubclass(cls, Layer)):
            raise InputError(f"'layers' takes subclasses of Layer, as in [Linear], not {cls!r}.")
    return classes


def replacements(layers: Iterable[type[Layer]]) -> dict[type, type[Layer]]:
    """For each of the library's classes that is to be replaced, the user's.

    A layer goes by its name. Every model has a `Network`, so the classes of those files go by
    inheritance.
    """
    found: dict[type, type[Layer]] = {}
    library = library_layers()
    parts = {cls for network in _NETWORKS for cls in layers_defined_in(network)}
    for own in layers:
        plain = library.get(own.__name__) or next((c for c in own.__mro__ if c in parts), None)
        if plain is None:
            raise unknown_name("library layer", own.__name__, library)
        if found.setdefault(plain, own) is not own:
            raise InputError(f"Two of your layers are named {own.__name__}. Keep one.")
    return {plain: own for plain, own in found.items() if own is not plain}


@contextmanager
def replaced_by(layers: Iterable[type[Layer]]) -> Iterator[None]:
    """Inside this block, `Linear(...)` builds the user's Linear, and likewise for the others."""
    chosen = replacements(layers)
    token = REPLACEMENTS.set({plain: partial(_new, chosen, plain) for plain in chosen})
    try:
        yield
    finally:
        REPLACEMENTS.reset(token)


def _new(chosen: dict[type, type[Layer]], plain: type, /, *arguments: Any, **options: Any) -> Layer:
    """What `Layer.__new__` returns in the place of a plain layer."""
    own = chosen[plain]
    if issubclass(own, plain):
        return object.__new__(own)  # Python calls __init__ next, but only on such a subclass
    with replaced_by(other for other in chosen.values() if other is not own):
        layer = own(*arguments, **options)  # which may hold the library's layer of its name
    vars(layer).update({name: getattr(plain, name) for name in _DECLARED if hasattr(plain, name)})
    return layer


def check_shapes(own: Layer, plain: Layer) -> None:
    """Layers of a user's own must keep the parameters of those that they replace."""
    found, wanted = (
        {f"{name} {p.value.shape}" for name, p in network.parameters().items()}
        for network in (own, plain)
    )
    if found != wanted:
        raise ContractError(
            f"With your layers, the model has {_listed(found - wanted)} in place of "
            f"{_listed(wanted - found)}. Keep the library's parameter names and shapes, so "
            "that a saved model loads with either: subclass its layer, or copy __init__."
        )


def _listed(shapes: set[str]) -> str:
    return ", ".join(sorted(shapes)[:2]) or "nothing"
