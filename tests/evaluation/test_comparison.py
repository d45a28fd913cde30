import json

import numpy as np
import pytest

from scratchqa import InputError, compare, evaluate
from scratchqa.evaluation import bootstrap
from tests.small import train_small


def gauges(figures):
    """From a row for each seed, which has a figure for each example."""
    return [lambda chosen, row=row: {"score": row[chosen].mean()} for row in figures]


def lead(a, b):
    return bootstrap.paired_intervals(gauges(a), gauges(b), a.shape[1])["score"]


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    for seed in range(3):
        train_small(out=folder / "full" / str(seed), seed=seed, epochs=4, learning_rate=0.02)
        train_small(out=folder / "bare" / str(seed), seed=seed, overlap=False, cues=False)
    return folder


def test_what_is_hard_for_both_sides_cancels(rng):
    hardness = rng.normal(size=(1, 50))
    assert lead(hardness + 0.01, hardness) == pytest.approx((0.01, 0.01))


def test_with_one_seed_the_interval_is_that_of_the_mean_difference(rng):
    a, b = rng.normal(size=(2, 1, 400))
    low, high = lead(a, b)
    assert (low + high) / 2 == pytest.approx(np.mean(a - b), abs=0.02)
    assert high - low == pytest.approx(3.92 * np.std(a - b) / 20, rel=0.1)


def test_one_lucky_seed_is_no_lead():
    low, high = lead(np.array([[0.9] * 50, [0.5] * 50, [0.5] * 50]), np.full((3, 50), 0.5))
    assert low == 0 < high


def test_equal_models_are_seldom_told_apart(rng, monkeypatch):
    monkeypatch.setattr(bootstrap, "DRAWS", 200)
    found = [lead(*rng.normal(size=(2, 3, 40)) + rng.normal(size=40)) for _ in range(40)]
    assert sum(not low <= 0 <= high for low, high in found) <= 2


def test_a_folder_of_seeds_gives_the_mean_of_their_figures(runs):
    comparison = compare(runs / "full", list((runs / "bare").iterdir()), "sample")
    each = [evaluate(run, "sample").metrics["model"]["MAP"] for run in (runs / "full").iterdir()]
    assert comparison.seeds == (3, 3)
    assert comparison.a["MAP"] == pytest.approx(np.mean(each))
    assert 0 < comparison.intervals["MAP"][0] < comparison.lead["MAP"]
    assert "A is better" in str(comparison)


def test_the_command_finds_no_lead_over_the_same_model_and_warns_of_one_seed(runs, cli):
    command = "compare", runs / "full" / "0", runs / "full" / "0", "--data", "sample"
    assert json.loads(cli(*command, "--json")[1])["intervals"]["MAP"] == [0, 0]
    assert "could be luck\nWith under three seeds" in cli(*command)[1]


def test_a_side_must_hold_seeds_of_one_model(runs):
    with pytest.raises(InputError, match="other settings"):
        compare([runs / "full", runs / "bare"], runs / "bare", "sample")
    with pytest.raises(InputError, match="holds no saved model"):
        compare(runs / "full", runs, "sample")
