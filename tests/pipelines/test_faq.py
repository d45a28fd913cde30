from dataclasses import replace

import pytest

from scratchqa import Faq, InputError, InputWarning
from tests.small import train_small

ENTRIES = [
    *((f"Do you sell item {n}?", f"Item {n}.") for n in range(30)),
    ("When is the workshop open?", "From nine."),
]


@pytest.fixture(scope="module")
def trained():
    return train_small("dual-entailment", "sample-pairs")


@pytest.fixture
def credulous(trained, monkeypatch):
    """A model that takes every pair for a paraphrase."""
    monkeypatch.setattr(type(trained), "score", lambda _, context, stored: [0.9] * len(stored))
    return trained


def test_bm25_makes_the_shortlist_and_the_model_orders_it(trained):
    reply = Faq(trained, ENTRIES).ask("do you sell a workshop?")
    questions = [match.question for match in reply.nearest]
    assert "When is the workshop open?" in questions
    assert len(questions) < len(ENTRIES)
    wanted = sorted(trained.score("do you sell a workshop?", questions), reverse=True)
    assert [match.probability for match in reply.nearest] == pytest.approx(wanted, abs=1e-6)


def test_it_answers_from_the_threshold_up_and_declines_below(trained):
    assert Faq(replace(trained, threshold=0.7), ENTRIES).threshold == 0.7
    best = Faq(trained, ENTRIES).ask("workshop hours").nearest[0]
    at, above = (Faq(trained, ENTRIES, threshold=best.probability + d) for d in (0, 1e-9))
    assert at.ask("workshop hours").answer == best.answer
    assert above.ask("workshop hours").answer is None
    assert above.ask("workshop hours").nearest[0] == best


@pytest.mark.parametrize(
    ("stored", "asked"),
    [
        ("When do you open?", "when do you OPEN"),
        ("When do you open", "When, do you open?!"),
        ("Can't I hire an e-bike?", "can not I hire an “e bike”..."),
        ("¿Cuándo abren?", "cuándo abren"),
        ("你们几点开门？", "你们，几点开门"),
        ("Who are you?", "who are you"),
    ],
)
def test_the_very_same_words_are_always_answered(trained, stored, asked):
    assert Faq(trained, [*ENTRIES, (stored, "Yes.")], threshold=1).ask(asked).answer == "Yes."


def test_marks_that_have_a_meaning_tell_questions_apart(trained):
    entries = {f"Is {x} right?": x for x in ("C", "C#", "C++", "5", "-5", "5%", "$5", "1.5", "1/5")}
    faq = Faq(trained, entries, threshold=1)
    assert {question: faq.ask(question).answer for question in entries} == entries


def test_case_and_punctuation_do_not_move_a_probability(trained):
    (probability,) = {
        Faq(trained, {stored: "Yes."}).ask(asked).nearest[0].probability
        for stored in ("Can I hire a bike?", "can I hire a Bike")
        for asked in ("So, are bikes for hire?", "so are BIKES for hire", "So are bikes for hire!")
    }
    assert 0 < probability < 1


@pytest.mark.parametrize(
    ("stored", "off_topic", "on_topic"),
    [
        ("How do I return an item?", "How do I bake a cake?", "Are returns free?"),
        ("How long does delivery take?", "How long does a flight take?", "Is delivery slow?"),
        ("Where are you?", "Where are the penguins?", "Where are you based?"),
        ("请问我怎么退货？", "请问我怎么做蛋糕？", "可以退货吗"),
        ("When do you open?", "?", "Opening hours"),
    ],
)
def test_stop_words_alone_never_make_a_match(credulous, stored, off_topic, on_topic):
    faq = Faq(credulous, {stored: "Yes."}, threshold=0)
    assert (faq.ask(off_topic).answer, faq.ask(on_topic).answer) == (None, "Yes.")


def test_retrieval_looks_past_the_ending_of_a_word(credulous):
    assert Faq(credulous, ENTRIES).ask("Any workshops?").answer == "From nine."


def test_a_question_that_shares_no_word_is_still_shown_something(trained):
    assert Faq(trained, ENTRIES[:1], threshold=1).ask("你好").nearest[0].answer == "Item 0."


def test_a_question_stored_with_two_answers_is_pointed_out(trained):
    with pytest.warns(InputWarning, match=r"another answer: 1 \(the first is 'open'\)"):
        faq = Faq(trained, [("Open?", "Yes."), ("Open?", "Yes."), ("open", "No.")])
    assert faq.ask("open").answer == "Yes."


def test_an_entry_with_no_words_is_left_out(trained):
    with pytest.warns(InputWarning, match="no words: 2"):
        faq = Faq(trained, {"?": "Stray.", "……。": "Stray.", "Open?": "Yes."})
    assert [(match.answer, match.probability) for match in faq.ask("?").nearest] == [("Yes.", 0)]


def test_what_cannot_work_is_refused(trained):
    with pytest.raises(InputError, match="only ranks"):
        Faq(train_small("ap-mpcnn", "sample"), ENTRIES)
    with pytest.raises(InputError, match="from 0 to 1"):
        Faq(trained, ENTRIES, threshold=float("nan"))
    with pytest.raises(InputError, match="no entries"):
        Faq(trained, [])
    for entry in [{"question": "Open?", "answer": "Yes."}, ("", "Yes."), "ab"]:
        with pytest.raises(InputError, match="a pair of texts"):
            Faq(trained, [entry])
    with pytest.raises(InputError, match="blank"):
        Faq(trained, ENTRIES).ask(" ")


def test_earlier_turns_help_to_retrieve_and_are_shown_to_the_model():
    trained = train_small("mt-hcnn", "sample-hire")
    faq, turns = Faq(trained, ENTRIES), ["I need item 23.", "We have it."]
    assert "Item 23." not in [match.answer for match in faq.ask("Do you sell it?").nearest]
    [match] = [m for m in faq.ask("Do you sell it?", turns).nearest if m.answer == "Item 23."]
    wanted = trained.score([*turns, "Do you sell it?"], [match.question])
    assert [match.probability] == pytest.approx(wanted, abs=1e-6)


def test_a_model_of_pairs_judges_the_question_without_the_turns(trained):
    faq = Faq(trained, ENTRIES[-2:], threshold=0)
    for question in ("Is the workshop far?", "Who won the football?"):
        best = faq.ask(question).nearest[0].probability
        with_turns = faq.ask(question, ["When is the workshop open?"]).nearest[0].probability
        assert with_turns == pytest.approx(best, abs=1e-6)


@pytest.mark.parametrize(("of_dev", "used"), [(0.22, 0.5), (0.7, 0.7)])
def test_the_default_threshold_is_at_least_a_half(trained, of_dev, used):
    assert Faq(replace(trained, threshold=of_dev), ENTRIES).threshold == used
