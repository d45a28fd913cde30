"""Real checkpoints, beside `transformers`. Run these with `pytest -m pretrained`."""

import numpy as np
import pytest

import scratchqa
from scratchqa import Example, InputError
from scratchqa.models import MODELS
from tests.models.transformer.oracle import (
    EXAMPLES,
    assert_same_gradients,
    our_scores,
    their_logits,
    theirs,
    untrained,
)

pytestmark = pytest.mark.pretrained

DEFAULT = MODELS["transformer"].presets["default"].pretrained
CHINESE = [
    Example("花呗怎么还款？", ["花呗如何还钱", "借呗的额度能提高吗", "Huabei 还款日"], [1, 0, 0])
]


def test_the_default_checkpoint_scores_as_in_transformers(real_data):
    examples = [*EXAMPLES, *scratchqa.load_data("wikiqa", "dev").scorable()[:10]]
    found = our_scores(untrained(DEFAULT), examples)
    np.testing.assert_allclose(found, their_logits(DEFAULT, examples)[:, 0], rtol=0, atol=1e-4)


def test_every_gradient_of_the_default_checkpoint_is_autograds(torch):
    assert_same_gradients(DEFAULT, torch)


def test_multilingual_bert_scores_chinese_as_in_transformers(torch):
    source = "hf:google-bert/bert-base-multilingual-cased"
    trained = untrained(source, CHINESE, epochs=1, learning_rate=1e-12)  # which moves nothing
    twin, batch = theirs(source, CHINESE)  # the checkpoint has no head, so it is lent ours
    twin.classifier.weight.data = torch.tensor(trained.model.network.head.weight.value.T)
    twin.classifier.bias.data = torch.tensor(trained.model.network.head.bias.value)
    wanted = twin(**batch).logits[:, 0].detach()
    np.testing.assert_allclose(our_scores(trained, CHINESE), wanted, rtol=0, atol=1e-4)


def test_a_fine_tuned_model_scores_the_same_once_exported(tmp_path):
    trained = untrained(DEFAULT, epochs=1)
    scratchqa.export(trained, tmp_path)
    np.testing.assert_allclose(our_scores(trained), their_logits(tmp_path)[:, 0], rtol=0, atol=1e-4)


def test_an_english_checkpoint_is_refused_for_chinese():
    with pytest.raises(InputError, match=r"lacks \d+% of the words.*multilingual"):
        untrained(DEFAULT, CHINESE)


def test_an_embedding_model_gives_no_scores_until_it_is_trained():
    with pytest.raises(InputError, match="no head that scores a pair"):
        untrained("hf:sentence-transformers/all-MiniLM-L6-v2")
