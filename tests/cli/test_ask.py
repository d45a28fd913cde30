import io
import json
import os
import subprocess
import sys

import pytest

from tests.small import train_small


@pytest.fixture(scope="module")
def ask(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ask")
    train_small("dual-entailment", "sample-pairs", out=folder)
    (folder / "faq.csv").write_text('question,answer\nOpen?,"At nine.\n\x1b[2JDaily."\nShut?,No.\n')
    return "ask", folder, "--faq", folder / "faq.csv"


def test_an_answer_comes_with_its_question_and_cannot_command_the_terminal(cli, ask):
    status, output, _ = cli(*ask, "open?")
    assert status == 0
    assert output == "At nine.\n\\u001b[2JDaily.\n  matched, with probability 1.00: Open?\n"


def test_declining_shows_the_nearest(cli, ask):
    status, output, _ = cli(*ask, "Is it open?", "--threshold", 1)
    first, *nearest = output.splitlines()
    assert (status, first) == (0, "No stored question means the same. The nearest:")
    assert sorted(line.split()[1] for line in nearest) == ["Open?", "Shut?"]


def test_each_line_of_input_gets_a_line_of_json(cli, ask, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("Shut?\n\nWhy?\r\n"))
    replies = list(map(json.loads, cli(*ask, "--json", "--threshold", 1)[1].splitlines()))
    assert [(r["question"], r["answer"]) for r in replies] == [("Shut?", "No."), ("Why?", None)]
    assert replies[0]["nearest"][0] == {"question": "Shut?", "answer": "No.", "probability": 1}


def test_a_warning_about_the_faq_is_printed_once(cli, ask, tmp_path):
    (tmp_path / "faq.csv").write_text("question,answer\nOpen?,Yes.\nopen,No.\n")
    assert cli(*ask[:-1], tmp_path / "faq.csv", "Open?")[2].count("recur with another answer") == 1


def test_piped_input_is_utf_8_whatever_the_consoles_code_page(tmp_path):
    train_small("dual-entailment", "sample-pairs", out=tmp_path)
    (tmp_path / "faq.csv").write_text("question,answer\n¿Café?,Sí", "utf-8")
    command = [sys.executable, "-m", "scratchqa", "ask", tmp_path, "--faq", tmp_path / "faq.csv"]
    lines, environment = (
        "¿Café?\n".encode() + b"caf\xe9",
        os.environ | {"PYTHONIOENCODING": "cp1252"},
    )
    run = subprocess.run(command, input=lines, env=environment, capture_output=True)
    assert run.stdout.decode().startswith("Sí\n  matched, with probability 1.00")
    assert (run.returncode, b"not UTF-8" in run.stderr) == (2, True)
