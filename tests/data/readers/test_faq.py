import pytest

from scratchqa import InputError
from scratchqa.data.readers.faq import read_faq

ENTRIES = [("Open?", "Yes, at 9."), ("Café?", "No.")]


def read(tmp_path, name, text, columns=None):
    (tmp_path / name).write_bytes(text.encode())
    return read_faq(tmp_path / name, columns, "utf-8")


@pytest.mark.parametrize(
    ("name", "text", "columns"),
    [
        ("a.csv", 'question,answer\nOpen?,"Yes, at 9."\nCafé?,No.\n', None),
        ("a.csv", "\ufeffAnswer;Question\r\nYes, at 9.;Open?\r\n;\r\nNo.;Café?\r\n", None),
        ("a.csv", "id;label;question;answer\n1;hours;Open?;Yes, at 9.\n1;;Café?;No.\n", None),
        ("a.tsv", "F\tA\nOpen?\tYes, at 9.\nCafé?\tNo.\n", "question=F,answer=A"),
        ("a.tsv", "Open?\tYes, at 9.\nCafé?\tNo.\n", "question,answer"),
        (
            "a.jsonl",
            '{"question": "Open?", "answer": "Yes, at 9.", "id": 1}\n\n'
            '{"answer": "No.", "question": "Café?"}',
            None,
        ),
    ],
)
def test_every_form_gives_the_same_entries(tmp_path, name, text, columns):
    assert read(tmp_path, name, text, columns) == (ENTRIES, [])


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "question,answer\n", "holds no questions"),
        ("a.csv", "question,answer\nOpen?,Yes\nShut?,\n", "line 3: The answer is ''"),
        ("a.csv", "q,a\nOpen?,Yes\n", "line 1: .*--columns"),
        ("a.jsonl", '{"question": "Open?"}', "line 1: There is no 'answer'"),
        ("a.jsonl", '{"question": ["Open?"], "answer": "Yes"}', "line 1: The question is"),
    ],
)
def test_a_faulty_entry_is_named_by_its_line(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, name, text)
