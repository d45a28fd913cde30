import json

import pytest
import typer
from typer.testing import CliRunner

from scratchqa.cli.data import data
from scratchqa.data import load_data
from scratchqa.utils.errors import InputError


def run(*arguments):
    app = typer.Typer()
    app.command()(data)
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


@pytest.fixture
def table(tmp_path):
    def table(text, encoding="utf-8"):
        (tmp_path / "a.csv").write_text(text, encoding)
        return tmp_path / "a.csv"

    return table


def test_a_file_is_shown_with_its_rule_counts_and_first_rows(table):
    path = table("question,answer,label\nWhy?,Because.,1\nWhy?,Blue.,0\nWho?,Red.,0\n")
    assert run(path).splitlines() == [
        f"{path}: a ranking task. Rows with the same 'question' are one example.",
        "2 examples, 3 candidates (1 right); 1 example scored",
        "",
        "[1] Why?",
        "  1  Because.",
        "  0  Blue.",
        "",
        "[2] Who?",
        "  0  Red.",
    ]


def test_a_named_set_shows_every_split_unless_one_is_chosen():
    def splits(output):
        return [line.split(":")[0] for line in output.splitlines() if line.endswith("scored")]

    assert splits(run("sample")) == ["train", "dev", "test"]
    assert splits(run("sample", "--split", "dev")) == ["dev"]


def test_a_file_without_labels_header_or_utf8_is_shown_given_options(table):
    path = table("Où?,Ici.\n" * 7, "cp1252")
    output = run(path, "--columns", "context,candidate", "--encoding", "cp1252")
    assert "1 example, 7 candidates; 1 example without labels" in output
    assert output.endswith("[1] Où?\n" + "  ?  Ici.\n" * 5 + "  and 2 more\n")


def test_jsonl_output_reads_back_as_the_same_examples(tmp_path):
    path = tmp_path / "a.jsonl"
    path.write_text(run("sample-documents", "--split", "dev", "--jsonl"), "utf-8")
    assert load_data(path).examples == load_data("sample-documents", "dev").examples


def test_warnings_stay_out_of_the_results(table, cli):
    _, output, errors = cli("data", table("A title\nquestion,answer\nq,a\n"), "--jsonl")
    assert json.loads(output) == {"id": "1", "context": ["q"], "candidates": ["a"]}
    assert "Lines above the header" in errors


def test_markup_and_control_codes_are_shown_as_text(table):
    path = table("question,answer\nq,[red]a\x1b[2J\x9bb\n")
    assert "[red]a\\u001b[2J\\u009bb" in run(path)
    assert json.loads(run(path, "--jsonl"))["candidates"] == ["[red]a\x1b[2J\x9bb"]


def test_bad_input_is_raised_as_an_input_error(table):
    with pytest.raises(InputError, match="is empty"):
        run(table(""))
