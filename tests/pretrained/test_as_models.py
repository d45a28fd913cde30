"""A checkpoint stands wherever a saved model does."""

import json

import numpy as np
import pytest

import scratchqa
from scratchqa import InputError
from tests.models.transformer.oracle import EXAMPLES, our_scores, their_logits
from tests.pretrained.families import ENCODERS, checkpoint

pytestmark = pytest.mark.usefixtures("torch")


@pytest.mark.parametrize("family", ENCODERS)
def test_a_cross_encoder_scores_as_in_transformers_and_so_does_its_export(family, tmp_path):
    folder = checkpoint(tmp_path / "in", family, "ForSequenceClassification", num_labels=1)
    trained = scratchqa.load(folder)
    np.testing.assert_allclose(our_scores(trained), their_logits(folder)[:, 0], atol=1e-5)

    data = scratchqa.Dataset("few", EXAMPLES)
    tuned = scratchqa.train(
        "transformer", data, dev=data, start_from=folder, settings={"learning_rate": 0.01}
    )
    scratchqa.export(tuned, tmp_path / "out")
    assert abs(our_scores(tuned) - our_scores(trained)).max() > 0.01
    np.testing.assert_allclose(our_scores(tuned), their_logits(tmp_path / "out")[:, 0], atol=1e-5)


def test_a_head_brings_its_own_classes(tmp_path):
    labels = {0: "entailment", 1: "neutral", 2: "contradiction"}
    folder = checkpoint(tmp_path / "nli", "Bert", "ForSequenceClassification", id2label=labels)
    trained = scratchqa.load(folder)
    assert trained.classes == tuple(labels.values())
    wanted = np.exp(their_logits(folder)[0])
    assert next(trained.predict(EXAMPLES))[0] == pytest.approx(wanted / wanted.sum(), abs=1e-5)


@pytest.mark.slow
def test_every_command_takes_a_checkpoint(cli, tmp_path):
    folder = checkpoint(tmp_path / "reader", "Roberta", "ForQuestionAnswering")
    data = "--data", "sample-reading"
    first = json.loads(cli("predict", folder, *data)[1].splitlines()[0])
    assert list(first) == ["id", "answer", "start", "end", "score"]
    assert "best sentence" in cli("evaluate", folder, *data)[1]
    assert "could be luck" in cli("compare", folder, folder, *data)[1]
    assert cli("explain", folder, *data, "--out", tmp_path / "why.png")[0] == 0
    assert cli("export", folder, "--out", tmp_path / "copy")[0] == 0
    assert cli("predict", tmp_path / "copy", *data)[1] == cli("predict", folder, *data)[1]


def test_one_with_no_head_for_the_job_is_refused_with_the_command_that_trains_one(tmp_path):
    bare = checkpoint(tmp_path / "bare", "Bert", "ForMaskedLM")
    with pytest.raises(InputError, match=r"no head.*scratchqa train transformer .*--from .*reader"):
        scratchqa.load(bare)
    scorer = checkpoint(tmp_path / "scorer", "Bert", "ForSequenceClassification", num_labels=1)
    with pytest.raises(InputError, match=r"is a transformer, which cannot read.*train reader"):
        scratchqa.load(scorer).read("Who?", "Jane")
    with pytest.raises(InputError, match=r"model_type .* is 'bert', and a generator needs llama"):
        scratchqa.train("generator", "sample-reading", start_from=scorer)
    with pytest.raises(InputError, match="xnet cannot start from it"):
        scratchqa.train("xnet", "sample", start_from=scorer)
