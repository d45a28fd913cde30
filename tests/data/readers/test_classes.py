import pytest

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
        assert warning.endswith(f"The class {zero!r} is read as 0, and {one!r} as 1.")


@pytest.mark.parametrize(("zero", "one"), [("-1", "1"), ("0", "4"), ("2", "1"), ("no", "abuse")])
def test_an_understood_label_keeps_its_meaning_beside_another_name(read, zero, one):
    assert labels(read("a.csv", table(zero, one))) == [0, 1]


def test_an_accent_stored_apart_does_not_make_a_third_class(read):
    assert labels(read("a.csv", table("négatif", "ne\u0301gatif", "positif"))) == [0, 0, 1]


def test_one_understood_class_loads(read):
    assert labels(read("a.csv", table("yes", "yes"))) == [1, 1]


def test_one_unknown_class_is_refused_as_ambiguous(read):
    with pytest.raises(InputError, match="line 2: Every label is 'spam', and one name alone"):
        read("a.csv", table("spam", "Spam"))


@pytest.mark.parametrize("names", [("ham", "spam", "spma"), ("0", "1", "2")])
def test_three_classes_are_refused_at_the_line_of_the_rarest(read, names):
    with pytest.raises(InputError, match=f"line 4: .* 3 classes.*rarest, '{names[2]}'"):
        read("a.csv", table(*names, *names[:2]))


def test_pairs_do_not_take_class_names(read):
    with pytest.raises(InputError, match="line 2: 'right' is not a label"):
        read("a.csv", "question,answer,label\nq,a,right\nq,b,wrong\n")
