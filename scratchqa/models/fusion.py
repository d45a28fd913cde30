"""The one place where fused layers take the place of plain ones."""

from collections.abc import Sequence
from typing import Any

from scratchqa.layer import Layer
from scratchqa.layers import SentenceEncoder
from scratchqa.layers.fused.pair_encoder import FusedPairEncoder
from scratchqa.layers.fused.sentence_encoder import FusedSentenceEncoder
from scratchqa.layers.fused.word_grid import FusedWordGrid
from scratchqa.models.ap_mpcnn.network import PairEncoder
from scratchqa.models.mt_hcnn.network import WordGrid
from scratchqa.models.replacement import replacements

# For each plain layer that has a fused equal: that class, and the parts to make it from.
FUSED: dict[type, Any] = {
    PairEncoder: (FusedPairEncoder, lambda x: (x.words, x.block)),
    SentenceEncoder: (FusedSentenceEncoder, lambda x: (x.words, x.drop, x.block)),
    WordGrid: (FusedWordGrid, lambda x: (x.words, x.scale, x.match.size, x.conv, x.pool.size)),
}


def fuse(network: Layer, layers: Sequence[type[Layer]]) -> None:
    """Put in each fused layer that would keep none of the user's layers from running.

    No fused layer has a gradient for word vectors, so those must be frozen.
    """
    own = replacements(layers)
    for holder in (network, *network.sublayers().values()):
        for name, part in vars(holder).items():
            fused, parts_of = FUSED.get(type(part), (None, None))
            if fused and not own.keys() & fused.replaces and not part.words.lookup.table.trainable:
                setattr(holder, name, fused(*parts_of(part)))


def fused_layers(network: Layer) -> list[str]:
    """The names of those that are in use."""
    inside = set(map(type, network.sublayers().values()))
    return [fused.__name__ for fused, _ in FUSED.values() if fused in inside]
