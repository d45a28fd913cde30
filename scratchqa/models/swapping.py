"""The one place where a user's layers, and then fused ones, take the place of plain layers."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, wraps
from typing import Any

from scratchqa.layer import Layer
from scratchqa.layers import SentenceEncoder
from scratchqa.layers.fused.encoder import FusedEncoder
from scratchqa.layers.fused.pair_encoder import FusedPairEncoder
from scratchqa.layers.fused.sentence_encoder import FusedSentenceEncoder
from scratchqa.layers.fused.word_grid import FusedWordGrid
from scratchqa.layers.library import library_layers
from scratchqa.models.ap_mpcnn.network import PairEncoder
from scratchqa.models.mt_hcnn.network import WordGrid
from scratchqa.models.transformer.network import Encoder
from scratchqa.utils.errors import InputError, unknown_name

# For each plain layer that has a fused equal: that class, and the parts to make it from.
FUSED: dict[type, Any] = {
    PairEncoder: (FusedPairEncoder, lambda x: (x.words, x.block)),
    SentenceEncoder: (FusedSentenceEncoder, lambda x: (x.words, x.drop, x.block)),
    WordGrid: (FusedWordGrid, lambda x: (x.words, x.scale, x.match.size, x.conv, x.pool.size)),
    Encoder: (FusedEncoder, lambda x: (x.blocks, x.gather)),
}
_REPLACEMENTS: ContextVar[Mapping[type, type[Layer]]] = ContextVar("replacements")


def as_classes(layers: Any) -> list[type[Layer]]:
    """What a user gave as `layers`, once it is known to be classes of layer."""
    classes = list(layers) if isinstance(layers, Iterable) and type(layers) is not str else [layers]
    for cls in classes:
        if not (isinstance(cls, type) and issubclass(cls, Layer)):
            raise InputError(f"'layers' takes subclasses of Layer, as in [Linear], not {cls!r}.")
    return classes


def replacements(layers: Iterable[type[Layer]]) -> dict[type, type[Layer]]:
    """For each of the library's classes that is to be replaced, the user's of the same name."""
    found: dict[type, type[Layer]] = {}
    library = library_layers()
    for own in layers:
        if not (plain := library.get(own.__name__) or _part_of_a_network(own)):
            raise unknown_name("library layer", own.__name__, library)
        if found.setdefault(plain, own) is not own:
            raise InputError(f"Two of your layers are named {own.__name__}. Keep one.")
    return {plain: own for plain, own in found.items() if own is not plain}


def _part_of_a_network(own: type[Layer]) -> type[Layer] | None:
    """Each model has a `Network`, so the classes of those files go by inheritance, not by name."""
    return next(
        (cls for cls in own.__mro__ if cls.__module__.startswith("scratchqa.models.")), None
    )


@contextmanager
def replaced_by(layers: Iterable[type[Layer]]) -> Iterator[None]:
    """Inside this block, `Linear(...)` builds the user's Linear, and likewise for the others."""
    token = _REPLACEMENTS.set(chosen := replacements(layers))
    for plain in chosen:
        _make_replaceable(plain)
    try:
        yield
    finally:
        _REPLACEMENTS.reset(token)


@cache
def _make_replaceable(plain: Any) -> None:
    """Wrap a class's __init__, once. Outside `replaced_by`, it then does just what it did."""

    @wraps(build := plain.__init__)
    def __init__(layer: Layer, *arguments: Any, **options: Any) -> None:
        others = dict(_REPLACEMENTS.get({}))
        if (own := others.pop(type(layer), None)) is None:
            build(layer, *arguments, **options)
            return
        layer.__class__, layer.row_wise = own, plain.row_wise
        with replaced_by(others.values()):  # so that the user's Linear may hold the library's
            own.__init__(layer, *arguments, **options)

    plain.__init__ = __init__


def fuse(network: Layer, layers: Sequence[type[Layer]]) -> None:
    """Put in each fused layer that would keep none of the user's layers from running.

    No fused layer has a gradient for word vectors, so any that it reads must be frozen.
    """
    own = replacements(layers)
    for holder in (network, *network.sublayers().values()):
        for name, part in vars(holder).items():
            fused, parts_of = FUSED.get(type(part), (None, None))
            if fused and not own.keys() & fused.replaces and not _trains_words(part):
                setattr(holder, name, fused(*parts_of(part)))


def _trains_words(layer: Any) -> bool:
    return hasattr(layer, "words") and layer.words.lookup.table.trainable
