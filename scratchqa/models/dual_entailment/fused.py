"""The dual-entailment network, with its shorter pairs on one thread and its longer on another.

The two shards join before the head, so batch norm still sees the whole batch. The steps are those
of `Network`, which is the file to read, and dropout draws the same masks.
"""

from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np

from scratchqa.backend import Array, Indices
from scratchqa.layer import Backward, Parameter
from scratchqa.layers import Chain
from scratchqa.models.dual_entailment.network import Network, _swapped
from scratchqa.models.pair_batches import PairBatch
from scratchqa.ragged import Ragged
from scratchqa.utils.threads import is_splitting, side_by_side, together

_SHORT_SHARE = 0.55  # of the words; the longer pairs take more steps in time


def sharded(network: Network) -> Any:
    """What to call in the network's place."""
    return partial(_run, network) if is_splitting() else network


def _run(net: Any, batch: PairBatch) -> tuple[Array, Backward | None]:
    texts = Ragged.joined(batch.contexts, batch.candidates)
    drop, *aggregate = net.aggregate.steps
    ones = np.ones_like(net.embed.project.bias.value)
    ones = np.broadcast_to(ones, (len(texts.values), len(ones)))
    masks, (vectors, back_embed) = together(
        lambda: [layer(ones)[0] for layer in (net.drop, drop)],
        partial(net.embed, batch.pieces, batch.word_ids),
    )

    # The second shard's layers have the same weights, but gradients of their own to add to.
    layers = Chain(net.gather, net.bilstm_1, net.bilstm_2, net.align, net.merge, Chain(*aggregate))
    copies = [(parameter, Parameter(parameter.value)) for parameter in layers.parameters().values()]
    second = deepcopy(layers, {id(parameter): copy for parameter, copy in copies})
    shards = _by_length(batch.contexts.lengths, batch.candidates.lengths)
    cover = partial(_cover, vectors, texts, masks)
    parts, backs = zip(*side_by_side(cover, (layers, second), shards))
    covered = np.concatenate(parts)[np.argsort(np.concatenate(shards))]

    joined, back_join = net.join(covered, np.concatenate(np.split(batch.features, 2, axis=1)))
    entailments, back_head = net.head(joined)
    scores = entailments.reshape(2, -1).sum(axis=0)
    if batch.targets is None:
        return scores, None
    loss, back_loss = net.loss(scores, batch.targets)

    def backward(d_loss: Array) -> None:
        d_scores, _ = back_loss(d_loss)
        d_covered, _ = back_join(back_head(np.tile(d_scores, 2)[:, None]))
        back_embed(sum(side_by_side(lambda back, shard: back(d_covered[shard]), backs, shards)))
        for parameter, copy in copies:
            parameter.grad += copy.grad

    return loss, backward


def _by_length(a: Indices, b: Indices) -> list[Indices]:
    """The texts of the shorter pairs, and of the longer: in each, every a and then every b."""
    order = np.argsort(np.maximum(a, b), kind="stable")
    words = np.cumsum((a + b)[order])
    shards = np.split(order, [np.searchsorted(words, _SHORT_SHARE * words[-1])])
    return [np.concatenate([pairs, len(a) + pairs]) for pairs in shards if len(pairs)]


def _cover(
    vectors: Array, texts: Ragged, masks: list[Array], layers: Chain, shard: Indices
) -> tuple[Array, Backward]:
    """From the words of one shard's texts to how well each text is covered."""
    gather, bilstm_1, bilstm_2, align, merge, aggregate = layers.steps
    e_mask, m_mask = (mask[texts.rows(shard)] for mask in masks)
    x, back_gather = gather(vectors, texts.take(shard))
    e = x * e_mask
    h_1, back_bilstm_1 = bilstm_1(e)
    h_2, back_bilstm_2 = bilstm_2(h_1)
    h = e + h_1 + h_2
    aligned, back_align = align(h, _swapped(h))
    m, back_merge = merge(h, aligned)
    covered, back_aggregate = aggregate(m * m_mask)

    def backward(d_covered: Array) -> Array:
        d_merged, d_aligned = back_merge(back_aggregate(d_covered) * m_mask)
        d_own, d_other = back_align(d_aligned)
        d_h = d_merged + d_own + _swapped(d_other)
        d_e = d_h + back_bilstm_1(d_h + back_bilstm_2(d_h))
        return back_gather(d_e * e_mask)[0]

    return covered, backward
