"""The commands, as a user runs them."""

import json
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import pytest

import scratchqa
from tests.small import train_small

LOOPS = Path(__file__).parents[2] / "examples" / "loop_convolution.py"
QUICK = ["--epochs", 1, "--set", "filters=4", "--set", "hidden=8", "--vectors", "random"]


def test_a_users_file_is_trained_on_evaluated_and_predicted(cli, tmp_path):
    file, out = tmp_path / "mine.jsonl", tmp_path / "runs" / "mine"
    file.write_text(cli("data", "sample", "--jsonl")[1], "utf-8")

    status, output, errors = cli("train", "ap-mpcnn", "--data", file, "--out", out, *QUICK)
    assert (status, output[:13]) == (0, "Saved epoch 1")
    assert "held out" in errors
    assert "dev MAP" in errors

    report = json.loads(cli("evaluate", out, "--data", file, "--json")[1])
    assert list(report["metrics"]) == ["model", "BM25", "position"]
    assert f"{report['metrics']['model']['MAP']:.3f}" in cli("evaluate", out, "--data", file)[1]

    lines = [json.loads(line) for line in cli("predict", out, "--data", file)[1].splitlines()]
    examples = scratchqa.load_data(file).examples
    scores = scratchqa.load(out).predict(examples)
    assert lines == [{"id": e.id, "scores": s} for e, s in zip(examples, scores)]


def test_a_learners_loop_convolution_is_checked_and_trains_as_ours_does(cli, tmp_path):
    assert cli("check", LOOPS)[0] == 0
    arguments = ["--data", "sample", "--out", tmp_path, "--layers", LOOPS, *QUICK]
    assert "Using your HolisticConv" in cli("train", "ap-mpcnn", *arguments)[2]
    pair = ("When do you open?", ["At nine.", "It is blue."])
    ours = train_small().score(*pair)
    assert scratchqa.load(tmp_path).score(*pair) == pytest.approx(ours, abs=1e-3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--data", "wikqa"], "Did you mean 'wikiqa'"),
        (["--data", "absent.csv"], "absent.csv"),
        (["--data", "sample", "--set", "filters"], "KEY=VALUE"),
        (["--data", "sample", "--epochs", 0], "at least 1"),
        (["--data", "sample", "--device", "gpu"], "'cuda' for a GPU"),
        (["--data", "sample", "--layers", "absent"], "neither a .py file nor a folder"),
    ],
)
def test_a_mistake_ends_with_status_2_and_one_message(cli, tmp_path, arguments, message):
    status, output, errors = cli("train", "ap-mpcnn", "--out", tmp_path / "run", *arguments)
    assert (status, output, errors.count("\n")) == (2, "", 1)
    assert message in errors
    assert not (tmp_path / "run").exists()


def test_checking_and_training_need_only_numpy_and_scipy():
    others = ["typer", "rich", "pooch", "huggingface_hub", "safetensors", "hypothesis", "torch"]
    others += ["rouge_score", "syntok", "tokenizers", "ml_dtypes", "threadpoolctl"]
    program = f"""if True:
        import sys
        sys.modules.update(dict.fromkeys({others}))  # importing any of them now fails
        import scratchqa
        assert scratchqa.gradcheck.check_class(scratchqa.layers.Linear).ok
        for model in scratchqa.models.SCORERS.keys() - {{"transformer"}}:  # that needs tokenizers
            print(len(scratchqa.train(model, "sample-documents", settings={{"epochs": 1}}).history))
    """
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "1\n" * 4


def test_the_version_is_printed(cli):
    assert cli("--version")[:2] == (0, f"scratchqa {metadata.version('scratchqa')}\n")
