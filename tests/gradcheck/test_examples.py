"""Classes are checked on their own examples, drawn from seeds or by Hypothesis."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import find, given
from hypothesis import strategies as st

from scratchqa import Layer
from scratchqa.gradcheck import assert_gradients, check_class, check_gradients
from scratchqa.gradcheck.strategies import arrays, examples, generators, raggeds
from scratchqa.utils.errors import InputError


class Product(Layer):
    def forward(self, a, b):
        return a * b, (a, b)

    def backward(self, saved, d_y):
        return d_y * saved[1], d_y * saved[0]

    @classmethod
    def example(cls, rng):
        layer, shape = cls(), rng.integers(1, 6, size=2)
        layer.rng = rng
        return layer, (rng.normal(size=shape), rng.normal(size=shape))


class WrongFromRowThree(Product):
    def backward(self, saved, d_y):
        return super().backward(saved, d_y * (np.arange(len(d_y)) < 2)[:, None])


def with_example(example):
    return type("Mine", (Product,), {"example": staticmethod(example)})


def test_a_right_class_passes():
    assert check_class(Product).ok


def test_a_mistake_that_needs_a_certain_shape_is_caught_and_the_shape_is_given():
    report = check_class(WrongFromRowThree)
    assert report.findings[0].kind == "dropped"
    assert "Checked on a, an array of shape" in str(report)


def test_an_example_may_leave_its_inputs_unpacked():
    assert check_class(with_example(lambda rng: (Product(), *rng.normal(size=(2, 3))))).ok


@pytest.mark.parametrize(
    ("cls", "words"),
    [
        (Layer, "def example(cls, rng):"),
        (with_example(lambda rng: Product()), "must return a layer and a tuple"),
        (with_example(lambda rng: 1 / 0), "test_examples.py, line"),
        (with_example(lambda rng: (Product(), np.ones(0), np.ones(0))), "Every example was empty"),
    ],
)
def test_an_unusable_example_is_explained(cls, words):
    report = check_class(cls)
    assert not report.ok
    assert words in str(report)


def test_an_unknown_device_is_not_blamed_on_the_class():
    with pytest.raises(InputError, match="no device named 'tpu'"):
        check_class(Product, device="tpu")


@given(examples(Product))
def test_drawn_examples_can_be_checked(case):
    layer, inputs = case
    assert_gradients(layer, *inputs)


def test_a_failure_shrinks_to_the_smallest_shape_and_keeps_random_values():
    layer, (a, b) = find(examples(WrongFromRowThree), lambda c: not check_gradients(c[0], *c[1]))
    assert a.shape == (3, 1)
    assert len(np.unique([a, b])) == 6
    assert 0 <= layer.rng.integers(5) < 5  # the generator outlives the drawing


def test_two_arrays_do_not_shrink_into_a_tie():
    a, b = find(st.tuples(arrays(2), arrays(2)), lambda pair: True)
    assert (a != b).all()


@given(arrays(2, st.integers(3, 4)), raggeds(width=3), generators())
def test_strategies_give_the_shapes_asked_for(x, ragged, rng):
    assert x.shape in [(2, 3), (2, 4)]
    assert ragged.values.shape == (ragged.lengths.sum(), 3)
    assert isinstance(rng, np.random.Generator)


def test_the_checker_does_not_import_hypothesis():
    code = "import sys, scratchqa.gradcheck; print('hypothesis' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
