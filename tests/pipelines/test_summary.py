import numpy as np
import pytest
from syntok import segmenter

import scratchqa
from scratchqa import InputError
from tests.small import train_small

SENTENCES = ["The shop shuts at five.", "Helmets are new.", "Bring shoes.", "Fittings cost more."]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("xnet")
    train_small("xnet", "sample-documents", out=path)
    return path


def test_the_command_prints_the_top_sentences_in_the_order_of_the_text(cli, folder, tmp_path):
    (tmp_path / "a.txt").write_bytes(b"\xef\xbb\xbf" + "\r\n".join(SENTENCES).encode())
    side = ["--title", "Fittings", "--caption", "A helmet", "--caption", "Shoes"]
    status, output, _ = cli("summarize", folder, tmp_path / "a.txt", *side, "-n", 3)
    scores = scratchqa.load(folder).score(side[1::2], SENTENCES)
    assert status == 0
    assert output.splitlines() == np.delete(SENTENCES, np.argmin(scores)).tolist()


def test_a_short_text_is_its_own_summary(folder):
    assert scratchqa.summarize(scratchqa.load(folder), "One. Two.") == ["One.", "Two."]


def test_a_document_of_2000_sentences_works(folder):
    sentences = [f"The shop sold {n} bikes." for n in range(2000)]
    summary = scratchqa.summarize(scratchqa.load(folder), " ".join(sentences), title="Sales")
    assert len(summary) == 3
    assert summary == [sentence for sentence in sentences if sentence in summary]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" \n", "blank"),
        ("a " * 10**6 + "b", "limit of 2,000,000 characters"),
        ("好。" + "长" * 100_001, "The sentence '长.* limit of 100,000 characters"),
    ],
    ids=["empty", "huge", "no stops"],
)
def test_an_empty_or_a_huge_text_is_refused(folder, text, message):
    with pytest.raises(InputError, match=message):
        scratchqa.summarize(scratchqa.load(folder), text)


@pytest.mark.parametrize("sentence", ["好的。", "We open. ", "Heading\n\n"])
def test_splitting_stops_at_the_limit_of_sentences(folder, monkeypatch, sentence):
    segment, found = segmenter.segment, []

    def counted(tokens):
        for one in segment(tokens):
            found.append(one)
            yield one

    monkeypatch.setattr(segmenter, "segment", counted)
    monkeypatch.setattr("scratchqa.pipelines.summary.MAX_CANDIDATES", 10)
    with pytest.raises(InputError, match="limit of 10 sentences"):
        scratchqa.summarize(scratchqa.load(folder), sentence * 1000)
    assert 10 < len(found) < 20


def test_the_command_stops_reading_at_the_limit_of_characters(cli, folder, tmp_path):
    (tmp_path / "a.txt").write_bytes((b"a" * 10**6 + b"\n") * 3 + b"\xff is never reached")
    status, _, error = cli("summarize", folder, tmp_path / "a.txt")
    assert (status, "limit of 2,000,000 characters" in error) == (2, True)
