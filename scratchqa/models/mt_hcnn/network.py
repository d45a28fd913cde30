"""MT-hCNN, the multi-turn hybrid CNN: which reply fits a conversation, in a small domain?

    a matcher:  turn, reply ─┬─ one CNN for both ─ compare ─┐
                             ├─ word grid ─ 2D CNN ─────────┼─ CNN over the turns ─ dense ─ O
                             └─ hand-crafted features ──────┘

    transfer:   conversation ─┬─ shared matcher ─────────────── O_c ─┬─ the domain's linear ─ score
                              └─ the domain's private matcher ─ O_p ─┘

The domain is the target, or a larger source. Only `transfer=full` has private matchers. Each
`forward` keeps the backward pass of every step in `back`, and `backward` calls them in reverse.
"""

import math
from copy import deepcopy
from types import SimpleNamespace

from numpy.random import Generator

from scratchqa import layers, losses
from scratchqa.backend import Array, array_module
from scratchqa.layer import Layer
from scratchqa.models.mt_hcnn.batches import SOURCE, TARGET, TurnBatch, TurnPairs
from scratchqa.models.mt_hcnn.settings import MTHCNNSettings
from scratchqa.ragged import Ragged

Outputs = tuple[Array, Array, Array]


class WordGrid(Layer):
    """The dot products of two sentences' words, as a picture, convolved and pooled."""

    size = 32  # words a side
    scale = 0.4  # of each word vector, so that a word's dot product with itself is about 4

    def __init__(self, words: layers.WordEmbedding, filters: int, rng: Generator) -> None:
        self.words, self.gather = words, layers.Gather()
        self.match = layers.Interaction(self.size)
        self.conv = layers.Conv2D(1, filters, 6, rng, 1, (2, 3))  # 2 zeros before, 3 after
        self.pool = layers.MaxPool2D(4)

    def forward(self, pieces: Ragged, a: Ragged, b: Ragged) -> tuple[Array, SimpleNamespace]:
        back = SimpleNamespace()
        vectors, back.words = self.words(pieces)  # (distinct words, d)
        x_a, back.gather_a = self.gather(self.scale * vectors, a)  # Ragged (words, d)
        x_b, back.gather_b = self.gather(self.scale * vectors, b)
        picture, back.match = self.match(x_a, x_b)  # (pairs, 32, 32, 1)
        found, back.conv = self.conv(picture)  # (pairs, 32, 32, filters)
        y, back.pool = self.pool(found)  # (pairs, 8, 8, filters)
        return y, back

    def backward(self, back: SimpleNamespace, d_y: Array) -> tuple[None, None, None]:
        d_x_a, d_x_b = back.match(back.conv(back.pool(d_y)))
        back.words(self.scale * (back.gather_a(d_x_a)[0] + back.gather_b(d_x_b)[0]))
        return None, None, None


class Matcher(Layer):
    """From the (turn, reply) pairs of each candidate reply, earliest turn first, to its O.

    pairs.texts holds every turn and reply once, and pairs.turns and pairs.replies index it.
    pairs.features is Ragged: for each candidate, a row of word overlaps for each of its turns.
    """

    def __init__(
        self, s: MTHCNNSettings, words: layers.WordEmbedding, features: int, rng: Generator
    ) -> None:
        block = layers.ConvBlock(words.width, s.filters, [4], "wide", rng)
        self.encoder = layers.SentenceEncoder(words, layers.Dropout(0.0, rng), block)
        self.drop = layers.Dropout(s.dropout, rng)
        self.gather, self.compare, self.join = layers.Gather(), layers.Compare(), layers.Join()
        self.grid = WordGrid(words, s.pyramid_filters, rng)
        # 4 x 4 at stride 3. Without a zero on each side, it would never see the last words.
        conv = layers.Conv2D(s.pyramid_filters, 2 * s.pyramid_filters, 4, rng, 3, (1, 1))
        self.pyramid = layers.Chain(layers.ReLU(), conv, layers.MaxPool2D(2), layers.ReLU())
        width = 4 * s.filters + 8 * s.pyramid_filters + features
        self.turns = layers.ConvBlock(width, s.turn_filters, [2], "wide", rng)  # a turn for a word
        # ReLU can switch off a feature that gives the domain away. Tanh would only shrink it.
        self.dense = layers.Chain(layers.Linear(s.turn_filters, s.hidden, rng), layers.ReLU())

    def forward(self, pairs: TurnPairs) -> tuple[Array, SimpleNamespace]:
        back = SimpleNamespace()
        encoded, back.encoder = self.encoder(pairs.pieces, pairs.texts)  # (texts, filters)
        h, back.drop = self.drop(encoded)
        h_turn, back.turn = self.gather(h, pairs.turns)  # (pairs, filters)
        h_reply, back.reply = self.gather(h, pairs.replies)
        compared, back.compare = self.compare(h_turn, h_reply)  # (pairs, 4 * filters)
        grid, back.grid = self.grid(pairs.pieces, pairs.turn_words, pairs.reply_words)
        matched, back.pyramid = self.pyramid(grid)  # (pairs, 2, 2, 2 * pyramid_filters)
        rows, back.join = self.join(compared, matched, pairs.features)  # Ragged (turns, width)
        pooled, back.turns = self.turns(rows)  # (candidates, 1, turn_filters)
        o, back.dense = self.dense(pooled[:, 0])  # (candidates, hidden)
        return o, back

    def backward(self, back: SimpleNamespace, d_o: Array) -> None:
        d_rows = back.turns(back.dense(d_o)[:, None])
        d_compared, d_matched, _ = back.join(d_rows)
        back.grid(back.pyramid(d_matched))
        d_h_turn, d_h_reply = back.compare(d_compared)
        d_h = back.turn(d_h_turn)[0] + back.reply(d_h_reply)[0]
        back.encoder(back.drop(d_h))


