import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import scratchqa
from scratchqa import InputError, InputWarning, ReadingExample, ReadingSet
from scratchqa.models.reader.spans import best_span, span_labels
from scratchqa.pipelines.stages import READER
from scratchqa.text.pair_tokenizer import PairTokenizer
from scratchqa.text.windows import windows
from tests.models.transformer.oracle import library
from tests.pretrained.families import ENCODERS, assert_encoder_gradients, checkpoint, in_float64
from tests.small import train_small

FEW = ReadingSet(
    "few",
    [
        ReadingExample("Who wrote?", "Jane wrote it, café.", ["Jane"], 0),
        ReadingExample("How tall?", "It is 8 m tall.", ["8 m"], 6),
        ReadingExample("Who?", "It is tall.", []),
    ],
)
TOKENIZER = PairTokenizer.of_words("abcdefgh", 512)


def theirs(source):
    source = str(source).removeprefix("hf:")
    twin = library().AutoModelForQuestionAnswering.from_pretrained(source).eval()
    tokenizer = library().AutoTokenizer.from_pretrained(source)
    return twin, [tokenizer(e.question, e.passage, return_tensors="pt") for e in FEW.examples]


def assert_logits_as_in_transformers(model, source, tolerance):
    twin, batches = theirs(source)
    for ours, batch in zip(model.logits(model.prepare(FEW)), batches, strict=True):
        found = twin(**batch)
        wanted = np.stack([found.start_logits.detach()[0], found.end_logits.detach()[0]], axis=1)
        np.testing.assert_allclose(ours, wanted, rtol=0, atol=tolerance)


def assert_gradients_as_in_transformers(source):
    model = in_float64(scratchqa.load(source).model)
    data = model.prepare(FEW)
    (step,) = model.steps(data, np.random.default_rng(0), 1)
    model(step)[1](1.0)
    twin, batches = theirs(source)
    for example, (window,), batch in zip(FEW.examples, data.each, batches):
        start, end = batch["input_ids"].new(span_labels(window, example.span()).argmax(0)[:, None])
        (twin.double()(**batch, start_positions=start, end_positions=end).loss / 3).backward()
    assert_encoder_gradients(model, twin, source)


@pytest.mark.parametrize("family", ENCODERS)
def test_logits_gradients_and_the_export_are_those_of_transformers(family, torch, tmp_path):
    folder = checkpoint(tmp_path / "in", family, "ForQuestionAnswering")
    assert_logits_as_in_transformers(scratchqa.load(folder).model, folder, 1e-5)
    assert_gradients_as_in_transformers(folder)
    tuned = scratchqa.train(
        "reader", FEW, dev=FEW, start_from=folder, settings={"learning_rate": 0.01}
    )
    scratchqa.export(tuned, tmp_path / "out")
    assert_logits_as_in_transformers(tuned.model, tmp_path / "out", 1e-5)


@pytest.mark.pretrained
@pytest.mark.parametrize("source", [READER, "hf:distilbert/distilbert-base-cased-distilled-squad"])
def test_a_real_reader_is_as_in_transformers_and_finds_an_answer_in_a_later_window(source, torch):
    trained = scratchqa.load(source)
    assert_logits_as_in_transformers(trained.model, source, 1e-4)
    passage = "The café 😀 sells tea and cake. " * 70 + "The exam is on 3\N{NO-BREAK SPACE}June."
    span = trained.read("When is the exam?", passage)
    assert span.answer == passage[span.start : span.end] == "3\N{NO-BREAK SPACE}June"


@pytest.mark.pretrained
def test_the_default_reader_has_autograds_gradients_and_can_give_no_answer(torch):
    assert_gradients_as_in_transformers(READER)
    assert scratchqa.load(READER).read("Who won the cup?", "The exam is on 3 June.").answer == ""


@given(
    words=st.lists(st.sampled_from("abcdefgh"), min_size=1, max_size=80),
    asked=st.integers(1, 30),
    size=st.integers(12, 40),
    overlap=st.integers(1, 20),
    data=st.data(),
)
def test_a_short_answer_is_whole_in_some_window_and_comes_back_letter_for_letter(
    words, asked, size, overlap, data
):
    passage = "  ".join(words)
    found = windows(TOKENIZER, passage, size, overlap, question="a " * asked)
    assert max(len(window.ids) for window in found) <= size
    assert {start for w in found for start in w.offsets[:, 0]} == set(range(0, len(passage), 3))
    first = data.draw(st.integers(0, len(words) - 1))
    answer = 3 * first, min(3 * first + 4, len(passage))
    labels = [span_labels(window, answer) for window in found]
    span = best_span(
        passage, found, [9.0 * own - 1e-3 * (n == 0) for n, own in enumerate(labels)], 5
    )
    assert (span.start, span.end, span.answer) == (*answer, passage[slice(*answer)])


def test_a_span_never_ends_before_it_starts_nor_runs_too_long_nor_lies_in_the_question():
    (window,) = windows(TOKENIZER, "a b c d e", 20, question="h")
    logits = np.zeros((len(window.ids), 2))
    logits[1] = 50  # the question's word
    logits[window.first + np.arange(5)] = [[5, 0], [0, 1], [0, 0], [0, 8], [9, -9]]
    assert best_span("a b c d e", [window], [logits], longest=4).answer == "a b c d"
    assert best_span("a b c d e", [window], [logits], longest=3).answer == "b c d"


def test_a_tiny_reader_learns_to_answer_on_new_pages_and_to_give_no_answer(answering_models):
    reader = scratchqa.load(answering_models["reader"])
    figures = scratchqa.evaluate(reader, "sample-reading").metrics
    assert figures["model"]["F1"] > 0.6 > 3 * figures["no answer"]["F1"]
    test = scratchqa.load_data("sample-reading", "test").examples
    declined = [not reader.read(e.question, e.passage).answer for e in test if not e.answers]
    assert 0 < reader.threshold < 1
    assert any(declined)


def test_a_reader_that_has_only_seen_answers_always_gives_one():
    data = ReadingSet("answered", FEW.examples[:2])
    trained = train_small("reader", data, dev=data)
    assert trained.threshold == 0
    assert trained.read("Why?", "It is tall.").answer
    assert trained.read("Why?", " ") == ("", None, None, 0.0)


def test_prediction_needs_no_answers_and_training_does(cli, answering_models, tmp_path):
    (tmp_path / "a.csv").write_text("question,context\nHow heavy is it?,It weighs 9 kilograms.\n")
    record = json.loads(cli("predict", answering_models["reader"], "--data", tmp_path / "a.csv")[1])
    assert record["id"] == "1"
    assert record["answer"] == "It weighs 9 kilograms."[record["start"] or 0 : record["end"] or 0]
    with pytest.raises(InputError, match="does not say what its answer is"):
        train_small("reader", tmp_path / "a.csv")
    with pytest.raises(InputError, match="holds candidates to score, but a reader needs"):
        train_small("reader", "sample")
    lost = ReadingSet("lost", [ReadingExample("Who?", "It is tall.", ["Jane"])])
    with pytest.raises(InputError, match="no answer was found in its passage"):
        train_small("reader", lost, dev=lost)


def test_a_question_that_is_cut_is_reported():
    with pytest.warns(InputWarning, match="1 of 1 questions are cut to their first 30 tokens"):
        train_small("reader").read("why " * 31, "It is tall.")
