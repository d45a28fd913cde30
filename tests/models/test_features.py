import numpy as np
import pytest

from scratchqa import Example, load_data
from scratchqa.data.corpus import Corpus
from scratchqa.models.features.cues import cues
from scratchqa.models.features.ngram_overlap import ngram_overlap
from scratchqa.models.features.overlap import centrality, overlap
from scratchqa.models.features.soft_overlap import reverse_soft_overlap, soft_overlap
from scratchqa.models.spec import DataSpec
from scratchqa.tasks import Ranking
from scratchqa.text.vectors import WholeWordVectors
from scratchqa.text.vocabulary import Vocabulary
from tests.small import train_small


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


def test_ngram_overlap_is_counted_in_both_directions():
    corpus = Corpus([Example("red fox ran 3", ["red fox"]), Example("", ["a"])])
    (longer, shorter), (blank, _) = ngram_overlap(corpus, corpus.vocabulary()).reshape(2, 2, -1)
    letters, missing, length = 6 / 10, np.log(3) / 3, np.log(5) / 4
    assert longer[0] == 2 / 4
    assert longer[4:] == pytest.approx([1 / 3, 0, letters, 1 / 4, missing, length])
    assert shorter == pytest.approx([1, 1, 1, 1, 1, 0, 1, 0, 0, np.log(3) / 4])
    assert not blank.any()


def test_soft_overlap_averages_over_the_context_and_its_reverse_over_the_candidate():
    table = np.array([[2, 0], [3, 4], [0, 1]], np.float32)
    vectors = WholeWordVectors(["founder", "founded", "bike"], table)
    corpus = Corpus([Example("founder", ["bike founded", ""]), Example("bike founder", ["bike"])])
    spec = DataSpec.of(Ranking(), vectors, corpus)
    assert soft_overlap(corpus, spec)[:, 0] == pytest.approx([0.6, 0, 0.5])
    assert reverse_soft_overlap(corpus, spec)[:, 0] == pytest.approx([0.3, 0, 1])


@pytest.mark.parametrize(
    ("model", "settings", "width"),
    [
        ("ap-mpcnn", {}, 34),
        ("ap-mpcnn", {"wording": False, "likeness": False}, 17),
        ("ap-mpcnn", {"overlap": False, "cues": False}, 0),
        ("dual-entailment", {"likeness": True}, 24),
        ("dual-entailment", {"likeness": True, "overlap": False}, 0),
    ],
)
def test_the_switches_choose_the_features(model, settings, width):
    trained = train_small(model, **settings)
    assert trained.model.features(Corpus([Example("a bike", ["a lock"])])).shape == (1, width)


def test_centrality_sets_a_sentence_against_the_rest_of_its_own_document():
    corpus = Corpus([Example([], ["the red fox", "red hen ran off", "cow"]), Example([], ["cow"])])
    found = centrality(corpus, corpus.vocabulary())
    for column, shares in [(0, [1 / 2, 1 / 4, 0]), (2, [1 / 5, 1 / 3, 0])]:
        assert found[:3, column] == pytest.approx(shares - np.mean(shares))
    assert not found[3].any()


@pytest.mark.parametrize(
    ("name", "changes"), [("ap-mpcnn", {}), ("dual-entailment", {"likeness": True}), ("xnet", {})]
)
def test_no_feature_is_given_twice(name, changes):
    model = train_small(name, **changes).model
    features = model.prepare(load_data("sample").examples).features
    varying = features[:, np.ptp(features, axis=0) > 0]
    assert np.triu(np.corrcoef(varying.T), 1).max() < 0.99999
