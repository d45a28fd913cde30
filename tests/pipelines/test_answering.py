"""From the passages that a search finds to an answer."""

import io
import json
import re

import numpy as np
import pytest

import scratchqa
from examples import own_model
from scratchqa import Index, InputError, InputWarning, layers
from scratchqa.data.named.bundled import NOTES
from scratchqa.models import SCORERS
from scratchqa.pipelines.answer import UNSUPPORTED, Answer
from scratchqa.pipelines.answering import Evidence, is_supported, written_answer
from scratchqa.pipelines.reranking import passage_scores
from scratchqa.pipelines.search import Hit, fused
from tests.small import train_small

PRICE = "How much does the Heron cost?"


@pytest.fixture
def options(answering_models):
    return [f"--{stage}={folder}" for stage, folder in answering_models.items()]


def test_it_prints_the_answer_its_place_and_the_passage_with_the_answer_marked(cli, options):
    status, printed, errors = cli("ask", NOTES, PRICE, *options)
    assert (status, errors) == (0, "")
    assert printed.startswith("350 pounds\n\ncatalogue.md, line 3 (Heron)\n  The Heron is")
    assert "The price is [[350 pounds]]." in " ".join(printed.split())


def test_json_has_a_line_for_each_line_of_input(cli, options, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO(f"{PRICE}\n\nWhere is the Plover built?\n"))
    price, town = map(json.loads, cli("ask", NOTES, "--json", *options)[1].splitlines())
    assert (price["question"], price["answer"]) == (PRICE, "350 pounds")
    assert town["question"] == "Where is the Plover built?"
    best = price["passages"][0]
    assert (best["source"], best["line"], best["page"]) == ("catalogue.md", 3, None)
    assert best["text"][price["start"] :].startswith("350 pounds")


def test_it_declines_below_the_threshold_and_never_at_zero(answering_models):
    index, question = Index(NOTES, **answering_models), "Who won the cup?"
    forced = index.ask(question, threshold=0)
    assert forced.answer in forced.passages[0].text
    declined = index.ask(question, threshold=np.nextafter(forced.confidence, 1))
    assert (declined.answer, declined.confidence) == (None, forced.confidence)
    assert str(declined).startswith("The documents do not answer this. The nearest passages:")
    assert str(declined).count(", line ") == 3
    with pytest.raises(InputError, match="from 0 to 1"):
        index.ask(question, threshold=2)


def test_a_title_is_read_but_is_never_the_answer(answering_models):
    index = Index({"a.md": "# It costs 600 pounds\n\nAsk us."}, **answering_models)
    assert index.ask("How much does it cost?", threshold=0).answer in "Ask us."


@pytest.mark.parametrize("name", [*SCORERS, "retriever"])
def test_any_scorer_can_rerank(name, answering_models):
    index = Index(
        NOTES, retriever="bm25", reranker=train_small(name), reader=answering_models["reader"]
    )
    searched = {hit.text: hit.score for hit in index.search(PRICE)}
    first, *others = index.ask(PRICE, threshold=0).passages
    assert [hit.score for hit in others] == sorted((hit.score for hit in others), reverse=True)
    assert first.score != searched[first.text]


def test_a_model_of_ones_own_can_rerank(cli, options, tmp_path):
    scratchqa.train(own_model.__file__, "sample", out=tmp_path, settings={"epochs": 1})
    status, printed, _ = cli(
        "ask",
        NOTES,
        PRICE,
        *options,
        "--reranker",
        tmp_path,
        "--layers",
        own_model.__file__,
        "--threshold",
        0,
    )
    assert (status, "[[" in printed) == (0, True)


def test_ones_own_layers_run_in_every_stage(answering_models, tmp_path):
    ran = set()

    class Linear(layers.Linear):
        def forward(self, x):
            ran.add(id(self))
            return super().forward(x)

    train_small("transformer", out=tmp_path)
    index = Index(NOTES, **answering_models | {"reranker": tmp_path}, layers=[Linear])
    stages = index.first_stage.retriever, index.stages.reranker, index.stages.reader
    ran.clear()
    index.ask(PRICE)
    assert all(ran & set(map(id, model.sublayers().values())) for model in stages)


@pytest.mark.parametrize("name", ["transformer", "mt-hcnn"])
def test_a_reranker_reads_the_end_of_a_passage_that_is_past_its_length(name, monkeypatch):
    model, seen = train_small(name).model, []
    scores = model.network_scores
    monkeypatch.setattr(model, "network_scores", lambda data: seen.append(data) or scores(data))
    passage_scores(model, "When?", [Hit("a", "open " * 300 + "bicycle")])
    assert not model.unread(seen[0]).any()
    assert "bicycle" in seen[0].corpus.words


