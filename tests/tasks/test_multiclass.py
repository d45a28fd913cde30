"""Three classes or more, from a file to what `predict` prints."""

import json

import numpy as np
import pytest

import scratchqa
from scratchqa import Dataset, Example, InputError, metrics, plots
from scratchqa.models import SCORERS
from tests.small import SMALL, train_small
from tests.three_classes import COLOURS, coloured, write_table

SETTINGS = {"epochs": 6, "patience": 6, "batch_size": 8, "learning_rate": 0.01}
MORE = {  # these two compare the texts, and learn of the candidate alone more slowly
    "ap-mpcnn": {"batch_size": 1, "filters": 16, "dropout": 0, "overlap": False},
    "dual-entailment": {"width": 16, "hidden": 16, "overlap": False},
}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("colours")
    train_small(
        "ap-mpcnn", coloured(210), dev=coloured(45, 1), out=folder, **SETTINGS | MORE["ap-mpcnn"]
    )
    return folder


@pytest.mark.parametrize("name", SCORERS)
def test_every_model_learns_three_classes_and_is_the_same_once_saved(name, tmp_path):
    settings = SETTINGS | MORE.get(name, {})
    trained = train_small(name, coloured(210), dev=coloured(45, 1), out=tmp_path, **settings)
    test = coloured(60, 2)
    figures = scratchqa.evaluate(trained, test).metrics
    assert figures["model"]["accuracy"] > 0.9
    assert figures["majority class"] == pytest.approx({"accuracy": 1 / 3, "macro-F1": 1 / 6})
    scores, loaded = list(trained.predict(test.examples)), scratchqa.load(tmp_path)
    np.testing.assert_allclose(np.sum(scores, axis=2), np.ones((60, 1)))
    assert (loaded.classes, list(loaded.predict(test.examples))) == (COLOURS, scores)


def test_predict_prints_a_label_and_probabilities_for_each_candidate(cli, saved, tmp_path):
    texts = ["red wordb wordc", "blue wordb wordc"]
    record = {"id": "q", "context": "worda wordd worde", "candidates": texts}
    (tmp_path / "asked.jsonl").write_text(json.dumps(record))
    printed = json.loads(cli("predict", saved, "--data", tmp_path / "asked.jsonl")[1])
    assert list(printed) == ["id", "labels", "scores"]
    assert printed["labels"] == ["red", "blue"]
    assert np.argmax(printed["scores"], axis=1).tolist() == [2, 0]


@pytest.mark.parametrize("classes", [COLOURS[::-1], ("red", "green"), ("red",)])
def test_a_test_file_is_read_by_the_names_of_its_classes(classes, saved, tmp_path):
    path = write_table(tmp_path / "test.csv", coloured(30, 3, classes), str.upper)
    assert scratchqa.evaluate(saved, path).metrics["model"]["accuracy"] > 0.9


def test_data_that_does_not_fit_the_models_classes_is_refused(saved):
    with pytest.raises(InputError, match="has the class 'pink', but the model's classes are"):
        scratchqa.evaluate(saved, coloured(9, classes=("blue", "pink", "red")))
    with pytest.raises(InputError, match=r"has the class '[01]'"):
        scratchqa.evaluate(saved, "sample-pairs")
    with pytest.raises(InputError, match="has candidates to rank"):
        scratchqa.evaluate(saved, "sample")
    with pytest.raises(InputError, match="tells only right from wrong"):
        scratchqa.evaluate(train_small(), coloured(9))
    with pytest.raises(InputError, match="needs one score"):
        scratchqa.Faq(scratchqa.load(saved), {"When?": "Now."})
    with pytest.raises(InputError, match="needs one score"):
        scratchqa.summarize(scratchqa.load(saved), "It is May. Helmets are in.")


def test_a_slip_in_one_label_does_not_become_a_class(tmp_path):
    rows = [f"a{n},b,{('red', 'blue')[n % 2]}" for n in range(20)]
    (tmp_path / "pairs.csv").write_text("\n".join(["question1,question2,label", *rows, "c,d,rde"]))
    with pytest.raises(InputError, match="only example '21' has the class 'rde'"):
        train_small(data=tmp_path / "pairs.csv")


def test_numbered_classes_need_no_names_and_need_not_start_at_zero():
    examples = [Example(f"a{n}", ["b"], [1 + n % 3]) for n in range(30)]
    assert train_small(data=Dataset("ratings", examples)).classes == ("1", "2", "3")


def test_compare_and_the_pictures_take_three_classes(saved):
    trained = scratchqa.load(saved)
    assert scratchqa.compare(saved, trained, coloured(30, 4)).lead == {"accuracy": 0, "macro-F1": 0}
    picture = plots.explain(trained, Example("worda", ["wordb green"]))
    assert picture.get_suptitle().startswith("green ")
    assert "3 classes" in [text.get_text() for text in plots.diagram(trained).axes[0].texts]


def test_an_exported_transformer_keeps_its_classes_and_can_be_trained_again(torch, tmp_path):
    transformers = pytest.importorskip("transformers")
    trained = train_small("transformer", coloured(30))
    scratchqa.export(trained, tmp_path)
    theirs = transformers.pipeline("text-classification", str(tmp_path), top_k=None)
    found = {row["label"]: row["score"] for row in theirs({"text": "worda", "text_pair": "red"})}
    (ours,) = trained.score("worda", ["red"])
    assert found == pytest.approx(dict(zip(COLOURS, ours)), abs=1e-5)

    settings = SMALL["transformer"] | {"pretrained": str(tmp_path), "epochs": 0}
    reordered = scratchqa.train(
        "transformer", coloured(30, classes=COLOURS[::-1]), settings=settings
    )
    assert reordered.score("worda", ["red"])[0] == pytest.approx(ours[::-1])


def test_macro_f1_is_the_mean_over_the_classes():
    assert metrics.macro_f1([0, 0, 1, 2], [0, 1, 1, 1]) == pytest.approx((2 / 3 + 1 / 2 + 0) / 3)


def test_sick_has_its_published_sizes_and_majority(real_data):
    splits = [scratchqa.load_data("sick", split) for split in ("train", "dev", "test")]
    assert [len(split.examples) for split in splits] == [4500, 500, 4927]
    assert {split.classes for split in splits} == {("CONTRADICTION", "ENTAILMENT", "NEUTRAL")}
    assert np.mean([e.labels == (2,) for e in splits[2].examples]) == pytest.approx(0.567, abs=5e-4)
