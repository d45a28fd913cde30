"""A head is used for what its labels say, and one that is untrained gives no scores."""

import numpy as np
import pytest
from scipy.special import softmax

import scratchqa
from scratchqa import Dataset, Example, InputError
from tests.models.transformer.oracle import our_scores, their_logits, untrained
from tests.pretrained.tiny import assert_scores_as_in_transformers, edit_config
from tests.small import train_small

TEXTS = [Example([], [text], [n]) for n, text in enumerate(["tall", "wrote it", "a b"])]


def labelled(make, labels, **config):
    return make(labels=len(labels), id2label=dict(enumerate(labels)), **config)


def for_classes(folder, classes):
    data = Dataset("few", TEXTS[: len(classes)] * 2, classes=classes)
    settings = {"pretrained": folder, "epochs": 0}
    return scratchqa.train("transformer", data, dev=data, settings=settings)


@pytest.mark.parametrize("architectures", [None, ["BertForMaskedLM"]])
def test_a_head_is_loaded_though_the_config_does_not_name_its_class(make, architectures):
    edit_config(folder := make(), architectures=architectures)
    assert_scores_as_in_transformers(folder)


@pytest.mark.parametrize(
    ("labels", "positive"),
    [
        (["LABEL_0", "LABEL_1"], 1),
        (["Yes", "No"], 0),
        (["relevant", "not_relevant"], 0),
        (["irrelevant", "relevant"], 1),
        (["POSITIVE", "NEGATIVE"], 0),
    ],
)
def test_a_head_of_two_labels_gives_the_log_odds_of_the_positive_one(make, labels, positive):
    logits = their_logits(folder := labelled(make, labels))
    wanted = logits[:, positive] - logits[:, 1 - positive]
    np.testing.assert_allclose(our_scores(untrained(folder)), wanted, atol=1e-5)


def test_a_multi_label_head_gives_the_positive_labels_own_logit(make):
    folder = make(labels=2, problem_type="multi_label_classification")
    np.testing.assert_allclose(our_scores(untrained(folder)), their_logits(folder)[:, 1], atol=1e-5)


@pytest.mark.parametrize(
    ("labels", "classes", "columns"),
    [
        (["Spam", "Ham"], ("ham", "spam"), 0),
        (["c", "a", "b"], ("a", "b", "c"), [1, 2, 0]),
        (["LABEL_0", "LABEL_1", "LABEL_2"], ("0", "1", "2"), [0, 1, 2]),
    ],
)
def test_labels_are_matched_to_the_datas_classes_by_name(make, labels, classes, columns):
    folder = labelled(make, labels)
    found = np.concatenate(list(for_classes(folder, classes).predict(TEXTS)))
    wanted = softmax(their_logits(folder, TEXTS), axis=1)[:, columns]
    np.testing.assert_allclose(found, wanted, atol=1e-5)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"kind": "BertModel"}, "no head that scores a pair"),
        ({"kind": "BertForTokenClassification"}, "no head that scores a pair"),
        ({"labels": 3}, "are not a no and a yes"),
        ({"labels": 2, "id2label": {0: "cat", 1: "dog"}}, r"\['cat', 'dog'\], are not a no"),
        ({"labels": 2, "problem_type": "regression"}, "problem_type is regression"),
    ],
)
def test_a_checkpoint_with_no_head_for_the_task_must_be_trained(make, options, cause):
    with pytest.raises(InputError, match=f"{cause}.* the head is untrained"):
        untrained(folder := make(**options))
    assert untrained(folder, epochs=1).best.number == 1


def test_a_head_of_an_unknown_class_or_for_other_classes_is_not_used(make):
    with pytest.raises(InputError, match="one score, and the data has 3 classes"):
        for_classes(make(), ("a", "b", "c"))
    with pytest.raises(InputError, match=r"not the data's classes, \['ham', 'spam'\]"):
        for_classes(make(labels=2), ("ham", "spam"))
    edit_config(folder := make(), architectures=["BertWithMeanPooling"])
    with pytest.raises(InputError, match="head of a BertWithMeanPooling"):
        untrained(folder)


def test_random_weights_must_be_trained(make):
    for idle in ({"epochs": 0}, {"epochs": 1, "learning_rate": 0}):
        with pytest.raises(InputError, match="pretrained is none, so the head is untrained"):
            train_small("transformer", **idle)
    with pytest.raises(InputError, match="random_weights is on, so the head is untrained"):
        untrained(make(), random_weights=True)
