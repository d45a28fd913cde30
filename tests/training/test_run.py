import pytest

import scratchqa
from scratchqa import ContractError, Dataset, Example, InputError, Parameter, layers
from tests.small import train_small


def test_unfrozen_vectors_are_trained_and_saved(tmp_path):
    train_small(out=tmp_path, freeze_vectors=False)
    model = scratchqa.load(tmp_path).model
    table = model.parameters()["network.encoder.words.lookup.table"].value
    moved = (table != model.spec.vectors.table).any(axis=1)
    assert 0 < moved.mean() < 1


def test_vectors_that_lack_too_many_words_stop_training(tmp_path):
    (tmp_path / "few.txt").write_text("the 1 2\na 2 1\n")
    with pytest.raises(InputError, match=r"lack \d\d% of the words.*--vectors"):
        scratchqa.train("ap-mpcnn", "sample", vectors=tmp_path / "few.txt")


def test_data_with_one_label_is_refused():
    data = Dataset("mine", [Example(f"q{i}", ["a", "b"], [1, 1]) for i in range(20)])
    with pytest.raises(InputError, match="Add candidates labelled 0"):
        train_small(data=data)


def test_a_layer_with_other_parameters_is_refused_before_training():
    class Linear(layers.Linear):
        def __init__(self, in_width, out_width, rng):
            super().__init__(in_width, out_width, rng)
            self.gain = Parameter([1.0])

    with pytest.raises(ContractError, match="gain"):
        train_small(layers=[Linear])


def test_a_misspelt_model_is_corrected():
    with pytest.raises(InputError, match="Did you mean 'ap-mpcnn'"):
        scratchqa.train("apmpcnn", "sample")


def test_pairs_with_one_odd_example_are_not_taken_for_a_ranking_task():
    pairs = scratchqa.load_data("sample-pairs").examples
    data = Dataset("mine", [*pairs, Example("a", ["b", "c"], [1, 0], id="odd")])
    with pytest.raises(InputError, match="example 'odd' has 2"):
        train_small(data=data, dev="sample-pairs")


def test_a_newcomers_guesses_work_or_say_what_to_write(tmp_path):
    trained = train_small(out=tmp_path)
    assert scratchqa.evaluate(tmp_path, "sample") == scratchqa.evaluate(trained, "sample")
    with pytest.raises(TypeError, match=r"settings=\{'epochs': 1\}"):
        scratchqa.train("xnet", "sample", epochs=1)
    with pytest.raises(InputError, match="Example"):
        scratchqa.train("xnet", [("q", "a", 1)])
    with pytest.raises(InputError, match="Example"):
        list(trained.predict([("q", "a")]))
