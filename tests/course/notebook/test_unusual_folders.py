"""What runs when my_layers cannot be written, has a helper, or is named by one of its files."""

from pathlib import Path

import numpy as np
import pytest

from scratchqa import InputError, layers
from scratchqa.cli.options import own_layers
from scratchqa.course import my_layers
from tests.course.notebook.tanh_cells import IMPORTS, RIGHT, tanh
from tests.course.solutions import write
from tests.lessons.notebooks import run


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_right_cell_that_cannot_be_written_runs_and_says_that_it_is_not_saved(capsys):
    Path("my_layers").touch()
    assert run([IMPORTS, RIGHT])["Tanh"] is not layers.Tanh
    assert "your Tanh. It is not saved" in capsys.readouterr().out


def test_a_helper_that_a_method_imports_as_it_runs_is_found(tmp_path, capsys):
    text = IMPORTS + tanh("slopes.slope(y)", decorator="")
    text = text.replace("return d_y", "import slopes\n        return d_y")
    write(tmp_path, {"my_layers/Tanh.py": text, "my_layers/slopes.py": "slope = lambda y: 1 - y*y"})
    (own,) = my_layers()
    assert own()(np.zeros(1))[1](np.ones(1)) == 1
    assert "does not run" not in capsys.readouterr().out


def test_one_saved_file_is_checked_too(tmp_path):
    write(tmp_path, {"my_layers/Tanh.py": IMPORTS + tanh("1 + y * y", decorator="")})
    with pytest.raises(InputError, match="fails its check"):
        own_layers(Path("my_layers/Tanh.py"))
