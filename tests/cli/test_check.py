import pytest
import typer
from typer.testing import CliRunner

from scratchqa.cli.check import check
from scratchqa.layers import Tanh
from scratchqa.losses import Hinge
from scratchqa.utils.errors import InputError

SQUARE = """
from scratchqa import Layer

class {name}(Layer):
    def forward(self, x):
        return x * x, x

    def backward(self, x, d_y):
        return {gradient}

    @classmethod
    def example(cls, rng):
        return cls(), rng.normal(size=3)
"""


def run(*arguments):
    app = typer.Typer()
    app.command()(check)
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def write(folder, name, gradient):
    file = folder / f"{name.lower()}.py"
    file.write_text(SQUARE.format(name=name, gradient=gradient))
    return file


def test_a_library_layer_is_checked_by_name():
    result = run("Linear")
    assert result.exit_code == 0
    assert result.output.startswith("Linear: ok")


def test_with_no_target_every_library_layer_is_checked(monkeypatch):
    few = {"Tanh": Tanh, "Hinge": Hinge}
    monkeypatch.setitem(check.__globals__, "library_layers", lambda: few)
    monkeypatch.setitem(check.__globals__, "MODELS", {})
    assert run().output.endswith("2 of 2 passed.\n")


def test_one_wrong_layer_in_a_folder_gives_status_1_and_the_others_are_still_checked(tmp_path):
    write(tmp_path, "Halved", "x * d_y")
    write(tmp_path, "Right", "2 * x * d_y")
    result = run(tmp_path)
    assert result.exit_code == 1
    for words in ("Halved: FAILED", "1/2 of", "Right: ok", "1 of 2 passed."):
        assert words in result.output


def test_an_exception_is_shown_with_its_file_and_line(tmp_path):
    result = run(write(tmp_path, "Typo", "2 * x * dy"))
    assert result.exit_code == 1
    assert "backward raised NameError" in result.output
    assert "typo.py, line 9" in result.output


def test_another_seed_draws_other_examples(tmp_path):
    file = write(tmp_path, "Halved", "x * d_y")
    assert run(file).output != run(file, "--seed", 1).output


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["linear"], "Did you mean 'Linear'"),
        (["absent.py"], "absent.py"),
        (["Linear", "--device", "tpu"], "no device named"),
    ],
)
def test_bad_input_is_an_input_error(arguments, words):
    with pytest.raises(InputError, match=words):
        run(*arguments)


@pytest.mark.slow
def test_a_model_is_checked_by_its_name():
    assert run("ap-mpcnn").output.startswith("APMPCNN: ok")


def test_the_mend_is_shown_on_request(tmp_path):
    file = write(tmp_path, "Flipped", "-2 * x * d_y")
    assert "flipped.py, line 9" in run(file).output
    assert "Mend line 9: return " not in run(file).output
    assert "Mend line 9: return " in run(file, "--mend").output
