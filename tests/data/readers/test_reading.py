import json

import pytest

import scratchqa
from scratchqa import InputError, InputWarning, ReadingExample
from scratchqa.data.conversions import sentence_selection

PASSAGE = "Café Ada opens at nine. The big shop opens at ten, and the café at nine."
FLAT = {"id": "q", "title": "T", "question": "When?", "context": PASSAGE}
SQUAD = {"id": "q", "question": "When?", "answers": [{"text": "ten", "answer_start": 46}]}
SQUAD = {"data": [{"title": "T", "paragraphs": [{"context": PASSAGE, "qas": [SQUAD]}]}]}


def read(tmp_path, name, text, **options):
    (tmp_path / name).write_text(text, "utf-8")
    return scratchqa.load_data(tmp_path / name, **options)


@pytest.mark.parametrize(
    ("name", "text", "columns"),
    [
        ("a.json", json.dumps(SQUAD), None),
        ("a.json", json.dumps(SQUAD, indent=2), None),
        ("a.jsonl", json.dumps(FLAT | {"answers": {"text": ["ten"], "answer_start": [46]}}), None),
        ("a.json", json.dumps(FLAT | {"answer": "ten"}), None),
        ("a.json", json.dumps(FLAT | {"answer": "ten", "answer_start": "46.0"}), None),
        ("a.json", json.dumps(FLAT | {"answer": "ten", "answer_start": float("nan")}), None),
        ("a.csv", f'ID;Question;Context;Answer\nq;When?;"{PASSAGE}";ten\n', None),
        (
            "a.tsv",
            f"id\tQ\tText\tA\nq\tWhen?\t{PASSAGE}\tten\n",
            "question=Q,context=Text,answer=A",
        ),
    ],
)
def test_every_layout_gives_the_same_example_and_can_be_printed_and_read_again(
    name, text, columns, tmp_path, cli
):
    (example,) = read(tmp_path, name, text, columns=columns).examples
    assert (example.id, example.question, example.passage) == ("q", "When?", PASSAGE)
    assert (example.answers, example.span()) == (("ten",), (46, 49))
    printed = cli("data", tmp_path / name, "--jsonl", *(["--columns", columns] if columns else []))
    assert read(tmp_path, "again.jsonl", printed[1]).examples == [example]


def test_a_blank_answer_is_none_and_a_missing_one_is_unknown(tmp_path):
    table = read(tmp_path, "a.csv", "question,context,answer\nWho?,Ada,Ada\nWhy?,Ada,\n")
    assert [e.answers for e in table.examples] == [("Ada",), ()]
    assert read(tmp_path, "a.jsonl", json.dumps(FLAT)).examples[0].answers is None
    impossible = FLAT | {"is_impossible": True, "answers": [], "plausible_answers": [{"text": "a"}]}
    assert read(tmp_path, "a.jsonl", json.dumps(impossible)).examples[0].answers == ()


@pytest.mark.parametrize(
    ("answer", "start", "span"),
    [
        ("nine", 67, (67, 71)),
        (" ten ", None, (46, 49)),
        ("ten", 0, (46, 49)),  # it occurs once
        ("nine", 19, (18, 22)),  # counted in bytes
        ("nine", 69, (67, 71)),
        ("nine", 42, None),  # half way between two
        ("nine", None, None),
        ("nine", -5, (18, 22)),
        ("BIG  shop", None, (28, 36)),
        ("he", 25, (25, 27)),  # part of a word, where the offset says so
        ("eleven", 46, None),
    ],
)
def test_an_offset_is_corrected_where_the_text_settles_it(answer, start, span):
    assert ReadingExample("When?", PASSAGE, [answer], start).span() == span


def test_each_kind_of_wrong_offset_is_reported(tmp_path):
    answers = [("ten", 3), ("ten", 4), ("nine", 42), ("eleven", 46), ("ten", 46)]
    lines = [FLAT | {"id": n, "answer": a, "answer_start": s} for n, (a, s) in enumerate(answers)]
    with pytest.warns(InputWarning) as caught:
        read(tmp_path, "a.jsonl", "\n".join(map(json.dumps, lines)))
    corrected, ambiguous, missing = (str(warning.message) for warning in caught)
    assert "corrected: 2 (from id '0')" in corrected
    assert "several places" in ambiguous
    assert "not in their passages, on which a reader cannot train: 1 (from id '3')" in missing


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.json", json.dumps(SQUAD)[:-9], "broken or cut off"),
        ("a.json", '{"data": [{"paragraphs": [{"context": "a"}]}]}', "not laid out as SQuAD"),
        ("a.jsonl", json.dumps(FLAT | {"question": " "}), "line 1: The question is blank"),
        ("a.jsonl", json.dumps(FLAT | {"answers": [7]}), "line 1: 'answers' holds 7"),
        ("a.jsonl", '{"messages": [{"role": "bot", "content": "a"}]}', "line 1: .* not a message"),
    ],
)
def test_a_fault_is_named_with_its_place(name, text, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, name, text)


def test_the_sentence_in_which_the_answer_starts_is_the_right_one(tmp_path):
    (example,) = sentence_selection(read(tmp_path, "a.json", json.dumps(SQUAD))).examples
    assert (example.candidates[0], example.labels) == ("Café Ada opens at nine.", (0, 1))


def test_dev_data_is_held_out_by_whole_articles():
    train, dev = scratchqa.load_data("sample-reading").held_out()
    assert (len(train.examples), len(dev.examples)) == (240, 24)
    assert not {e.article for e in train.examples} & {e.article for e in dev.examples}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("squad", {"train": 11_534, "dev": 343, "test": 10_570}),
        ("squad2", {"test": 6_078}),
        ("xquad", {"test": 1_190}),
        ("xquad-zh", {"test": 1_190}),
        ("policyqa", {"train": 3_517, "dev": 292, "test": 4_152}),
    ],
)
def test_the_named_sets_have_their_sizes_and_right_offsets(name, sizes, real_data):
    for split, size in sizes.items():
        examples = scratchqa.load_data(name, split).examples
        assert len(examples) == size
        assert all(
            e.passage[slice(*e.span())] == e.answers[0].strip() for e in examples if e.answers
        )
