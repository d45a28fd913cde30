import pytest

from scratchqa import Example, InputError
from scratchqa.data.corpus import Corpus
from scratchqa.tasks.extraction import grades

CORPUS = Corpus([Example(["A b", "c"], ["b", "d D"], [0, 1]), Example([], ["b"], [1])])


def texts(ragged):
    return [" ".join(CORPUS.words[i] for i in ids) for ids in ragged]


def test_a_context_is_its_items_joined():
    assert texts(CORPUS.items) == ["a b", "c"]
    assert texts(CORPUS.contexts) == ["a b c", ""]
    assert texts(CORPUS.candidates) == ["b", "d d", "b"]
    assert CORPUS.owners.tolist() == [0, 0, 1]


def test_the_vocabulary_counts_texts_and_puts_common_words_first():
    vocabulary = CORPUS.vocabulary()
    assert vocabulary.counts == {"b": 3, "a": 1, "c": 1, "d": 1}
    assert vocabulary.ids(["b", "unseen", "d"]).tolist() == [1, 0, 4]
    common, rare, unseen = vocabulary.idf(["b", "a", "unseen"])
    assert 0 < common < rare < unseen == 1


def test_a_text_past_the_limit_is_refused_by_its_id():
    with pytest.raises(InputError, match="q7 has a text of 5,001 words"):
        Corpus([Example("a", ["b " * 5001], id="q7")])


def test_with_references_a_wrong_sentence_is_graded_by_how_close_it_comes():
    sentences = ["a b", "a c", "d e"]
    corpus = Corpus([Example([], sentences, [1, 0, 0], references=r) for r in (["a b"], [])])
    assert grades(corpus).tolist() == [1, 1 / 8, 0, 1, 0, 0]
