"""A user's layer, on word vectors.

context ─── vectors ─┐
                     the user's layer ─ scores
candidate ─ vectors ─┘
"""

from types import SimpleNamespace

from scratchqa.backend import Array, is_array
from scratchqa.layer import Layer
from scratchqa.layers import Gather, WordEmbedding
from scratchqa.models.pair_batches import PairBatch
from scratchqa.models.settings import PairwiseSettings
from scratchqa.ragged import Ragged
from scratchqa.utils.errors import ContractError
from scratchqa.utils.nests import describe


class Network(Layer):
    """A batch of pairs gives their scores: (pairs, classes)."""

    def __init__(self, s: PairwiseSettings, table: Array, scorer: Layer, classes: int) -> None:
        self.classes = classes
        self.freeze_vectors = s.freeze_vectors
        self.words = WordEmbedding(table, not s.freeze_vectors)
        self.gather = Gather()
        self.scorer = scorer

    def forward(self, batch: PairBatch) -> tuple[Array, SimpleNamespace]:
        back = SimpleNamespace()
        vectors, back.words = self.words(batch.pieces)  # (distinct words, d)
        context, back.context = self.gather(vectors, batch.contexts)  # Ragged (words, d)
        candidate, back.candidate = self.gather(vectors, batch.candidates)
        scores, back.scorer = self.scorer(context, candidate)
        self._check(scores, len(context))
        return scores.reshape(len(context), self.classes), back

    def backward(self, back: SimpleNamespace, d_scores: Array) -> None:
        d_inputs = back.scorer(d_scores[:, 0] if self.classes == 1 else d_scores)
        if self.freeze_vectors:
            return
        if not isinstance(d_inputs, tuple) or list(map(type, d_inputs)) != [Ragged, Ragged]:
            raise ContractError(
                f"To train the word vectors, {type(self.scorer).__name__}.backward must return two "
                f"Raggeds, the gradients of its inputs, and not {describe(d_inputs)}."
            )
        d_context, d_candidate = d_inputs
        back.words(back.context(d_context)[0] + back.candidate(d_candidate)[0])

    def _check(self, scores: Array, pairs: int) -> None:
        shape = (pairs,) if self.classes == 1 else (pairs, self.classes)
        if is_array(scores) and scores.shape == shape:
            return
        wanted, advice = "one score", "of a column take scores[:, 0]"
        if self.classes > 1:
            wanted, advice = f"{self.classes} logits", "end with Linear(n, classes, rng)"
        raise ContractError(
            f"{type(self.scorer).__name__}.forward must give {wanted} for each pair: an array of "
            f"shape {shape}, and not {describe(scores)}. Pool each sequence, as MeanPool does, "
            f"and {advice}."
        )
