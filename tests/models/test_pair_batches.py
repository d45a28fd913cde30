import numpy as np
import pytest

from scratchqa import Example, Ragged
from scratchqa.models.pair_batches import sample_negatives, triplet_batch
from scratchqa.models.settings import PairwiseSettings
from tests.small import train_small

LABELS = Ragged([1, 0, 0, 0, 0, 1, 1, 0, 0], [5, 2, 2])
SCORES = np.array([0, 1, 4, 2, 3, 0, 0, 0, 0])


@pytest.mark.parametrize(
    ("sampling", "always", "ever"),
    [("hardest", {2, 4}, {2, 4}), ("mixed", {2}, {1, 2, 3, 4}), ("random", set(), {1, 2, 3, 4})],
)
def test_wrong_answers_are_drawn_as_the_sampling_says(sampling, always, ever, rng):
    drawn, settings = [], PairwiseSettings(negatives=2, sampling=sampling)
    for _ in range(50):
        [(right, wrong)] = sample_negatives(LABELS, SCORES, settings, rng)  # one has both kinds
        assert right.tolist() == [0]
        drawn.append(set(wrong.tolist()))
    assert (set.intersection(*drawn), set.union(*drawn)) == (always, ever)


def test_a_batch_of_triplets_holds_each_pair_once():
    data = train_small().model.prepare([Example("q", ["a", "b b", "c c c", "d d d d"])])
    batch = triplet_batch(data, [(np.array([3]), np.array([0, 2]))])
    assert batch.candidates.lengths.tolist() == [1, 3, 4]
    assert batch.targets.tolist() == [[2, 0], [2, 1]]
