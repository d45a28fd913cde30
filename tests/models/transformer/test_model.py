"""The transformer with no checkpoint: its batches, its schedule, and the commands around it."""

from collections import Counter

import numpy as np
import pytest
from scipy.special import logit

import scratchqa
from scratchqa import Example, Ragged, layers
from scratchqa.optim import AdamW
from scratchqa.plots.transformer import word_effects
from tests.small import SMALL, train_small


@pytest.fixture(scope="module")
def trained():
    return train_small("transformer", "sample-pairs")


def test_a_long_pair_loses_the_end_of_its_longer_text(trained):
    short, long = "my bike", "the " * 100
    encodings = trained.model.encodings([Example(short, [long]), Example(long, [short])])
    tokens = [trained.model.tokenizer.tokens(encoding.ids) for encoding in encodings]
    assert tokens == [
        ["[CLS]", "my", "bike", "[SEP]", *["the"] * 59, "[SEP]"],
        ["[CLS]", *["the"] * 59, "[SEP]", "my", "bike", "[SEP]"],
    ]


def test_each_command_says_how_many_pairs_are_cut(cli, tmp_path):
    rows = [f"a b,{'c ' * words},{words % 2}" for words in (1, 2, 3, 4, 5)]  # 8 tokens with 3
    (data := tmp_path / "a.csv").write_text("\n".join(["question1,question2,label", *rows]))
    small = [f"--set={k}={v}" for k, v in (SMALL["transformer"] | {"positions": 8}).items()]
    train = "train", "transformer", *small, "--dev", data, "--out"
    for command in (train, ["evaluate"], ["predict"]):
        printed = cli(*command, tmp_path / "run", "--data", data)[2]
        assert ("4 of 10" if command is train else "2 of 5") + " pairs are cut to the 8" in printed


def test_long_texts_make_smaller_batches_and_none_is_lost(rng):
    model = train_small("transformer", positions=512).model
    data = model.prepare([Example("a", ["b " * 600, "c " * 600], [1, 0])] * 20)
    steps = [Ragged.joined(*(part.tokens for part in s.parts)) for s in model.steps(data, rng, 1)]
    assert sum(map(len, steps)) == 40
    assert max(len(tokens.values) for tokens in steps) <= model.settings.batch_tokens + 2 * 512


def test_training_follows_the_schedule_across_epochs(monkeypatch):
    rates = []
    monkeypatch.setattr(AdamW, "step", lambda self, _: rates.append(self.learning_rate))
    train_small("transformer", "sample-pairs", epochs=2, batch_size=70, warm_up=0.25)
    assert rates == pytest.approx([0.01 * n / 15 for n in (3, 9, 15, 13, 11, 9, 7, 5, 3, 1)])


def test_a_learners_attention_and_norm_run_forward_and_backward_in_every_block():
    calls = Counter()

    def counted(cls):
        def forward(self, x):
            calls[cls.__name__, "forward", id(self)] += 1
            y, saved = cls.forward(self, x)
            return y, {"mine": saved}

        def backward(self, saved, d_y):
            calls[cls.__name__, "backward", id(self)] += 1
            return cls.backward(self, saved["mine"], d_y)

        return type(cls.__name__, (cls,), {"forward": forward, "backward": backward})

    own = [counted(layers.SelfAttention), counted(layers.LayerNorm)]
    mine = train_small("transformer", layers=own)
    parts = [part for part in mine.model.sublayers().values() if type(part) in own]
    assert len(parts) == 2 + 5
    for part in parts:
        assert calls[type(part).__name__, "backward", id(part)] > 1
    assert mine.history == train_small("transformer").history
    assert scratchqa.plots.explain(mine, Example("a bike", ["a bike"])).axes


def test_a_words_effect_is_what_the_score_loses_without_it():
    trained = train_small("transformer")
    words, effects = word_effects(trained.model, Example("my bike", ["The new bike"]))["candidate"]
    texts = ["The new bike", "new bike", "The bike", "The new"]
    whole, *without = logit(trained.score("my bike", texts))
    assert words == ["the", "new", "bike"]
    np.testing.assert_allclose(effects, whole - np.array(without), atol=1e-6)


def test_it_answers_from_a_faq_and_summarises(trained):
    faq = scratchqa.Faq(trained, {"Do you fix bikes?": "Yes."}, threshold=0)
    assert faq.ask("Can you fix my bike?").answer == "Yes."
    sentences = ["The bike is red.", "We open at nine."]
    best = sentences[np.argmax(trained.score([], sentences))]
    assert scratchqa.summarize(trained, " ".join(sentences), sentences=1) == [best]
