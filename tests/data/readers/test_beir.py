import pytest

import scratchqa
from scratchqa import InputError, InputWarning
from scratchqa.data.conversions import with_hard_negatives
from tests.course.solutions import write

FILES = {
    "corpus.jsonl": '{"_id": 1, "title": "Cats", "text": "They purr."}\n'
    + "".join(f'{{"_id": "{n}", "text": "Page {n}."}}\n' for n in range(2, 20))
    + '{"_id": "20", "text": "Dogs chase a cat."}\n',
    "queries.jsonl": '{"_id": "a", "text": "cats"}\n{"_id": "b", "text": "dogs"}\n',
    "qrels/train.tsv": "query-id\tcorpus-id\tscore\na\t1\t2\na\t2\t0\n",
    "qrels/test.tsv": "b 0 20 1\n",
}


def test_the_judgements_tell_the_splits_apart_and_bm25_finds_the_hard_negatives(tmp_path):
    train, test = (scratchqa.load_data(write(tmp_path, FILES), s) for s in ("train", "test"))
    assert [dict(query.relevant) for query in (*train.examples, *test.examples)] == [
        {"1": 2},
        {"20": 1},
    ]
    (example,) = with_hard_negatives(train).examples
    labels = dict(zip(example.candidates, example.labels))
    assert (labels["Cats They purr."], labels["Dogs chase a cat."], len(labels)) == (1, 0, 9)


def test_a_judgement_of_nothing_is_reported(tmp_path):
    with pytest.warns(InputWarning, match=r"not read: 1 \(from .*test.tsv, line 2"):
        scratchqa.load_data(write(tmp_path, FILES | {"qrels/test.tsv": "b\t20\t1\nb\t99\t1\n"}))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"queries.jsonl": '{"_id": "a", "text": "x"}\n' * 2}, "line 2: The id 'a' must"),
        ({"qrels/test.tsv": "b\t20\tyes\n"}, "test.tsv, line 1: Write a query's id"),
        ({"corpus.jsonl": ""}, "is empty"),
    ],
)
def test_a_fault_is_named_with_its_place(change, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        scratchqa.load_data(write(tmp_path, FILES | change))


def test_scifact_and_shakespeare_have_their_sizes(real_data):
    splits = [scratchqa.load_data("scifact", split) for split in ("train", "dev", "test")]
    assert [len(split.examples) for split in splits] == [728, 81, 300]
    assert len(splits[0].passages) == 5_183
    texts = [scratchqa.load_data("tinyshakespeare", split).text for split in ("train", "dev")]
    assert list(map(len, texts)) == [1_003_854, 111_540]
