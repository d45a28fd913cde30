"""Every file is used, superseded, flagged or not needed, and no answer is lost or misplaced."""

import re
from pathlib import Path

import pytest

from scratchqa.course.exercises.catalogue import EXERCISES
from scratchqa.course.instructor.questions import OTHER, answers_in
from tests.course.instructor.classes import (
    HALF,
    RIGHT,
    WRITTEN,
    column,
    edit,
    ledger,
    packed,
    put,
)

OLD, NEW = packed({"foundations/tanh.py": HALF}, 20), packed({"foundations/tanh.py": RIGHT}, 21)
STARTER = EXERCISES["tanh"].starters(0)["tanh.py"]
WITH_HELPER = packed({"tanh.py": f"import helper\n{RIGHT}", "helper.py": "x = 1"})


@pytest.mark.parametrize(
    "files",
    [
        {"a_1_9_submission.zip": OLD, "a_1_10_submission-1.zip": NEW},
        {"a_1_9_tanh.py": HALF, "a_1_10_tanh-1.py": RIGHT},
        {"a_1_9_submission.zip": OLD, "a_1_10_Tanh.py": RIGHT},
        {"a.zip": packed({"foundations/tanh.py": RIGHT, "submission.zip": OLD}, 21)},
        {"a/foundations/tanh.py": RIGHT, "a/backup/tanh.py": HALF},
    ],
)
def test_later_work_supersedes_earlier_work_by_name(files, grade):
    put(files, "export")
    grade()
    assert column() == {"a": "2"}
    (marked,) = (file for file, row in ledger().items() if row["reason"] == "marked as tanh")
    assert [row["reason"] for row in ledger().values() if row["status"] == "superseded"] == [
        f"by {marked}"
    ]
    assert marked in Path("marks/feedback/a.html").read_text()


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"a_1_9_tanh.py": HALF, "a_1_10_submission.zip": NEW}, "may be newer"),
        ({"a_1_9_ann.zip": OLD, "a_1_10_bo.zip": NEW}, "may be newer"),
        ({"a.zip": packed({"tanh.py": HALF, "submission.zip": NEW}, 20)}, "may be newer"),
        ({"a.zip": OLD, "a (1).zip": NEW}, "different files named tanh.py"),
        ({"a/tanh.py": HALF, "a/tanh (1).py": RIGHT}, "may be newer"),
        ({"a_1_9_work.zip": OLD, "a_1_10_work.zip": NEW}, "may be newer"),
        ({"a/tanh.py": HALF, "a/again.zip": NEW}, "may be newer"),
        (
            {"a/foundations/tanh.py": "raise NotImplementedError", "a/tanh.py": RIGHT},
            "may be newer",
        ),
        ({"a/tanh.py": HALF, "a/tanh_final.py": RIGHT}, "may be meant for a/tanh.py"),
        ({"a_1_9_w.zip": WITH_HELPER, "a_1_10_helper.py": "x = 2"}, "may be newer"),
        ({"a.zip": NEW[:-30]}, "cut short"),
        ({"a.zip": NEW.replace(b"np.tanh", b"np.sinh")}, "Bad CRC"),
        ({"a/tanh.py": HALF, "a/fixed.7z": ""}, "only zips are opened"),
        ({"a/my_solution.py": RIGHT}, "tanh.py is missing"),
        ({"a/lab.ipynb": "{}"}, "tanh.py is missing"),
        ({"a/lessons/my_layers/tanh.py": RIGHT}, "a folder that is not read"),
        ({"a/tanh.py": STARTER, "a/lessons/my_layers/Tanh.py": RIGHT}, "a lesson saved it"),
    ],
)
def test_a_file_that_may_change_the_mark_is_flagged_and_leaves_it_in_doubt(files, reason, grade):
    put(files | {"b_2_11_tanh.py": RIGHT}, "export")
    assert reason in grade()
    assert column() == {"a": "", "b": "2"}
    assert any(reason in row["reason"] for row in ledger().values() if row["status"] == "flagged")
    assert not Path("marks/canvas.csv").exists()
    edit("a", settled="seen")
    grade()
    assert column()["a"]
    assert Path("marks/canvas.csv").exists()


def test_to_settle_one_doubt_settles_no_later_one(grade):
    put({"export/a/tanh.py": HALF, "export/a/one.rar": ""})
    grade()
    edit("a", settled="seen")
    grade()
    put({"export/a/two.rar": ""})
    assert "two.rar" in grade()
    assert column() == {"a": ""}
    edit("a", settled="seen both")
    grade()
    assert column() == {"a": "1"}


STEPS = "Two paths.\n\n{}1. The carry\n\n{}2. The gate"


@pytest.mark.parametrize(
    ("heading", "first"),
    [
        ("## Question {}", STEPS.format("### ", "### ")),
        ("## Question {}", STEPS.format("## ", "## ")),
        ("**Q{}:**", STEPS.format("", "")),
        ("Question {}.", "**1.** The carry\n\n**2.** The gate"),
        ("## {}.", STEPS.format("### ", "### ")),
        ("**{}.**", STEPS.format("", "")),
        ("{})", "```\n# Question 2\n2. a comment\n```"),
        ("# Q{}", "Question 2 asks the same."),
    ],
)
def test_numbered_steps_stay_in_their_answer(heading, first):
    text = f"{heading.format(1)} \n{first}\n\n{heading.format(2)} \nSecond."
    assert answers_in(text, "x", ["x 1", "x 2"]) == {"x 1": first, "x 2": "Second."}


def test_numbers_that_may_be_questions_or_steps_are_not_guessed_at():
    text = "1. Two paths:\n1. The carry\n2. The gate\n2. Second."
    assert answers_in(text, "x", ["x 1", "x 2"]) == {OTHER: text}


def test_no_written_answer_is_lost_whatever_file_it_is_in(grade):
    def answers(first, second=""):
        return f"## Question 1\n{first}\n## Question 2\n{second}"

    files = {
        "a_1_1_submission.zip": packed({"tanh.py": RIGHT, "foundations/answers.md": answers("")}),
        "a_1_2_answers.md": answers("Old-a.", "Only-a."),
        "a_1_3_answers-1.md": answers("New-a."),
        "b/one/answers.md": answers("One-b."),
        "b/two/answers.md": answers("Two-b."),
        "c/answers.docx": "Word",
        "f/README.md": "Mine",
        "d/answers.md": answers("Café").encode("utf-16"),
    }
    put(files | {f"{name}/tanh.py": RIGHT for name in "bcdef"}, "export")
    put({"plan.toml": WRITTEN})
    grade()
    page = Path("marks/answers.html").read_text("utf-8")
    first, second = page.split("<section")[1:3]
    assert set(re.findall(r"\w+-[ab]\b", first)) == {"New-a", "One-b", "Two-b"}
    assert "Only-a" in second
    linked = {Path("marks", x).read_bytes() for x in re.findall(r'href="(attachments/.*?)"', page)}
    assert linked == {b"Word", b"Mine", files["d/answers.md"]}
    unmarked = {name for name, flags in column("flags").items() if "not all marked" in flags}
    assert unmarked == set("abcdf")
