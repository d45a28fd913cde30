import pytest

from scratchqa.text.sentences import split_sentences


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Lee paid $3.50, e.g. for a well-made lamp_2.", "It doesn't work!", "Why?"],
        ['He said "no.', 'A 5" disk fits.', "So does another."],
        ["今天天气很好。", "他说：“走吧！”", "那个“公园”远吗？！", "不远。"],
        ["we open at 9.30, e.g. for dr. lee.", '"ﬁne," he said.', "why not?", "it is late ."],
        ["It has 3 ft. of chain, says Yahoo! in a note.", "So be it."],
        ["Привет, мир.", "Это тест."],
        ["यह एक है।", "यह दो है।"],
    ],
)
def test_sentences_come_back_as_they_were_written(sentences):
    assert list(split_sentences(" ".join(sentences))) == sentences


def test_a_line_break_is_a_space_and_a_blank_line_ends_a_sentence():
    text = "A heading\n \nThis line is\nwrapped. So\tis this.\n"
    assert list(split_sentences(text)) == ["A heading", "This line is wrapped.", "So is this."]


@pytest.mark.parametrize(
    "sentences",
    [
        ["他走了（明天再来。）", "我们关门。"],
        ["彼女は「もう帰る。また明日。」と言った。", "雨だ！"],
        ["他说：“再见。”", "然后走了。"],
        ["好吗?!", "好!", "他说“走吧!”", "走了。"],
        ['他没有开头。"', " 然后走了。"],
        ["《红楼梦》很长，３．５万字。", "好。"],
        ["It opened in 1990.[1]", " It grew.[2][citation needed]", " See x[1] there."],
        ["Բարև։", " ሰላም።", " یہ ہے۔", " မင်္ဂလာပါ။"],
    ],
)
def test_brackets_footnotes_and_other_scripts_stops(sentences):
    assert list(split_sentences("".join(sentences))) == list(map(str.strip, sentences))


@pytest.mark.parametrize("quotes", ["“”", '""', "''", "＂＂"])
@pytest.mark.parametrize(
    "sentences",
    [
        ["他说：<再见。>", "然后走了。"],
        ["他走了。", "<等等！>", "<不等。>", "门关了。"],
        ["他问：<谁说‘好。’>", "没有人。"],
        ["It's 5\" 宽。", "他说：<好。>", "走了。"],
        ["他说：<第一句。", "第二\n句。>", "然后走了。"],
    ],
)
def test_a_quote_stays_with_the_sentence_that_it_opens_or_closes(sentences, quotes):
    written = [sentence.translate(str.maketrans("<>", quotes)) for sentence in sentences]
    assert list(split_sentences("".join(written))) == [s.replace("\n", " ") for s in written]


def test_straight_quotes_may_be_nested():
    sentences = ["""他问："谁说'好。'\"""", "没有人。"]
    assert list(split_sentences("".join(sentences))) == sentences
