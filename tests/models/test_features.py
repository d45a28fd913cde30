import pytest

from scratchqa import Example
from scratchqa.models.corpus import Corpus
from scratchqa.models.cues import cues
from scratchqa.models.features import overlap
from scratchqa.text.vocabulary import Vocabulary


def test_overlap_is_the_share_of_the_context_under_four_weightings():
    vocabulary = Vocabulary({"the": 99, "red": 9}, texts=99)  # rarities 0 and 0.5; "fox" has 1
    corpus = Corpus([Example("the red fox", ["The red red hen", "fox", ""])])
    assert overlap(corpus, vocabulary).tolist() == [
        pytest.approx([2 / 3, 1 / 3, 1 / 2, 1 / 3]),
        pytest.approx([1 / 3, 2 / 3, 1 / 2, 2 / 3]),
        [0, 0, 0, 0],
    ]


@pytest.mark.parametrize(
    ("question", "answer", "lit"),
    [
        ("When was it built?", "It was built in 1889.", [0]),
        ("When did the 1889 fair end?", "The 1889 fair ended.", []),
        ("How many legs?", "It has six.", [4]),
        ("Who built it?", "It was Eiffel.", [8]),
        ("Who built it?", "Nobody did.", []),
        ("What is it?", "A tower of 300 metres in Paris.", [10, 11]),
    ],
)
def test_a_cue_pairs_the_kind_of_question_with_what_the_answer_adds(question, answer, lit):
    assert cues(Corpus([Example(question, [answer])]))[0, :12].nonzero()[0].tolist() == lit