class DomainLosses(Layer):
    """Three terms that keep the domain out of the shared features, and in the private ones.

        confusion     = log 2 - entropy of discriminator(O_c)    trains O_c alone
        discriminator = cross-entropy of discriminator(O_c)      trains the discriminator alone
        domain        = cross-entropy of classifier(O_p)         trains O_p and the classifier

    The first two are adversaries, so together they are not the gradient of any one loss. With
    `literal`, each term trains all that it depends on, and confusion just zeroes the discriminator.
    """

    def __init__(self, width: int, literal: bool, rng: Generator) -> None:
        self.literal = literal
        self.discriminator, self.classifier = (layers.Linear(width, 2, rng) for _ in range(2))
        self.entropy, self.cross_entropy = losses.NegativeEntropy(), losses.CrossEntropy()

    def forward(self, o_c: Array, o_p: Array, domains: Array) -> tuple[Array, SimpleNamespace]:
        back = SimpleNamespace()
        z_c, back.discriminator = self.discriminator(o_c)  # (candidates, 2)
        negative_entropy, back.confusion_loss = self.entropy(z_c)
        discriminator_loss, back.discriminator_loss = self.cross_entropy(z_c, domains)
        z_p, back.classifier = self.classifier(o_p)
        domain_loss, back.domain_loss = self.cross_entropy(z_p, domains)
        return (math.log(2) + negative_entropy, discriminator_loss, domain_loss), back

    def backward(self, back: SimpleNamespace, d_terms: Array) -> tuple[Array, Array, None]:
        d_confusion_loss, d_discriminator_loss, d_domain_loss = d_terms
        d_o_p = back.classifier(back.domain_loss(d_domain_loss)[0])
        d_z_discriminate, _ = back.discriminator_loss(d_discriminator_loss)
        d_z_confuse = back.confusion_loss(d_confusion_loss)
        if self.literal:
            return back.discriminator(d_z_confuse + d_z_discriminate), d_o_p, None
        back.discriminator(d_z_discriminate)  # to the discriminator's weights alone
        return d_z_confuse @ self.discriminator.weight.value.T, d_o_p, None  # to O_c alone


class Network(Layer):
    """A batch of one domain gives its candidates' scores, (candidates, classes), O_c and O_p."""

    def __init__(
        self, s: MTHCNNSettings, table: Array, features: int, classes: int, rng: Generator
    ) -> None:
        full, words = s.transfer == "full", layers.WordEmbedding(table, not s.freeze_vectors)
        self.shared = Matcher(s, words, features, rng)
        self.private = [Matcher(s, words, features, rng) for _ in (TARGET, SOURCE) if full]
        self.drop_private, self.join = layers.Dropout(s.private_dropout, rng), layers.Join()
        # Two output layers start out equal, so that both domains want the same of O_c.
        width, same_draws = 2 * s.hidden if full else s.hidden, deepcopy(rng)
        self.outputs = [layers.Linear(width, classes, rng)] * 2
        if s.transfer in ("full", "shared"):
            self.outputs[SOURCE] = layers.Linear(width, classes, same_draws)

    def forward(self, batch: TurnBatch) -> tuple[Outputs, SimpleNamespace]:
        xp, back = array_module(batch.pairs.turns), SimpleNamespace()
        o_c, back.shared = self.shared(batch.pairs)  # (candidates, hidden)
        o_p = o_c[:, :0]  # with no private matcher, there are no private features
        if self.private:
            o_p, back.private = self.private[batch.domain](batch.pairs)
        # One mask for the whole batch: in most steps, O_c must do without the private features.
        back.private_mask, _ = self.drop_private(xp.ones(1, o_c.dtype))
        o, back.join = self.join(o_c, back.private_mask * o_p)
        scores, back.output = self.outputs[batch.domain](o)
        return (scores, o_c, o_p), back

    def backward(self, back: SimpleNamespace, d_outputs: Outputs) -> None:
        # O_c and O_p each went two ways: into the score, and out to the domain losses.
        d_scores, d_o_c, d_o_p = d_outputs
        d_c_scored, d_p_masked = back.join(back.output(d_scores))
        if self.private:
            back.private(back.private_mask * d_p_masked + d_o_p)
        back.shared(d_c_scored + d_o_c)
