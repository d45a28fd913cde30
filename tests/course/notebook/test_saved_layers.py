"""Which of the saved layers `my_layers` and `--layers my_layers` give to a model."""

from pathlib import Path

import pytest

import scratchqa
from scratchqa.course import NOTES, my_layers
from scratchqa.layers.library import library_layers
from tests.course.notebook.tanh_cells import RIGHT
from tests.lessons.notebooks import code_cells

SOME = "ContrastiveLoss", "CrossEntropy", "LayerNorm", "LoRA", "MaxPool", "RMSNorm", "SpanLoss"


@pytest.mark.parametrize(
    ("model", "settings", "names"),
    [
        ("retriever", {"preset": "tiny"}, "ContrastiveLoss, LayerNorm"),
        ("retriever", {"preset": "tiny", "pooling": "max"}, "ContrastiveLoss, LayerNorm, MaxPool"),
        ("reader", {"preset": "tiny"}, "LayerNorm, SpanLoss"),
        ("generator", None, "CrossEntropy, LoRA, RMSNorm"),
        ("generator", {"preset": "tiny"}, "CrossEntropy, RMSNorm"),
        (None, None, ", ".join(SOME)),
    ],
)
def test_a_model_gets_the_layers_that_it_runs(model, settings, names, monkeypatch, capsys):
    saved = [type(name, (library_layers()[name],), {}) for name in SOME]
    monkeypatch.setattr(
        "scratchqa.course.notebook.saved_layers.passing_layers", lambda _: (saved, [])
    )
    assert ", ".join(cls.__name__ for cls in my_layers(model, settings=settings)) == names
    assert capsys.readouterr().out == f"Using your {names}.\n"


@pytest.mark.slow
def test_asking_takes_layers_that_no_stage_uses_and_leaves_out_one_that_fails(
    notebook, cli, answering_models
):
    first, eighth = (code_cells(lesson, solved=True) for lesson in ("01_chain_rule", "08_ap_mpcnn"))
    linear = next(cell for cell in first if "@your_turn\nclass Linear" in cell)
    printing = linear.replace("x):\n", "x):\n        print('my Linear')\n", 1)
    notebook(RIGHT, printing, *eighth[:2], *(c for c in eighth if "@your_turn\nclass" in c))
    file = Path("my_layers/Tanh.py")
    file.write_text(file.read_text().replace("np.tanh(x)", "print('my Tanh')"))

    stages = [word for stage in answering_models.items() for word in (f"--{stage[0]}", stage[1])]
    question = "How much does the Heron cost?"
    status, printed, said = cli("ask", NOTES, question, *stages, "--layers", "my_layers")
    assert (status, "my Linear" in printed, "my Tanh" in printed) == (0, True, False)
    assert f"{file} does not run" in said

    index = scratchqa.Index(NOTES, **answering_models, layers=my_layers())
    assert f"[[{index.ask(question).answer}]]" in printed
    assert "my Linear" in notebook("")
