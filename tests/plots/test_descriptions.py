"""A picture goes into a notebook with words that say what it shows."""

import numpy as np
import pytest

from scratchqa import plots
from scratchqa.course import figures
from scratchqa.plots.picture import Picture


def metadata(picture):
    return picture._repr_png_()[1]


@pytest.mark.parametrize(
    ("y", "course"),
    [
        ([3, 2, 1], "goes from 3 to 1"),
        ([3, 0.5, 1], "goes from 3 to 0.5, then to 1"),
        ([2, 2, 2], "stays at 2"),
        ([1, 2, np.inf], "goes from 1 to 2"),
        ([np.nan] * 3, "has no finite value"),
    ],
)
def test_a_line_is_described_by_its_ends_and_its_extremes(y, course):
    picture = plots.curves([1, 2, 3], {"dev": y}, "epoch", "loss")
    assert metadata(picture)["alt"] == f"A plot of loss against epoch: “dev” {course}."


def test_a_heat_map_and_its_bars_name_the_words_that_lead():
    question = ["who", "rides"], np.eye(2)
    answer = ["she", "cycles"], np.array([[-1.0, 0.0], [3.0, 4.0]])
    alt = metadata(plots.cosine_attention(question, answer))["alt"]
    assert "heat map of 2 by 2, from -1 to 0.8, largest in row “rides” and column “cycles”." in alt
    assert "the longest 0.917, for “cycles”" in alt
    assert "the longest 0.769, for “rides”" in alt


def test_the_lessons_figures_say_their_numbers():
    sliding = metadata(figures.sliding([1, 3, 2], [-1, 1]))["alt"]
    assert sliding == "The filter (-1, 1) slides over (1, 3, 2). It gives 2, then gives -1."
    graph = figures.graph({"w": (0, 0), "L": (1, 0)}, [("w", "L", "w = 2", "d_w = 4")])
    assert "From w to L goes w = 2, and back comes d_w = 4." in metadata(graph)["alt"]


def test_a_picture_of_words_alone_gives_those_words_and_the_smallest_of_their_fonts():
    picture = Picture(3, 2)
    axes = picture.subplots()
    axes.text(0, 0, "retrieve", size=7.2)
    axes.text(0, 1, "read", size=12)
    assert metadata(picture.finished()) == {"alt": "retrieve, read.", "smallest_font": 10}
