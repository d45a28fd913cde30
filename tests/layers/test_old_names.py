"""What older course folders and programs import and pass still works."""

import importlib
import re
import zipfile

import numpy as np
import pytest

import scratchqa
from scratchqa import Ragged, assert_gradients, layers
from scratchqa.layers.old_names import MODULES
from tests.course.solutions import STORED
from tests.small import train_small


@pytest.mark.parametrize("old", MODULES)
def test_an_old_module_has_the_names_of_the_one_that_replaced_it(old):
    module = importlib.import_module(f"scratchqa.layers.{old}")
    new = importlib.import_module(f"scratchqa.{MODULES[old]}")
    assert getattr(layers, old) is module
    assert all(getattr(module, name) is x for name, x in vars(new).items() if name[0] != "_")


@pytest.mark.parametrize("stored", STORED, ids=lambda path: path.name)
def test_every_import_in_a_stored_course_folder_works(stored):
    with zipfile.ZipFile(stored) as folder:
        text = "".join(folder.read(name).decode() for name in folder.namelist())
    imports = set(re.findall(r"from scratchqa[\w.]* import [\w, ]+", text))
    assert len(imports) > 20
    exec("\n".join(imports), {})


def test_a_convolution_still_takes_and_has_margins(rng):
    conv = layers.Conv2D(1, 1, 2, rng, margins=(1, 2))
    assert conv.margins == conv.padding == (1, 2)


def test_a_layer_that_takes_the_table_trains_and_gets_the_users_other_layers():
    from scratchqa.layers.table import LIBRARY

    class Normalize(layers.Normalize):
        pass

    class CosineAttention(layers.CosineAttention):
        def __init__(self, layers):
            super().__init__(layers)
            self.normalize = layers[scratchqa.layers.Normalize]()

    attention = train_small(layers=[CosineAttention, Normalize]).model.network.encoder.attention
    assert (type(attention), type(attention.normalize)) == (CosineAttention, Normalize)
    x = Ragged(np.arange(6.0).reshape(3, 2), [3])
    assert_gradients(layers.CosineAttention(layers=LIBRARY), x, x + 1)


def test_settings_keep_their_old_names():
    s = train_small(rights=2, wrongs=3).model.settings
    assert (s.positives, s.negatives) == (2, 3)
    s = train_small("mt-hcnn", l1=1, l2=2, l3=3, wrongs=5).model.settings
    assert (s.lambda_adversary, s.lambda_source, s.lambda_target, s.negatives) == (1, 2, 3, 5)
    assert train_small("dual-entailment", least_count=7).model.settings.min_count == 7
