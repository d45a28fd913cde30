"""MT-hCNN's network, with its matchers run side by side on inputs that are made once for both."""

from copy import copy
from functools import partial
from typing import Any, NamedTuple

from scratchqa.backend import Array, array_module, device_of
from scratchqa.layer import Backward
from scratchqa.layers import Chain
from scratchqa.layers.fused.conv2d import FusedConv2D
from scratchqa.layers.fused.conv_block import FusedConvBlock, ScaledWords
from scratchqa.layers.fused.windows import Windows
from scratchqa.layers.fused.word_grid import FusedWordGrid, Patches
from scratchqa.models.mt_hcnn.batches import TurnBatch, TurnPairs
from scratchqa.models.mt_hcnn.network import Network
from scratchqa.ragged import Ragged
from scratchqa.utils.nests import sent
from scratchqa.utils.threads import side_by_side


class Inputs(NamedTuple):
    """All that the matchers need of a batch and that depends on no trained weight."""

    words: ScaledWords
    text_windows: Windows
    turn_windows: Windows
    patches: Patches


def with_shared_inputs(network: Network) -> Any:
    """What to call in the network's place. Only frozen word vectors give inputs to share."""
    return partial(_run, network) if isinstance(network.shared.grid, FusedWordGrid) else network


def _run(network: Network, batch: TurnBatch) -> tuple[Any, Backward]:
    matchers = [network.shared, *network.private[batch.domain : batch.domain + 1]]
    inputs = _inputs(network.shared, batch.pairs)
    # Dropout has one generator, so the masks are drawn here, in the network's order.
    xp, shape = array_module(batch.pairs.turns), (len(batch.pairs.texts), network.s.filters)
    masks = [matcher.drop(xp.ones(shape, inputs.words.vectors.dtype))[0] for matcher in matchers]
    outputs, backs = zip(*side_by_side(partial(_match, batch.pairs, inputs), matchers, masks))

    # The network is handed these outputs by functions that only note their gradients.
    d_outputs: dict[int, Array] = {}

    def given(number: int, _: TurnPairs) -> tuple[Array, Backward]:
        return outputs[number], partial(d_outputs.__setitem__, number)

    rest: Any = copy(network)
    rest.shared, rest.private = partial(given, 0), [partial(given, 1) for _ in network.private]
    result, back_rest = rest(batch)

    def backward(d_result: Any) -> None:
        back_rest(d_result)
        side_by_side(lambda n, back: back(d_outputs[n]), (0, 1), backs)

    return result, backward


def _inputs(matcher: Any, pairs: TurnPairs) -> Inputs:
    device, grid = device_of(pairs.turns), matcher.grid
    text = matcher.encoder.block.windows(pairs.texts.lengths, 1, device)
    turn = FusedConvBlock(matcher.turns).windows(pairs.features.lengths, 1, device)
    tiles = grid.tiles_of(pairs.turn_words, pairs.reply_words)
    text, turn, tiles = sent((text, turn, tiles), device)
    vectors, _ = grid.words(pairs.pieces)
    patches = grid.patches(vectors, pairs.turn_words, pairs.reply_words, tiles)
    return Inputs(ScaledWords.plain(vectors, pairs.texts), text, turn, patches)


def _match(pairs: TurnPairs, inputs: Inputs, matcher: Any, mask: Array) -> Any:
    """`Matcher.forward`, with fused parts that read what has been made for them."""
    fused = copy(matcher)
    fused.encoder = lambda *_: _encode(matcher.encoder.block, inputs)
    fused.drop = lambda x: (x * mask, lambda d_y: d_y * mask)
    fused.grid = lambda *texts: matcher.grid(*texts, inputs.patches)
    relu, conv, *rest = matcher.pyramid.steps
    fused.pyramid = Chain(relu, FusedConv2D(conv), *rest)
    fused.turns = partial(_over_turns, FusedConvBlock(matcher.turns), inputs.turn_windows)
    return fused(pairs)


def _encode(block: FusedConvBlock, inputs: Inputs) -> tuple[Array, Backward]:
    y, back = block(inputs.words, inputs.text_windows)
    return y[:, 0], lambda d_y: back(d_y[:, None])


def _over_turns(block: FusedConvBlock, windows: Windows, x: Ragged) -> tuple[Array, Backward]:
    """Each row is a word of its own, and here the words do need their gradient."""
    ids = x.like(array_module(x.values).arange(len(x.values)))
    y, saved = block.forward(ScaledWords.plain(x.values, ids), windows)

    def backward(d_y: Array) -> Ragged:
        d_products = block.d_products(saved, d_y)
        shares = side_by_side(lambda d, part: d @ part.taps.T, d_products, saved.parts)
        return x.like(sum(shares[1:], shares[0]))

    return y, backward
