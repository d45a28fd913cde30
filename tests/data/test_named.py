import subprocess
import sys
from collections import defaultdict

import pytest

from scratchqa.data import load_data

SPLITS = ["train", "dev", "test"]


def candidates(dataset):
    return sum(len(example.candidates) for example in dataset.examples)


@pytest.mark.parametrize("split", SPLITS)
@pytest.mark.parametrize(
    ("name", "task"),
    [
        ("sample", "ranking"),
        ("sample-pairs", "classification"),
        ("sample-documents", "ranking"),
        ("sample-repairs", "ranking"),
        ("sample-hire", "ranking"),
    ],
)
def test_every_example_of_the_sample_can_be_scored(name, task, split):
    dataset = load_data(name, split)
    assert (dataset.name, dataset.task, dataset.vectors) == (name, task, "random")
    assert len({example.id for example in dataset.scorable()}) == len(dataset.examples)


def test_the_sample_needs_no_library_but_numpy():
    script = (
        "import sys\n"
        "sys.modules.update(dict.fromkeys(['pooch', 'typer', 'rich', 'huggingface_hub']))\n"
        "from scratchqa.data import load_data\n"
        f"print(all(load_data('sample', split).examples for split in {SPLITS}))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "True"


@pytest.mark.parametrize(
    ("name", "split", "examples", "pairs", "scored"),
    [
        ("wikiqa", "train", 2118, 20360, 873),
        ("wikiqa", "dev", 296, 2733, 126),
        ("wikiqa", "test", 633, 6165, 243),
        ("trecqa", "train", 94, 4718, 78),
        ("trecqa", "dev", 82, 1148, 65),
        ("trecqa", "test", 100, 1517, 68),
        ("trecqa-all", "train", 1229, 53417, 1161),
        ("trecqa-all", "test", 100, 1517, 68),
        ("quora", "train", 76843, 76843, 76843),
        ("quora", "dev", 10000, 10000, 10000),
        ("quora", "test", 10000, 10000, 10000),
        ("mrpc", "train", 3668, 3668, 3668),
        ("mrpc", "dev", 408, 408, 408),
        ("mrpc", "test", 1725, 1725, 1725),
        ("afqmc", "dev", 3426, 3426, 3426),
        ("afqmc", "test", 4316, 4316, 4316),
        ("scitldr", "train", 1992, 14283, 1992),
        ("scitldr", "dev", 619, 4489, 619),
        ("scitldr", "test", 618, 4859, 618),
        ("sgd-buses", "dev", 377, 3770, 377),
        ("sgd-buses-small", "test", 585, 5850, 585),
    ],
)
def test_named_sets_have_their_known_sizes(real_data, name, split, examples, pairs, scored):
    dataset = load_data(name, split)
    assert len({example.id for example in dataset.examples}) == len(dataset.examples) == examples
    assert (candidates(dataset), len(dataset.scorable())) == (pairs, scored)


@pytest.mark.parametrize("split", ["dev", "test"])
def test_trecqa_is_shuffled_the_same_way_each_time_with_its_labels(real_data, split):
    listed = load_data(real_data / f"trecqa/{split}-less-than-40.manual-edit.xml")
    shuffled = load_data("trecqa", split)
    assert shuffled == load_data("trecqa", split)
    for a, b in zip(listed.examples, shuffled.examples, strict=True):
        assert sorted(zip(a.candidates, a.labels)) == sorted(zip(b.candidates, b.labels))
    first = [example.labels[0] for example in shuffled.scorable()]
    assert sum(first) < 0.5 * len(first)


def test_wikiqa_keeps_every_row_and_quote_in_order(real_data):
    listed = load_data(real_data / "specimens/WikiQA-dev.txt", columns="context,candidate,label")
    rows = (real_data / "specimens/WikiQA-dev.txt").read_text("utf-8").rstrip("\n").split("\n")
    texts = [text for example in listed.examples for text in example.candidates]
    assert texts == [row.split("\t")[1].strip() for row in rows]
    named = load_data("wikiqa", "dev")
    assert [e.labels for e in named.examples] == [e.labels for e in listed.examples]


def test_mrpc_dev_is_the_dev_set_of_glue(real_data):
    glue = load_data(real_data / "specimens/glue-mrpc-dev.tsv").examples
    ours = load_data("mrpc", "dev").examples
    assert {(e.context, e.candidates, e.labels) for e in glue} == {
        (e.context, e.candidates, e.labels) for e in ours
    }


def test_trecqa_as_csv_needs_no_options(real_data):
    assert candidates(load_data(real_data / "specimens/trecqa-dev.csv")) == 1148


def test_scitldr_has_references_and_no_side_information(real_data):
    assert all(e.references and not e.vectors for e in load_data("scitldr", "dev").examples)


def test_afqmc_asks_for_vectors_that_know_chinese(real_data):
    assert load_data("afqmc", "test").vectors == "hf:google-bert/bert-base-multilingual-cased"


@pytest.mark.parametrize(
    ("name", "dialogues"), [("sgd-flights", 857), ("sgd-buses", 310), ("sgd-buses-small", 20)]
)
def test_each_reply_stands_among_nine_from_other_training_dialogues(real_data, name, dialogues):
    examples = load_data(name).examples
    speakers = defaultdict(set)
    for example in examples:
        speakers[example.candidates[example.labels.index(1)]].add(example.id.split("-")[0])
    assert len(set().union(*speakers.values())) == dialogues
    for example in examples:
        assert (len(set(example.candidates)), sum(example.labels)) == (10, 1)
        wrong = [text for text, label in zip(example.candidates, example.labels) if not label]
        assert all(speakers[text] - {example.id.split("-")[0]} for text in wrong)
