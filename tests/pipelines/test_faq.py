from dataclasses import replace

import pytest

from scratchqa import Faq, InputError
from tests.small import train_small

ENTRIES = [
    *((f"Do you sell item {n}?", f"Item {n}.") for n in range(30)),
    ("When is the workshop open?", "From nine."),
]


@pytest.fixture(scope="module")
def trained():
    return train_small("dual-entailment", "sample-pairs")


def test_bm25_makes_the_shortlist_and_the_model_orders_it(trained):
    reply = Faq(trained, ENTRIES).ask("do you have a workshop")
    questions = [match.question for match in reply.nearest]
    assert "When is the workshop open?" in questions
    assert len(questions) < len(ENTRIES)
    wanted = sorted(trained.score("do you have a workshop", questions), reverse=True)
    assert [match.probability for match in reply.nearest] == pytest.approx(wanted, abs=1e-6)


def test_it_answers_from_the_threshold_up_and_declines_below(trained):
    assert Faq(replace(trained, threshold=0.7), ENTRIES).threshold == 0.7
    best = Faq(trained, ENTRIES).ask("workshop hours").nearest[0]
    at, above = (Faq(trained, ENTRIES, threshold=best.probability + d) for d in (0, 1e-9))
    assert at.ask("workshop hours").answer == best.answer
    assert above.ask("workshop hours").answer is None
    assert above.ask("workshop hours").nearest[0] == best


def test_the_very_same_words_are_always_answered(trained):
    assert (
        Faq(trained, dict(ENTRIES), threshold=1).ask("do you sell ITEM 17 ?").answer == "Item 17."
    )


def test_a_question_that_shares_no_word_is_still_shown_something(trained):
    assert Faq(trained, ENTRIES[:1], threshold=1).ask("你好").nearest[0].answer == "Item 0."


def test_a_question_stored_with_two_answers_is_pointed_out(trained):
    faq = Faq(trained, [("Open?", "Yes."), ("Open?", "Yes."), ("open ?", "No.")])
    assert faq.ask("Open?").answer == "Yes."
    assert "another answer: 1 (the first is 'open ?')" in faq.warnings[0]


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


def test_a_question_with_no_word_in_common_is_declined_at_any_threshold(trained):
    reply = Faq(trained, ENTRIES, threshold=0).ask("zzz qqq?")
    assert (reply.answer, reply.nearest[0].probability) == (None, 0)


@pytest.mark.parametrize(("of_dev", "used"), [(0.22, 0.5), (0.7, 0.7)])
def test_the_default_threshold_is_at_least_a_half(trained, of_dev, used):
    assert Faq(replace(trained, threshold=of_dev), ENTRIES).threshold == used
