"""A dev or test figure can be believed, and what might mislead is told in Python too."""

from dataclasses import replace

import numpy as np
import pytest

import scratchqa
from scratchqa import Dataset, Example, InputWarning, load_data
from scratchqa.data.named import NAMED_SETS
from scratchqa.models import XNet
from scratchqa.models.settings import Settings
from scratchqa.training.training_data import read_splits
from scratchqa.utils.progress import Progress
from tests.small import train_small


def splits(data, dev=None):
    train, dev, _ = read_splits(XNet, data, dev, None, Settings(), Progress(False))
    return list(train.corpus.examples), list(dev.corpus.examples)


def noise(count, place, seed=0):
    """Random words, so that only its place tells the right candidate."""
    rng, labels = np.random.default_rng(seed), np.eye(4, dtype=int)[place].tolist()
    texts = [[f"w{word}" for word in rng.integers(50, size=5)] for _ in range(count)]
    return Dataset("noise", [Example(q, rest, labels) for q, *rest in texts], vectors="random")


def test_dev_loses_the_pairs_that_train_has_either_way_round():
    train, dev = (load_data("sample-pairs", split) for split in ("train", "dev"))
    mirrored = [Example(e.candidates, e.context, e.labels) for e in train.examples[:5]]
    leaking = replace(dev, examples=[*train.examples[5:9], *dev.examples, *mirrored])
    assert splits(train, leaking)[1] == list(dev.examples)


def test_dev_data_that_is_all_in_train_is_kept_with_a_warning():
    data = load_data("sample", "dev")
    with pytest.warns(InputWarning, match="32 dev examples are in train too"):
        assert len(splits(data, data)[1]) == 32


def test_each_split_of_one_file_is_used_in_its_own_role(cli, tmp_path):
    parts = {split: load_data("sample-pairs", split).examples for split in ("train", "dev", "test")}
    rows = [
        f"{e.context[0]}\t{e.candidates[0]}\t{e.labels[0]}\t{s}" for s in parts for e in parts[s]
    ]
    (path := tmp_path / "a.tsv").write_text("\n".join(["text1\ttext2\tlabel\tsplit", *rows]))
    assert [{e.split for e in side} for side in splits(path)] == [{"train"}, {"dev"}]
    trained = train_small(data=path, out=tmp_path / "model")
    assert scratchqa.evaluate(trained, path).examples == len(parts["test"])
    for options, count in ([], len(rows)), (["--split", "dev"], len(parts["dev"])):
        assert cli("predict", tmp_path / "model", "--data", path, *options)[1].count("\n") == count
    printed = cli("evaluate", tmp_path / "model", "--data", path, "--split", "dev")[1]
    assert f"{len(parts['dev'])} examples" in printed


@pytest.mark.parametrize("place", [0, 3])
def test_xnet_neither_learns_a_telling_order_nor_is_credited_for_it(place):
    settings = {"epochs": 4, "batch_size": 4, "learning_rate": 0.02, "averaging": 0, "dropout": 0}
    data, test = noise(100, place), noise(100, place, seed=1)
    with pytest.warns(InputWarning, match="shuffled"):
        trained = train_small("xnet", data, dev=test, **settings)
    assert trained.best.dev < 0.7  # chance is 0.52
    in_order = train_small("xnet", data, dev=test, shuffle=False, **settings)
    assert scratchqa.evaluate(in_order, test).metrics["model"]["MAP"] > 0.9
    in_order.model.settings = trained.model.settings
    assert scratchqa.evaluate(in_order, test).metrics["model"]["MAP"] < 0.7


def test_scores_that_were_taken_shuffled_go_back_to_their_own_candidates(monkeypatch):
    trained = train_small("xnet")
    monkeypatch.setattr(trained.model, "scores", lambda data: 1.0 * data.labels)
    assert scratchqa.evaluate(trained, noise(30, 0)).metrics["model"]["MAP"] == 1


def test_what_the_command_warns_of_is_a_warning_in_python(cli, tmp_path):
    rows = [f"q{n},{'a' * n},{n % 2}" for n in range(20)]
    (path := tmp_path / "a.csv").write_text("\n".join(["text1,text2,label", *rows]))
    options = "--data", path, "--vectors=random", "--epochs=1", "--out", tmp_path / "model"
    printed = [line for line in cli("train", "xnet", *options)[2].split("\n") if "Warning" in line]
    with pytest.warns(InputWarning, match="blank candidate") as caught:
        train_small("xnet", path)
    assert printed == [f"Warning: {warning.message}" for warning in caught]


@pytest.mark.parametrize(
    ("model", "settings", "context", "told"),
    [
        ("transformer", {"positions": 16}, "bike " * 20, "16 tokens.* 16 tokens in all, and 8 at"),
        ("mt-hcnn", {"turns": 2}, ["bike"] * 5, "2 turns.* 6 turns in all, and 3 at"),
    ],
)
def test_every_use_says_how_much_is_cut(model, settings, context, told):
    data = Dataset("long", [Example(context, ["bike", "wash"], [1, 0])])
    with pytest.warns(InputWarning, match="pairs are cut"):
        trained = train_small(model, dev=data, **settings)
    for use in (
        lambda: trained.score(context, ["bike", "wash"]),
        lambda: scratchqa.evaluate(trained, data),
        lambda: scratchqa.compare(trained, trained, data),
    ):
        with pytest.warns(InputWarning, match=f"2 of 2 pairs are cut to the {told}"):
            use()


def test_quora_does_not_use_vectors_that_were_trained_on_it():
    assert NAMED_SETS["quora"].vectors == "hf:cross-encoder/ms-marco-MiniLM-L6-v2"
