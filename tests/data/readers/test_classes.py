import pytest

from scratchqa.data.classes import classes_to_learn, in_classes
from scratchqa.data.readers.jsonl import as_json
from scratchqa.utils.errors import InputError


def table(*names):
    return "text,label\n" + "".join(f"text {n},{name}\n" for n, name in enumerate(names))


def labels(dataset):
    return [label for example in dataset.examples for label in example.labels]


def test_understood_labels_keep_their_meaning_without_a_warning(read):
    dataset = read("a.csv", table("TRUE", "no", "1.0", "0"))
    assert (labels(dataset), dataset.warnings) == ([1, 0, 1, 0], ())


@pytest.mark.parametrize(("zero", "one"), [("ham", "spam"), ("negative", "positive")])
def test_the_later_name_is_1_whatever_the_order_counts_and_case_of_the_rows(read, zero, one):
    train = read("train.csv", table(zero, zero.upper(), one))
    test = read("test.csv", table(one.title(), one, zero))
    assert (labels(train), labels(test)) == ([0, 0, 1], [1, 1, 0])
    for dataset in (train, test):
        (warning,) = dataset.warnings
        assert warning.lower().endswith(f"the class {zero!r} is read as 0, and {one!r} as 1.")


@pytest.mark.parametrize(("zero", "one"), [("-1", "1"), ("0", "4"), ("2", "1"), ("no", "abuse")])
def test_an_understood_label_keeps_its_meaning_beside_another_name(read, zero, one):
    assert labels(read("a.csv", table(zero, one))) == [0, 1]


def test_an_accent_stored_apart_does_not_make_a_third_class(read):
    assert labels(read("a.csv", table("négatif", "ne\u0301gatif", "positif"))) == [0, 0, 1]


def test_one_understood_class_loads(read):
    assert labels(read("a.csv", table("yes", "yes"))) == [1, 1]


def test_one_unknown_class_means_nothing_but_to_a_model_that_knows_its_name(read):
    dataset = read("a.csv", table("spam", "Spam"))
    assert labels(in_classes(dataset, ("ham", "spam"))) == [1, 1]
    for use in (classes_to_learn, lambda data: in_classes(data, ())):
        with pytest.raises(InputError, match="every label is 'spam', and one name alone"):
            use(dataset)


@pytest.mark.parametrize("names", [("no", "yes", "maybe"), ("0", "1", "2"), ("2", "10", "other")])
def test_three_classes_are_numbered_by_their_names_alone(read, names):
    a, b, c = names
    dataset = read("a.csv", table(c, a, b, c.upper(), a, b))
    assert (labels(dataset), dataset.warnings) == ([2, 0, 1, 2, 0, 1], ())
    lines = "\n".join(as_json(example, dataset.classes) for example in dataset.examples)
    again = read("a.jsonl", lines)
    assert ([*again.examples], again.classes) == (dataset.examples, dataset.classes)


def test_a_class_of_one_row_is_pointed_out_and_cannot_be_learned(read):
    dataset = read("a.csv", table("ham", "spam", "spma", "ham", "spam"))
    assert dataset.warnings[0].endswith("Only line 4 has the class 'spma'.")
    with pytest.raises(InputError, match="only example '3' has the class 'spma'"):
        classes_to_learn(dataset)


def test_two_names_do_not_tell_which_pairs_are_right(read):
    dataset = read("a.csv", "question,answer,label\nq,a,right\nq,b,wrong\n")
    with pytest.raises(InputError, match="'right', 'wrong', which do not tell"):
        classes_to_learn(dataset)


def test_rows_whose_labels_are_words_are_examples_of_their_own(read):
    rows = [f"q,a{n},{name}" for n, name in enumerate(["same", "other", "neither"] * 2)]
    dataset = read("a.csv", "\n".join(["question,answer,label", *rows]))
    assert (len(dataset.examples), len(dataset.classes)) == (6, 3)


@pytest.mark.parametrize("odd", ["2", "yse"])
def test_candidates_that_are_ranked_have_no_classes(read, odd):
    with pytest.raises(InputError, match=f"line 4: '{odd}' is not a label for one of several"):
        read("a.csv", f"question,answer,label\nq,a,1\nq,b,0\nq,c,{odd}\n")


def test_a_grade_is_no_class(read):
    with pytest.raises(InputError, match=r"line 3: '4\.5' is not a label"):
        read("a.csv", table("4", "4.5", "3"))


@pytest.mark.parametrize(
    "labels", ["0 1 NaN", "0 1 Total", "yes no #DIV/0!", "ham spam n/a", "neutral entailment -"]
)
def test_a_missing_value_is_not_a_class(read, labels):
    rows = "".join(f"a,{label}\n" for label in labels.split() * 2)
    with pytest.raises(InputError, match=r"line 4.*not a label like the others"):
        read("a.csv", f"text,label\n{rows}")


@pytest.mark.parametrize(("labels", "count"), [("+ -", 2), ("yes no maybe", 3), ("a b c c.", 3)])
def test_signs_and_words_beside_yes_and_no_are_classes(read, labels, count):
    rows = "".join(f"a,{label}\n" for label in labels.split())
    assert len(read("a.csv", f"text,label\n{rows}").classes) == count
