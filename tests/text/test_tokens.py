import gzip

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scratchqa.text.tokens import split_words, tokenize


@pytest.mark.parametrize(
    ("words", "spellings"),
    [
        ("can not", ["can't", "ca n't", "can 't", "can’t", "can ' t", "cannot", "can not"]),
        ("does not", ["doesn't", "does n't", "doesn 't"]),
        ("will not", ["won't", "wo n't", "won 't"]),
        ("shall not", ["shan't", "sha n't"]),
        ("is not", ["ain't", "ai n't", "isn't"]),
        ("we are", ["we're", "we 're"]),
        ("I am", ["I'm", "I 'm", "I´m"]),
        ("you will have", ["you'll've", "you 'll 've"]),
        ("John 's", ["John's", "John 's", "John’s"]),
        ("she 'd", ["she'd", "she 'd"]),
        ("cats ' toys", ["cats' toys"]),
        ("O ' Neill", ["O'Neill", "O 'Neill"]),
        ("( a ) [ b ] { c }", ["(a) [b] {c}", "-LRB- a -RRB- -LSB- b -RSB- -lcb- c -rcb-"]),
        ('" no "', ['"no"', "`` no ''", "“no”", "«no»"]),
        ("' no '", ["'no'", "` no '", "‘no’"]),
        ("$ 5 or 5 %", ["$5 or 5%"]),
        ("in the U.S.", ["in the U.S.", "in the U.S. .", "in the U.S .", "in the U.S"]),
        ("Acme Inc .", ["Acme Inc.", "Acme Inc. ."]),
        ("well . no", ["well...no", "well . . . no", "well… no"]),
        ("up - down", ["up-down", "up -- down", "up—down", "up – down"]),
    ],
)
def test_raw_and_treebank_spellings_give_the_same_words(words, spellings):
    for spelling in spellings:
        assert split_words(spelling) == words.split(), spelling


@pytest.mark.parametrize("word", ["469,000", "3.5", "1,234.56", "1990s", "B2B", "e.g.", "knot"])
def test_numbers_and_initials_stay_whole(word):
    assert split_words(f"({word}),") == ["(", word, ")", ","]


def test_punctuation_between_two_numbers_does_not_join_them():
    assert split_words("3...5, 7--9.") == ["3", ".", "5", ",", "7", "-", "9", "."]


@pytest.mark.parametrize("text", ["'m'", "'s'", "'real'", "'dog'", "l'mère", "aİn'x"])
def test_an_apostrophe_that_is_no_contraction_stands_alone(text):
    assert split_words(text) == text.replace("'", " ' ").split()


def test_a_contraction_keeps_its_case_when_written_out():
    assert split_words("Won't DON'T Cannot") == ["Will", "not", "DO", "NOT", "Can", "not"]


def test_a_turkish_capital_is_not_mistaken_for_part_of_a_contraction():
    assert split_words("aİn't") == ["aİ", "not"]


def test_chinese_is_split_by_character_and_latin_within_it_by_word():
    assert tokenize("我的iPhone6坏了，𠮷？") == ["我", "的", "iphone6", "坏", "了", ",", "𠮷", "?"]


@pytest.mark.parametrize("word", ["हिन्दी", "தமிழ்", "كَتَبَ", "한국어", "Москва", "می\u200cروم"])
def test_a_word_keeps_its_combining_marks(word):
    assert split_words(f"{word}!") == [word, "!"]


def test_an_emoji_is_one_word_however_many_code_points_it_has():
    emoji = ["👍🏽", "👩\u200d🔬", "🇫🇷", "🇩🇪", "❤"]
    assert split_words("ok" + "".join(emoji) + "\ufe0f") == ["ok", *emoji]


@pytest.mark.parametrize("text", ["cafe\u0301", "ｃａｆé", "\ufeffca\u00adfé\u200b", "café™"])
def test_spellings_that_look_alike_give_one_word(text):
    assert split_words(text) == ["café"]


@pytest.mark.parametrize("text", ["", " \t\r\n\u00a0"])
def test_blank_text_has_no_words(text):
    assert tokenize(text) == []


@settings(max_examples=200)
@given(st.text() | st.text("acinostwUS'.`- 1İ"))
def test_tokenize_is_split_words_in_lower_case_and_no_word_has_a_space(text):
    words = split_words(text)
    assert tokenize(text) == [word.lower() for word in words]
    assert " ".join(words).split() == words


def test_both_published_forms_of_wikiqa_give_the_same_words(real_data):
    raw = gzip.decompress((real_data / "wikiqa/WikiQA-dev.tsv.gz").read_bytes()).splitlines()[1:]
    treebank = (real_data / "specimens/WikiQA-dev.txt").read_bytes().splitlines()
    assert len(raw) == len(treebank) == 2733
    for raw_line, treebank_line in zip(raw, treebank):
        _, raw_question, _, _, _, raw_sentence, _ = raw_line.decode().split("\t")
        question, sentence, _ = treebank_line.decode().split("\t")
        assert tokenize(raw_question) == tokenize(question)
        assert tokenize(raw_sentence) == tokenize(sentence)
