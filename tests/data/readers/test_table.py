import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scratchqa.data import Example
from scratchqa.utils.errors import InputError

CLEAN = "context,candidate,label\nCafé?,是的 🙂,1\nCafé?,No.,0\nWhen?,Now.,1\n"
EXPECTED = [
    Example("Café?", ["是的 🙂", "No."], [1, 0], "1"),
    Example("When?", ["Now."], [1], "2"),
]
HEADER, *ROWS = CLEAN.splitlines(keepends=True)

FORMS = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line break": CLEAN.strip(),
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", " , "),
    "blank rows": "\n" + CLEAN.replace("\n", "\n,,\n\n"),
    "title": 'Our "FAQ, part 1; draft\n\n' + CLEAN,
    "usual headers": "QUESTION,Answer,Label\n" + "".join(ROWS),
    "other order": "n,label,answer,question\n1,1,是的 🙂,Café?\n2,0,No.,Café?\n3,1,Now.,When?\n",
    "labels in words": CLEAN.replace(",1", ",TRUE").replace(",0", ",no"),
    "rows apart": HEADER + ROWS[0] + ROWS[2] + ROWS[1],
    "joined files": HEADER + ROWS[0] + "\ufeff" + HEADER + ROWS[1] + ROWS[2],
    "accent apart": CLEAN.replace("Café?,No", "Cafe\u0301?\xa0,No"),
    "blank id column": HEADER.replace("\n", ",id\n") + "".join(ROWS).replace("\n", ",\n"),
}

texts = st.text('ab é,;|\t"\n', min_size=1).map(lambda text: f"a{text}".strip())
bare_texts = st.text('ab ,;"', min_size=1).map(str.strip).filter(bool)


@pytest.mark.parametrize("name", ["a.csv", "a.TXT.gz"])
@pytest.mark.parametrize("form", FORMS)
def test_files_as_people_save_them_read_like_a_clean_one(read, form, name):
    assert list(read(name, FORMS[form]).examples) == EXPECTED


