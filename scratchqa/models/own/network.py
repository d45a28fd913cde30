"""A user's layer, between the word vectors and a loss.

context ─── vectors ─┐
                     the user's layer ─ score ─ loss
candidate ─ vectors ─┘
"""

from types import SimpleNamespace

from scratchqa.backend import Array, is_array
from scratchqa.layer import Layer
from scratchqa.layers import Gather, WordEmbedding
from scratchqa.losses import BinaryCrossEntropy, TripletLoss
from scratchqa.models.pair_batches import PairBatch
from scratchqa.models.settings import PairwiseSettings
from scratchqa.ragged import Ragged
from scratchqa.utils.errors import ContractError
from scratchqa.utils.nests import describe


class Network(Layer):
    """A batch of pairs gives its loss, or its scores if it has no targets."""

    def __init__(self, s: PairwiseSettings, table: Array, scorer: Layer, ranking: bool) -> None:
        self.freeze_vectors = s.freeze_vectors
        self.words = WordEmbedding(table, not s.freeze_vectors)
        self.gather = Gather()
        self.scorer = scorer
        self.loss = TripletLoss(s.margin) if ranking else BinaryCrossEntropy()

    def forward(self, batch: PairBatch) -> tuple[Array, SimpleNamespace]:
        back = SimpleNamespace()
        vectors, back.words = self.words(batch.pieces)  # (distinct words, d)
        context, back.context = self.gather(vectors, batch.contexts)  # Ragged (words, d)
        candidate, back.candidate = self.gather(vectors, batch.candidates)
        scores, back.scorer = self.scorer(context, candidate)  # (pairs,)
        if not is_array(scores) or scores.shape != (len(context),):
            raise ContractError(
                f"{type(self.scorer).__name__}.forward must give one score for each pair: an array "
                f"of shape {(len(context),)}, and not {describe(scores)}. Pool each sequence, as "
                "MeanPool does, and of a column take scores[:, 0]."
            )
        if batch.targets is None:
            return scores, back
        loss, back.loss = self.loss(scores, batch.targets)
        return loss, back

    def backward(self, back: SimpleNamespace, d_loss: Array) -> None:
        d_scores, _ = back.loss(d_loss)
        d_inputs = back.scorer(d_scores)
        if self.freeze_vectors:
            return
        if not isinstance(d_inputs, tuple) or list(map(type, d_inputs)) != [Ragged, Ragged]:
            raise ContractError(
                f"To train the word vectors, {type(self.scorer).__name__}.backward must return two "
                f"Raggeds, the gradients of its inputs, and not {describe(d_inputs)}."
            )
        d_context, d_candidate = d_inputs
        back.words(back.context(d_context)[0] + back.candidate(d_candidate)[0])
