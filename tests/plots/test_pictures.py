"""Pictures show the numbers that they were given, and keep a user's words as they are."""

import json
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib import font_manager
from matplotlib.text import Text
from scipy.special import logit

from scratchqa import Example, plots
from scratchqa.models import MODELS, SCORERS
from scratchqa.plots.sentences import saliency
from scratchqa.plots.transformer import word_effects
from tests.small import train_small
from tests.three_classes import coloured


def sentence(words, rng):
    return words, rng.normal(size=(len(words), 5))


def matrices(picture):
    return [image.get_array() for axes in picture.axes for image in axes.images]


def test_the_cosine_matrix_holds_cosines():
    question, answer = (["a", "b"], np.eye(2)), (["c"], np.array([[3.0, 4.0]]))
    np.testing.assert_allclose(
        matrices(plots.cosine_attention(question, answer))[0], [[0.6], [0.8]]
    )


def test_each_row_of_an_alignment_adds_up_to_one(rng):
    there, back = matrices(plots.alignment(sentence(list("abc"), rng), sentence(list("de"), rng)))
    assert (there.shape, back.shape) == ((3, 2), (2, 3))
    np.testing.assert_allclose([*there.sum(axis=1), *back.sum(axis=1)], 1, rtol=1e-6)


def test_the_labels_of_40_words_do_not_overlap(rng):
    words = [f"word{number}" for number in range(40)]
    picture = plots.cosine_attention(sentence(words, rng), sentence(words, rng))
    picture.draw_without_rendering()
    axes = next(axes for axes in picture.axes if axes.images)
    boxes = [t.get_window_extent() for t in (*axes.get_xticklabels(), *axes.get_yticklabels())]
    assert len(boxes) == 80
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)


def test_without_a_font_for_chinese_the_picture_says_so(rng, monkeypatch):
    monkeypatch.setattr(font_manager, "findSystemFonts", list)
    with pytest.warns(UserWarning, match="No installed font"):
        picture = plots.cosine_attention(sentence(["花"], rng), sentence(["呗"], rng))
    assert any("Noto Sans CJK" in text.get_text() for text in picture.findobj(Text))


@pytest.mark.parametrize("model", MODELS)
def test_a_diagram_follows_the_settings(model):
    size = "hidden" if model in ("ap-mpcnn", "mt-hcnn", "transformer", "generator") else "width"
    assert any("240" in text.get_text() for text in plots.diagram(model, {size: 240}).findobj(Text))


@pytest.mark.parametrize("model", [*SCORERS, "retriever"])
def test_explain_keeps_dollars_and_markup_as_text(model, cli, tmp_path):
    train_small(model, out=tmp_path / "model")
    text = r"From $5 to $\frac{ <b>& up"
    examples = [{"context": text, "candidates": [text, ""]}, {"context": "a", "candidates": ["a"]}]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, examples)), "utf-8")
    explain = "explain", tmp_path / "model", "--data", tmp_path / "a.jsonl", "--out"
    with mpl.rc_context({"svg.fonttype": "none"}):
        assert cli(*explain, tmp_path / "a.svg", "--candidate", 1)[0] == 0
    assert "$" in "".join(ElementTree.parse(tmp_path / "a.svg").getroot().itertext())
    assert cli(*explain, tmp_path / "a.png", "--example", 2)[0] == 0
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    assert cli(*explain, tmp_path / "a.gif")[0] == 2
    assert cli(*explain, tmp_path / "a.png", "--example", 3)[0] == 2
    assert cli(*explain, tmp_path / "a.png", "--candidate", 3)[0] == 2


def test_a_long_pair_is_measured_to_its_end_in_few_spans():
    trained, words = train_small("transformer", positions=512), ["new"] * 490 + ["bike"] * 10
    effects = word_effects(trained.model, Example("my bike", [" ".join(words)]))
    labels, falls = effects["candidate"]
    assert (effects["context"][0], labels) == (["my", "bike"], ["new … new"] * 10 + ["new … bike"])
    whole, without = logit(trained.score("my bike", [" ".join(words), " ".join(words[:460])]))
    assert falls[-1] == pytest.approx(whole - without, abs=1e-6)


def test_the_bars_of_a_long_text_add_up_to_the_effect_of_all_its_words():
    (axes,) = saliency({"candidate": (["word"] * 200, np.arange(200.0))}).axes
    assert len(axes.patches) == 50
    assert sum(bar.get_width() for bar in axes.patches) == sum(range(200))


def test_the_picture_of_xnet_names_the_likeliest_class():
    trained = train_small("xnet", coloured(30))
    likeliest = trained.classes[np.argmax(trained.score("worda", ["wordb"]))]
    (label,) = plots.explain(trained, Example("worda", ["wordb"])).axes[0].get_yticklabels()
    assert label.get_text() == f"1. {likeliest}: wordb"


def test_the_picture_of_mt_hcnn_has_only_the_words_that_its_grid_reads():
    picture = plots.explain(train_small("mt-hcnn"), Example("bike " * 50, ["a bike"]))
    assert matrices(picture)[0].shape == (2, 32)
