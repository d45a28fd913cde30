import numpy as np
import pytest

import scratchqa
from scratchqa import Dataset, Example, InputError
from scratchqa.utils.hooks import watching
from tests.small import train_small

PAIRS = scratchqa.load_data("sample-pairs", "test").examples[:9]
SWAPPED = [Example(pair.candidates, pair.context, pair.labels) for pair in PAIRS]


def small(data="sample-pairs", **settings):
    return train_small("dual-entailment", data, **settings)


@pytest.mark.parametrize("likeness", [False, True])
def test_scores_are_probabilities_and_do_not_depend_on_which_question_comes_first(likeness):
    trained = small(likeness=likeness)
    scores = np.ravel(list(trained.predict(PAIRS)))
    assert 0 < scores.min() < scores.max() < 1
    np.testing.assert_allclose(np.ravel(list(trained.predict(SWAPPED))), scores, atol=1e-6)


@pytest.mark.parametrize("dual", [True, False])
def test_in_training_too_the_symmetry_comes_from_asking_both_ways(dual):
    model = small(dual=dual, dropout=0, vector_dropout=0).model.train()
    batches = [
        model.batch(model.prepare(pairs), np.arange(len(pairs))) for pairs in (PAIRS, SWAPPED)
    ]
    one_way, other_way = (model.network(batch)[0] for batch in batches)
    assert np.allclose(one_way, other_way, atol=1e-4) == dual


@pytest.mark.parametrize("dual", [True, False])
def test_batches_of_one_pair_train(dual):
    data = Dataset("few", PAIRS)
    trained = small(data, dev=data, dual=dual, batch_size=1)
    assert np.isfinite(list(trained.predict(PAIRS))).all()


def test_training_moves_the_trained_vectors_and_not_the_pretrained_ones():
    model = small(learning_rate=0.01).model
    untrained = type(model).build(model.settings, model.spec, seed=0)
    moved = model.network.embed.trained.table.value != untrained.network.embed.trained.table.value
    assert moved.any(axis=1).all()
    fresh = scratchqa.text.vector_sources.load_vectors("random").table
    np.testing.assert_array_equal(model.network.embed.fixed.lookup.table.value, fresh)


def test_without_hybrid_vectors_no_word_has_a_trained_row_of_its_own():
    assert len(small(hybrid=False).model.network.embed.trained.table.value) == 1


def test_an_odd_width_is_refused():
    with pytest.raises(InputError, match="must be even"):
        small(width=7)


def test_a_batch_too_small_for_batch_norm_is_warned_of():
    data = scratchqa.load_data("sample-pairs", "dev")
    with pytest.warns(UserWarning, match="batch_size of at least 8"):
        train_small("dual-entailment", data, dev="sample-pairs", batch_size=1)


def test_a_long_context_is_encoded_once_and_scores_as_if_it_were_not(monkeypatch):
    trained = train_small("dual-entailment")
    short, long = (
        scratchqa.Example("a b", ["a"]),
        scratchqa.Example("do you open " * 9, list("abcde")),
    )
    wanted = np.concatenate(list(trained.predict([short, long, long, short])))
    monkeypatch.setattr("scratchqa.models.dual_entailment.model._LONG", 60)
    words = []
    with watching(
        trained.model.network,
        lambda c: words.append(len(c.result[0].values)) if c.path == "bilstm_1" else None,
    ):
        found = np.concatenate(list(trained.predict([short, long, long, short])))
    np.testing.assert_allclose(found, wanted, atol=1e-5)
    assert sum(words) == 2 * (3 + 27 + 5)