def test_a_question_past_the_rerankers_length_is_reported_and_cuts_no_passage_to_bits():
    with pytest.warns(InputWarning, match=r"(\d) of \1 pairs are cut"):
        passage_scores(train_small("transformer").model, "why " * 100, [Hit("a", "open " * 200)])


def test_fusion_is_not_moved_by_either_scores_scale():
    words, vectors = np.array([0.0, 9, 3]), np.array([0.5, 0.1, 0.9])
    np.testing.assert_allclose(fused(words, vectors, 0.4), [0.3, 0.4, 0.4 / 3 + 0.6])
    np.testing.assert_allclose(fused(0 * words, 7 * vectors, 0.4), [0.3, 0, 0.6])


def test_a_wrong_model_or_option_is_refused_with_the_remedy(cli, answering_models, options):
    reader = answering_models["reader"]
    for arguments, remedy in [
        ([NOTES, "--retriever", reader], "cannot retrieve passages.*train retriever"),
        ([NOTES, "--reranker", reader], "cannot score candidates"),
        ([NOTES, "--reader", answering_models["retriever"]], "cannot read.*train reader"),
        ([reader], "Add --faq FILE"),
        ([NOTES, "--reader", NOTES], "holds no saved model"),
    ]:
        status, _, errors = cli("ask", *options, *arguments, PRICE)
        assert status == 2
        assert re.search(remedy, errors)


def test_document_text_stays_text_in_a_terminal_and_in_a_notebook():
    text = "\x1b[2J <script>alert(1)</script> $x$ [red]"
    hit = Hit("<b>\n.txt", text, ("<i>",), line=1)
    for answer in Answer("?", text[5:13], 1, (hit,), 1, 5), Answer("?", None, 0, (hit,)):
        assert "\x1b" not in str(answer) + answer._repr_html_()
        assert "<b>\\u000a.txt, line 1" in str(answer)
        assert not re.search("<(script|b|i)>", answer._repr_html_())
        assert "mathjax_ignore" in answer._repr_html_()


HITS = [
    Hit("a.txt", "The shop opens at nine."),
    Hit("b.txt", "It closes at six."),
    Hit("c.txt", "Other."),
]


@pytest.fixture
def writing(monkeypatch):
    """A generator that writes what it is told to, and the prompts that it is given."""

    def make(text, **settings):
        model, prompts = train_small("generator", **settings).model, []
        monkeypatch.setattr(
            model, "reply", lambda chat, _: prompts.append(chat[-1].content) or text
        )
        return model, prompts

    return make


def test_a_generator_gets_only_relevant_passages_and_declines_where_there_are_none(writing):
    model, prompts = writing("at six")
    answer = written_answer(model, "When?", Evidence(HITS, np.array([3.0, 2, -9])), 0.5)
    assert (answer.answer, answer.sources, answer.passages[0].source) == ("at six", 2, "b.txt")
    assert "closes [[at six]]" in str(answer)
    assert "a.txt" in str(answer)
    assert written_answer(model, "When?", Evidence(HITS, np.full(3, -9.0)), 0.5).answer is None
    (prompt,) = prompts
    assert "nine" in prompt
    assert "Other" not in prompt


def test_an_answer_whose_words_are_not_in_its_passages_is_marked(writing):
    answer = written_answer(writing("At ten.")[0], "When?", Evidence(HITS, None), 0.5)
    assert not answer.supported
    assert UNSUPPORTED in str(answer)
    assert UNSUPPORTED in answer._repr_html_()
    assert is_supported("It is opening at nine!", [HITS[0].text])
    assert not is_supported("No.", [HITS[0].text])


def test_whole_passages_are_dropped_to_fit_and_that_is_said(writing):
    model, prompts = writing("nine", positions=400)
    hits = [HITS[0], Hit("long.txt", "word " * 100)]
    with pytest.warns(InputWarning, match="no room for these passages.*long.txt"):
        assert written_answer(model, "When?", Evidence(hits, None), 0.5).sources == 1
    assert "word" not in prompts[0]
    with pytest.raises(InputError, match=r"too few for long\.txt"):
        written_answer(model, "When?", Evidence(hits[::-1], None), 0.5)


@pytest.mark.pretrained
def test_the_defaults_answer_from_notes_and_decline_what_they_lack():
    index = Index(NOTES)
    answer = index.ask("When is the exam?")
    assert (answer.answer, answer.passages[0].source) == ("3 November", "classes.md")
    assert index.ask("Who painted the Mona Lisa?").answer is None
    written = Index(NOTES, reader=scratchqa.models.LanguageModel.presets["default"].pretrained)
    assert "November" in written.ask("When is the exam?").answer
    assert written.ask("Who painted the Mona Lisa?").answer is None
