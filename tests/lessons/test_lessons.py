"""The notebooks match their sources, run with and without solutions, and tell the truth."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from scratchqa.backend import device_of
from scratchqa.course.marking.case_generator import Subject, public_cases
from scratchqa.course.migration import FORMAT
from scratchqa.layers.library import library_layers
from scratchqa.plots import system_map
from scratchqa.utils.errors import InputError
from scratchqa.utils.nests import arrays, moved
from tests.course.solutions import STORED
from tests.lessons import record
from tests.lessons.learner import layers_used, shows_something, solve
from tests.lessons.notebooks import FOLDER, LESSONS, answers, code_cells, paste_solutions, run
from tests.lessons.syllabus import ROWS, SHORT_PATH, WAYS, number_of, numbers_in
from tests.stand_in import let_numpy_dispatch

every_lesson = pytest.mark.parametrize("lesson", LESSONS)
NO_LIBRARY_LAYER = "checking_gradients", "wiring", "autograd", "answering"
CARRIED = {  # some exercises of the assignments, which each way's lessons solve
    "full course": ["linear", "cosine_attention", "lstm", "conv2d", "self_attention", "lora"],
    "short path": ["linear", "self_attention", "contrastive_loss", "span_loss"],
}


def text_of(lesson):
    return (FOLDER / "sources" / f"{lesson}.py").read_text("utf-8")


def test_the_syllabus_lists_every_source():
    sources = [path.stem for path in sorted(FOLDER.glob("sources/*.py"))]
    assert sources == LESSONS == [row.lesson for row in ROWS.values()]


@pytest.mark.parametrize("way", WAYS)
def test_a_lesson_needs_only_earlier_ones_of_the_same_way_and_names_the_next(way):
    numbers = list(map(number_of, WAYS[way]))
    assert len(numbers) > 3
    for place, number in enumerate(numbers):
        assert ROWS[number].needs <= set(numbers[:place]), number
    for lesson, following in zip(WAYS[way], numbers[1:]):
        ending = text_of(lesson).split("## What to read next")[1]
        assert following in numbers_in(" ".join(re.findall(r"[Ll]esson[\s#]+\d+", ending))), lesson


def test_the_map_has_each_lesson_once_and_the_short_path_of_the_syllabus():
    drawn = [n for part in system_map.STAGES + system_map.FOUNDATIONS for n in part.lessons]
    assert sorted(drawn) == list(range(1, len(drawn) + 1))
    assert set(ROWS) == set(drawn)
    assert list(system_map.SHORT_PATH) == SHORT_PATH


def test_the_map_fits_a_phone_and_highlights_one_lesson():
    (plain,), (marked,) = (system_map.system_map(lesson).axes for lesson in (None, 15))
    assert len(marked.patches) == len(plain.patches) + 1
    picture = marked.figure
    picture.draw_without_rendering()
    assert max(text.get_window_extent().x1 for text in marked.texts) < picture.bbox.width <= 360
    with pytest.raises(InputError, match="numbered from 1"):
        system_map.system_map(0)


@every_lesson
def test_a_notebook_has_the_cells_of_its_source(lesson):
    jupytext = pytest.importorskip("jupytext", reason="needs the dev extra")
    files = FOLDER / "sources" / f"{lesson}.py", FOLDER / f"{lesson}.ipynb"
    source, built = ([(c.cell_type, c.source) for c in jupytext.read(f).cells] for f in files)
    assert built == source, "Run: python lessons/build.py"


@every_lesson
def test_without_scratchqa_the_first_cell_says_how_to_install_it(lesson):
    command = [sys.executable, "-I", "-S", "-c", code_cells(lesson)[0]]
    assert "pip install" in subprocess.run(command, capture_output=True, text=True).stderr


@every_lesson
def test_a_lesson_ends_with_a_question_its_answer_and_what_to_read(lesson):
    assert answers(lesson)
    assert "## What to read next" in text_of(lesson)


def test_an_answer_that_prints_only_blank_lines_or_progress_shows_nothing():
    def printed(name, text):
        return [{"name": name, "text": text}]

    assert shows_something(printed("stdout", "0.5\n"))
    assert not any(map(shows_something, [[], printed("stdout", "\n"), printed("stderr", "epoch")]))


@every_lesson
def test_the_record_of_real_results_is_of_the_lessons_present_code(lesson):
    advice = f"Run: python -m tests.lessons.record {number_of(lesson)}"
    path = record.RECORDS / f"{lesson}.json"
    assert path.exists(), advice
    stored = json.loads(path.read_bytes())
    assert stored["checksum"] == record.checksum(lesson), advice
    assert list(map(int, stored["outputs"])) == record.real_cells(lesson), advice
    assert all(map(shows_something, stored["outputs"].values()))


@pytest.mark.lessons
@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("seed", range(1 if os.environ.get("CI") else 2))
def test_a_learner_who_solves_the_lessons_of_one_way_in_turn_sees_what_the_text_says(
    way, seed, cli, tmp_path, monkeypatch
):
    """The site's build runs the notebooks as they are handed out. CI has time for one seed."""
    cli("course", "start", tmp_path)
    monkeypatch.delenv("SCRATCHQA_DATA", raising=False)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    here, used = tmp_path / "lessons", set()
    for lesson in set(LESSONS) - set(WAYS[way]):
        (here / f"{lesson}.ipynb").unlink()
    for lesson in WAYS[way]:
        before = set(here.glob("my_layers/*.py"))
        outputs = solve(lesson, here, seed)
        assert not [output for output in outputs.all if output.get("name") == "stderr"], lesson
        new = {path.stem for path in set(here.glob("my_layers/*.py")) - before}
        assert new <= layers_used(outputs) or lesson < "04"  # the first have no library model
        used |= layers_used(outputs)
    assert {path.stem for path in here.glob("my_layers/*.py")} == used

    monkeypatch.chdir(tmp_path)
    assert cli("course", "check", *CARRIED[way])[0] == 0


