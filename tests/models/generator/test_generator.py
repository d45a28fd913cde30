import json
import math
from collections import Counter

import numpy as np
import pytest

import scratchqa
from scratchqa import InputError, InputWarning
from scratchqa.data import Conversation, Conversations, PlainText
from scratchqa.models.generator.decoding import Sampling
from scratchqa.models.generator.sequences import batch_of, targets_of
from scratchqa.tasks.generation import bigrams
from scratchqa.text.chat import Message
from tests import stand_in as imitation
from tests.small import train_small

LEARNING = {"width": 16, "hidden": 32, "examples": 0, "epochs": 25, "patience": 25}


@pytest.fixture(scope="module")
def reciter(tmp_path_factory):
    """After "a" comes "b" or "c", by the letter before it, which a bigram model cannot know."""
    folder = tmp_path_factory.mktemp("text")
    (folder / "text.txt").write_text("xab yaé " * 150, "utf-8")
    train_small(
        "generator", folder / "text.txt", out=folder / "run", window=16, positions=64, **LEARNING
    )
    return folder


def test_pretraining_on_a_plain_text_beats_bigrams_and_the_model_goes_on_with_it(reciter, cli):
    figures = scratchqa.evaluate(reciter / "run", PlainText.of("t", "xab yaé " * 600)).metrics
    assert figures["model"]["loss/char"] < 0.6 * figures["bigrams"]["loss/char"]
    assert figures["model"]["perplexity"] == pytest.approx(math.exp(figures["model"]["loss"]))
    assert cli("generate", reciter / "run", "xab y", "--max-tokens", 9)[:2] == (0, "aé xab y\n")
    assert (
        cli("explain", reciter / "run", "--data", reciter / "text.txt", "--out", reciter / "a.png")[
            0
        ]
        == 0
    )


def test_text_streams_in_whole_characters_though_a_token_is_a_byte(reciter):
    trained = scratchqa.load(reciter / "run")
    assert list(trained.stream("xab y", 4)) == ["a", "é", " "]
    assert trained.generate("xab y", 2) == "a"


def test_a_prompt_past_the_limit_is_refused_and_a_reply_ends_at_it(reciter):
    trained = scratchqa.load(reciter / "run")
    assert len(trained.generate("x" * 60, 50).encode()) <= 4
    with pytest.raises(InputError, match=r"64 tokens, and this model reads and writes 64 in all"):
        trained.stream("x" * 64)


def test_a_seed_decides_what_is_drawn(reciter):
    trained = scratchqa.load(reciter / "run")
    first, again, other = (trained.generate("x", 30, temperature=5, seed=s) for s in (0, 0, 1))
    assert first == again != other


def test_decoding_waits_for_the_device_once_a_token(reciter, stand_in):
    trained = scratchqa.load(reciter / "run", device="cuda")
    for temperature in 0, 0.1:
        imitation.transfers.clear()
        assert trained.generate("xab y", 9, temperature) == "aé xab y"
        assert (imitation.transfers["reads"], imitation.transfers["float64"]) == (9, 0)


@pytest.mark.parametrize(
    ("sampling", "wanted"),
    [
        (Sampling(0), [0, 1, 0, 0]),
        (Sampling(1e-310), [0, 1, 0, 0]),
        (Sampling(1), [0.1, 0.4, 0.2, 0.3]),
        (Sampling(0.5), [1 / 30, 16 / 30, 4 / 30, 9 / 30]),
        (Sampling(1, top_p=0.6), [0, 4 / 7, 0, 3 / 7]),
        (Sampling(1, top_p=0.01), [0, 1, 0, 0]),
    ],
)
def test_tokens_are_drawn_by_their_probabilities(sampling, wanted, rng):
    logits = np.log(np.array([0.1, 0.4, 0.2, 0.3], np.float32))
    counts = Counter(sampling.choose(logits, rng) for _ in range(2000))
    assert [counts[n] / 2000 for n in range(4)] == pytest.approx(wanted, abs=0.035)
    assert all(wanted[n] for n in counts)


@pytest.mark.parametrize("options", [{"temperature": -1}, {"temperature": math.nan}, {"top_p": 0}])
def test_a_way_of_sampling_that_means_nothing_is_refused(options):
    with pytest.raises(InputError):
        Sampling(**options)


def test_only_the_assistants_tokens_are_targets_and_have_logits():
    said = "user", "ab", "assistant", "cd", "user", "e", "assistant", "f"
    chat = Conversation(list(map(Message, said[::2], said[1::2])))
    model = train_small("generator", chats := Conversations("one", [chat]), dev=chats).model
    (sequences,) = model.prepare(chats).each
    spelt = [model.tokenizer.spelling(id) for id in targets_of(sequences).tolist()]
    assert spelt == ["c", "d", "<|end|>", "f", "<|end|>"]
    batch = batch_of(sequences)
    assert len(model.network(batch)[0]) == 5
    assert model.tokenizer.decode(batch.tokens.values[batch.wanted].tolist()) == " cd f"


@pytest.mark.slow
def test_it_learns_the_replies_in_json_lines_of_messages_and_stops_after_each(cli, tmp_path):
    replies = {"a": "yes", "b": "no"}
    lines = [
        {"messages": [{"role": "user", "content": q}, {"role": "assistant", "content": reply}]}
        for q, reply in [*replies.items()] * 8
    ]
    (file := tmp_path / "chats.jsonl").write_text("\n".join(map(json.dumps, lines)))
    trained = train_small(
        "generator",
        file,
        dev=file,
        out=tmp_path / "run",
        **LEARNING | {"epochs": 60, "patience": 60},
    )
    assert {question: trained.generate(question) for question in replies} == replies
    printed = cli("predict", tmp_path / "run", "--data", file)[1].splitlines()
    assert json.loads(printed[1]) == {"id": "2", "answer": "no"}
    assert cli("data", file, "--jsonl")[1].count('"role": "assistant"') == 16


@pytest.mark.slow
def test_sequences_past_the_window_are_left_out_with_a_warning_or_refused():
    with pytest.warns(InputWarning, match=r"leaves out \d+ of 264 sequences, of over 310 tokens"):
        train_small("generator", window=310)
    with pytest.raises(InputError, match="nothing to train on but sequences of over 20 tokens"):
        train_small("generator", window=20)


def test_the_bigram_baseline_never_counts_the_pair_that_it_predicts():
    test, train = PlainText("test", ["ab"]), PlainText("train", ["aab", "ab"])
    assert bigrams(test, train) == [(pytest.approx(-math.log((2 + 1) / (3 + 2))), 1, 1)]
    assert bigrams(train, train)[1].nats == pytest.approx(-math.log((1 + 1) / (2 + 2)))
