import numpy as np
import pytest

from scratchqa import Example, InputError, Ragged
from scratchqa.data.corpus import Corpus
from scratchqa.tasks import Classification, Ranking
from scratchqa.tasks.ranking import sampled

LABELS = Ragged([1, 0, 0, 0, 0, 1, 1, 0, 0], [5, 2, 2])
SCORES = np.array([0, 1, 4, 2, 3, 0, 0, 0, 0])
CORPUS = Corpus([Example("q", list("abcd"), [0, 1, 0, 1]), Example("r", list("ef"), [1, 0])])


@pytest.mark.parametrize(
    ("hard", "always", "ever"),
    [(2, {2, 4}, {2, 4}), (1, {2}, {1, 2, 3, 4}), (0, set(), {1, 2, 3, 4})],
)
def test_hard_negatives_are_those_that_score_highest(hard, always, ever, rng):
    drawn = []
    for _ in range(50):
        [(right, *wrong)] = sampled(LABELS, 4, 2, rng, hard, SCORES)  # one has both kinds
        assert right == 0
        drawn.append(set(wrong))
    assert (set.intersection(*drawn), set.union(*drawn)) == (always, ever)


def test_targets_come_in_the_form_that_the_loss_asks_for():
    def targets(form):
        return Ranking().targets(form, CORPUS, CORPUS.labels.values, np.array([4, 5, 0, 2, 3]))

    assert targets("labels").tolist() == [1, 0, 0, 0, 1]
    assert [own.tolist() for own in targets("groups")] == [[1, 0], [0, 0, 1]]
    assert targets("triplets").tolist() == [[0, 1], [4, 2], [4, 3]]
    with pytest.raises(InputError, match="Did you mean 'groups'"):
        targets("group")


def test_pairs_have_no_candidates_to_compare():
    with pytest.raises(InputError, match="has only 'labels'"):
        Classification().targets("triplets", CORPUS, CORPUS.labels.values, np.arange(2))