def test_step_by_step_does_not_blame_a_right_share_of_a_gradient(capsys, tmp_path, monkeypatch):
    """In lesson 5, one side's d_u and d_v are parts of sums, which the wiring completes."""
    monkeypatch.chdir(tmp_path)
    cells = code_cells("05_cosine_attention", solved=True)
    softmax, attention = (cell for cell in cells if "@your_turn" in cell)
    lines = ["d_words = left + right", "d_u = d_E * words.spread(s)"]  # the first is wrong
    lines += ["d_s = words.like(d_E * u.values).sum()", "d_v = v.spread(d_s)"]
    own = "\n        ".join([*lines, "return d_words, d_u, d_v"])
    run([*cells[:2], softmax.replace("@your_turn", ""), re.sub("d_s = .*\n.*", own, attention)])
    verdicts = dict(re.findall(r"(d_\w+)\s+(right|WRONG)", capsys.readouterr().out))
    assert verdicts == dict.fromkeys(("d_A", "d_E", "d_s"), "right")


@every_lesson
def test_a_solution_that_is_a_layer_runs_on_the_device_too(lesson, stand_in, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    let_numpy_dispatch(monkeypatch)
    cells = code_cells(lesson, solved=True)
    solutions = [cell.replace("@your_turn", "") for cell in cells if "@your_turn\nclass" in cell]
    names = run([*cells[:2], *solutions])
    assert {name for name in names if name in library_layers()} or lesson[3:] in NO_LIBRARY_LAYER
    for name in names.keys() & library_layers().keys():
        for case in public_cases(Subject(library_layers()[name]))[:3]:
            y, back = case.build(names[name]).to("cuda")(*moved(case.inputs, "cuda"))
            found = y, back(moved(case.upstreams[0], "cuda"))
            assert {device_of(x) for _, x in arrays(found)} == {"cuda"}, name


SAME_LESSONS = "format-1", "format-2", f"format-{FORMAT}"  # as solved-1, solved-2 and this release
EARLIER = sorted(path for path in STORED.glob("*.zip") if path.stem not in SAME_LESSONS)


@pytest.mark.lessons
@pytest.mark.parametrize("specimen", EARLIER, ids=lambda path: path.stem)
def test_lessons_that_were_solved_in_an_earlier_release_pass_after_the_upgrade(
    specimen, cli, tmp_path, monkeypatch, capsys
):
    shutil.unpack_archive(specimen, tmp_path)
    lessons = [paste_solutions(path).stem for path in sorted(tmp_path.glob("lessons/*.ipynb"))]
    assert cli("course", "start", tmp_path)[0] == 0
    monkeypatch.chdir(here := tmp_path / "lessons")
    failed = []
    for lesson in lessons:
        cells = code_cells(lesson, folder=here)
        assert cells == code_cells(lesson, solved=True, folder=here)
        if lesson not in LESSONS or cells != code_cells(lesson, solved=True):  # or it is run above
            run(cells)
            failed += re.findall(r"goes on with our (\w+)", capsys.readouterr().out)
    assert lessons
    assert not failed