@settings(max_examples=100)
@given(
    st.lists(st.tuples(texts, texts, st.integers(0, 1)), min_size=1, max_size=5),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_a_spreadsheet_writes_is_read_back(read, rows, delimiter, quoting):
    if delimiter == "\t":  # a cell with both tabs and line breaks could as well be bare rows
        rows = [tuple(c.replace("\t", "|") if "\n" in str(c) else c for c in row) for row in rows]
    file = io.StringIO()
    writer = csv.writer(file, delimiter=delimiter, quoting=quoting)
    writer.writerows([("sentence1", "sentence2", "label"), *rows])
    examples = read("a.csv", file.getvalue()).examples
    assert [(*e.context, *e.candidates, *e.labels) for e in examples] == rows


@settings(max_examples=100)
@given(st.lists(st.tuples(bare_texts, bare_texts, st.sampled_from("01")), min_size=1, max_size=5))
def test_bare_quotes_in_a_tsv_never_swallow_a_row(read, rows):
    text = "".join("\t".join(row) + "\n" for row in [("text1", "text2", "label"), *rows])
    assert [e.labels for e in read("a.tsv", text).examples] == [(int(row[2]),) for row in rows]


def test_bare_quotes_that_happen_to_pair_up_stay_in_the_text(read):
    dataset = read("a.tsv", 'question\tanswer\tlabel\nq\t"Stop\t1\nq\tnow"\t0\n')
    assert dataset.examples[0].candidates == ('"Stop', 'now"')


def test_a_delimiter_at_the_end_of_each_row_changes_nothing(read):
    dataset = read("a.tsv", 'q\t"Stop\t1\t\nq\tnow"\t0\t\n', columns="context,candidate,label")
    assert list(dataset.examples) == [Example("q", ['"Stop', 'now"'], [1, 0], "1")]


def test_rows_group_by_id_before_context(read):
    dataset = read("a.csv", "Question ID,question,answer\nx,q,a\ny,q,b\nx,q,c\n")
    assert list(dataset.examples) == [Example("q", ["a", "c"], id="x"), Example("q", ["b"], id="y")]
    assert dataset.rule == "Rows with the same 'Question ID' are one example."


def test_under_pair_headers_each_row_is_an_example(read):
    dataset = read("a.csv", "id,question1,question2,is_duplicate\n1,q,a,1\n2,q,b,0\n")
    assert (dataset.task, len(dataset.examples), dataset.warnings) == ("classification", 2, ())


def test_a_blank_label_column_means_no_labels(read):
    assert read("a.csv", HEADER + "q,a,\nq,b,\n").examples[0].labels is None


@pytest.mark.parametrize(
    ("top", "columns"),
    [
        ("Frage,Antwort,OK\n", "context=frage, candidate=Antwort,label=OK"),
        ("question,answer,gold\n", "label=gold"),
        ("answer,question,label\n", "context=answer,candidate=question"),
        ("", "context,candidate,label"),
        ("question,answer,label\n", "context,candidate,label"),
    ],
)
def test_columns_names_other_headers_or_lists_missing_ones(read, top, columns):
    assert list(read("a.csv", top + "".join(ROWS), columns=columns).examples) == EXPECTED


def test_without_a_header_one_row_does_not_decide_the_delimiter(read):
    dataset = read("a.txt", "Hi, you, there;x;a\nq;y;b\n", columns="context,_,candidate")
    assert [example.candidates for example in dataset.examples] == [("a",), ("b",)]


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        (FORMS["title"], "Lines above the header, not read: 1 (from line 1)"),
        (FORMS["joined files"], "Rows that repeat the header, not read: 1 (from line 3)"),
        (CLEAN + 'q,"a,1\nq,b",0\n', "line break inside quotes: 1 (from line 5)"),
        ("question,answer,note\nq,a, b,\n", "Rows of another width: 1 (from line 2)"),
        (CLEAN + ",Soon.,0\n", "blank context: 1 (from line 5)"),
        ("question,answer,gold\nq,a,1\n", "If one of ['gold'] has them"),
        ("id,question,answer\n1,q,a\n2,q,b\n", "Every id is unique while contexts repeat"),
    ],
)
def test_what_may_have_been_misread_is_reported(read, text, warning):
    assert warning in " ".join(read("a.csv", text).warnings)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n,,\n", r"a\.csv is empty"),
        (HEADER, r"a\.csv holds no examples"),
        ("".join(ROWS), r"a\.csv, line 1: .* is not a header.*--columns context,candidate,label"),
        (
            "context,question,answer,label\nc,q,a,1\n",
            "line 1: Both 'context' and 'question'.*context=NAME",
        ),
        (CLEAN + "When?,Soo", "line 5: Expected 3 cells, but found 2"),
        (CLEAN + "When?,Well, soon,0\n", "line 5: Expected 3 cells, but found 4"),
        (CLEAN + 'When?,"Soon,0\nq,a,1\n', "line 5: A quoted cell does not end"),
        (CLEAN + "\nq,a,maybe\n", "line 6: 'maybe' is not a label"),
        (CLEAN + "q,a,\n", "line 5: The label is blank"),
        ("id,question,answer\n1,q,a\n1,r,b\n", "line 3: The id '1' has another context on line 2"),
        pytest.param(CLEAN + 'q,"a,0\n' + "q,a,0\n" * 30_000, "line 5: A quoted", id="open quote"),
        pytest.param(CLEAN + "q,a,0\n" * 10_001, "line 5: .* the limit is 10,000", id="too many"),
    ],
)
def test_a_faulty_table_is_refused_with_line_and_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read("a.csv", text)


@pytest.mark.parametrize("delimiter", ",\t")
@pytest.mark.parametrize("cell", ["{}", '"{}"', '"a\n{}"'])
def test_a_long_cell_is_refused_for_its_length_and_only_if_it_is_used(read, cell, delimiter):
    limit = csv.field_size_limit()
    rows = f"question,answer,note\nq,a,b\nq,{cell.format('a' * (limit + 1))},c\n"
    with pytest.raises(InputError, match=r"line 3: The cell .* the limit is 100,000"):
        read("a.csv", rows.replace(",", delimiter))
    dataset = read("a.csv", rows.replace(",", delimiter), columns="candidate=note")
    assert dataset.examples[0].candidates == ("b", "c")
    assert csv.field_size_limit() == limit


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ("contxt=a", "Did you mean 'context'"),
        ("label=gold", "is not a header .*'gold'"),
        ("context,label=label", "Cannot follow"),
        ("context=a,candidate=a", "Cannot follow"),
        ("context,context,candidate", "Cannot follow"),
        ("context,_,label", "Cannot follow"),
        ("context,candidate", "do not have the 2 cells"),
    ],
)
def test_columns_that_do_not_fit_are_refused(read, columns, message):
    with pytest.raises(InputError, match=message):
        read("a.csv", CLEAN, columns=columns)
