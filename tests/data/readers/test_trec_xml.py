from xml.sax.saxutils import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scratchqa.data import Example
from scratchqa.utils.errors import InputError

TAGS = "NN\tNN\nSUB\tROOT\n2\t0\n-\t-\n"
TREC = (
    f"<QApairs id='1.4'>\n<question>\nWho\t?\n{TAGS}</question>\n"
    f"<positive>\nR&D\t<\tsales\n{TAGS}R&D\t\n1\t\n</positive>\n"
    "<negative>\nNobody\nNN\nROOT\n0\n-\n</negative>\n</QApairs>\n"
)
BY_HAND = """<?xml version="1.0"?>
<data><!-- <positive>not this</positive> -->
  <qapairs id="1.4"><question>Who ?</question>
    <positive>R&amp;D
      &lt; sales</positive>
    <negative><![CDATA[Nobody]]></negative>
  </qapairs>
</data>"""

texts = st.text("ab é<>&;'\"/").map(lambda text: " ".join(text.split()))


@pytest.mark.parametrize("text", [TREC, "\ufeff" + TREC.replace("\n", "\r\n"), BY_HAND])
def test_trecqa_layout_and_well_formed_xml_read_alike(read, text):
    assert list(read("a.xml", text).examples) == [
        Example("Who ?", ["R&D < sales", "Nobody"], [1, 0], "1.4")
    ]


@given(texts, st.lists(st.tuples(texts, st.sampled_from(["positive", "negative"]))))
def test_any_escaped_text_is_read_back_in_order(read, question, answers):
    blocks = "".join(f"<{tag}>{escape(text)}</{tag}>\n" for text, tag in answers)
    text = f"<QApairs><question>{escape(question)}</question>{blocks}</QApairs>"
    labels = [tag == "positive" for _, tag in answers]
    expected = Example(question, [text for text, _ in answers], labels, "1")
    assert list(read("a.xml", text).examples) == [expected]


@given(st.integers(len("<QApairs id='1.4'>"), len(TREC.strip()) - 1))
def test_a_file_cut_off_inside_a_question_is_refused(read, length):
    with pytest.raises(InputError, match="found the end of the file"):
        read("a.xml", TREC + TREC[:length])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("</positive>", "</negative>", "line 17: Expected </positive>, but found </negative>"),
        ("negative>", "negativ>", "line 25: 'Nobody.* in no block"),
        ("<question>", "", "line 8: Expected <question>"),
    ],
)
def test_a_faulty_tag_is_refused_with_its_line(read, old, new, message):
    with pytest.raises(InputError, match=message):
        read("a.xml", TREC.replace(old, new))
