from dataclasses import replace
from math import isfinite

import pytest

from scratchqa import Dataset, Example, evaluate, load_data
from scratchqa.evaluation.evaluation_set import EvaluationSet
from scratchqa.models import SCORERS
from scratchqa.tasks.ranking import position
from tests.small import train_small


@pytest.fixture(scope="module")
def trained():
    return train_small()


def test_rankers_stand_beside_bm25_and_position(trained):
    examples = [
        Example("red fox", ["a hen", "a red fox"], [0, 1]),
        Example("blue sky", ["the sea", "the sun"], [1, 0]),
        Example("no answer", ["a", "b"], [0, 0]),
    ]
    evaluation = evaluate(trained, Dataset("mine", examples))
    assert evaluation.examples == 2
    assert evaluation.metrics["position"] == {"MAP": 0.75, "MRR": 0.75, "P@1": 0.5}
    assert evaluation.metrics["BM25"] == {"MAP": 0.875, "MRR": 0.875, "P@1": 0.75}


def test_pairs_stand_beside_constant_answers_and_word_overlap(trained):
    pairs = [("a b", "a b", 1), ("a b", "c d", 0), ("a b", "a d", 0), ("a b", "e f", 0)]
    data = Dataset("mine", [Example(a, [b], [label]) for a, b, label in pairs])
    metrics = evaluate(trained, data).metrics
    assert metrics["always yes"] == {"accuracy": 0.25, "F1": 0.4, "AUC": 0.5}
    assert metrics["always no"] == {"accuracy": 0.75, "F1": 0, "AUC": 0.5}
    assert metrics["word overlap"] == {"accuracy": 1, "F1": 1, "AUC": 1}


def test_texts_with_no_context_have_no_overlap_baseline(trained):
    data = Dataset("mine", [Example([], ["a b"], [1]), Example([], ["c d"], [0])])
    assert list(evaluate(trained, data).metrics) == ["model", "always yes", "always no"]


@pytest.mark.filterwarnings("error:(?!.*is read as 0):UserWarning")
@pytest.mark.parametrize("model", SCORERS)
def test_every_model_trains_evaluates_and_predicts_on_a_table_of_texts(model, tmp_path):
    rows = [f"win prize {n} now,spam\nsee you at {n},ham\n" for n in range(20)]
    (tmp_path / "a.csv").write_text("text,label\n" + "".join(rows))
    (tmp_path / "new.csv").write_text("text\nwin now\nsee you\n")
    trained = train_small(model, tmp_path / "a.csv", epochs=2)
    assert all(isfinite(epoch.loss) for epoch in trained.history)
    assert all(map(isfinite, evaluate(trained, tmp_path / "a.csv").metrics["model"].values()))
    (first,), (second,) = trained.predict(load_data(tmp_path / "new.csv").examples)
    assert abs(first - second) > 0  # false for NaN too


def test_the_interval_is_as_wide_as_the_binomial_one(trained):
    evaluation = evaluate(trained, "sample", "train")
    p, (low, high) = evaluation.metrics["model"]["P@1"], evaluation.intervals["P@1"]
    assert low < p < high
    assert high - low == pytest.approx(3.92 * (p * (1 - p) / evaluation.examples) ** 0.5, rel=0.2)


def test_one_example_can_be_evaluated(trained):
    evaluation = evaluate(trained, Dataset("one", [Example("q", ["a", "b"], [1, 0])]))
    assert evaluation.intervals["MAP"] == (evaluation.metrics["model"]["MAP"],) * 2


def test_summaries_stand_beside_the_first_sentence_the_title_and_the_oracle(trained):
    document = Example("c d", ["a x", "c d", "a b", "c y"], references=["a b c", "z"])
    data = Dataset("mine", [document])
    one, two = (evaluate(trained, data, sentences=n).metrics for n in (1, 2))
    assert one["first sentence"] == {"ROUGE-1": 0.4, "ROUGE-2": 0, "ROUGE-L": 0.4}
    assert (one["title overlap"]["ROUGE-1"], one["oracle"]["ROUGE-1"]) == (0.4, 0.8)
    assert two["first sentences"]["ROUGE-1"] == pytest.approx(4 / 7)
    assert two["oracle"]["ROUGE-1"] == pytest.approx(6 / 7)


def test_every_rouge_is_taken_against_the_reference_with_the_best_rouge_1(trained):
    document = Example("t", ["a b c d"], references=["d c b a", "a b x y"])
    found = evaluate(trained, Dataset("mine", [document])).metrics["model"]
    assert found == {"ROUGE-1": 1, "ROUGE-2": 0, "ROUGE-L": 0.25}


def test_the_first_sentence_of_scitldr_scores_as_in_its_authors_script(real_data):
    test = EvaluationSet("scitldr")
    found = test.measure(position(test.corpus))(test.everything)
    assert list(found.values()) == pytest.approx([0.313, 0.114, 0.241], abs=5e-4)


def test_a_file_with_references_and_no_labels_trains():
    examples = [replace(e, labels=None) for e in load_data("sample-documents").examples]
    history = train_small("xnet", Dataset("mine", examples), epochs=3, batch_size=2).history
    assert history[-1].loss < history[0].loss
