"""Courses that earlier releases wrote keep their marks, and their code keeps its layout.

`stored` has each release's own output. In format-1.zip and format-2.zip a few exercises are worked.
The others have that release's right answers, and the points that it gave them.
plans-2.json has what the release of format 2 made of several plans. The last is the one that it
wrote into a folder that was started with none.
"""

import json
import runpy
import shutil
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest

from scratchqa import InputError
from scratchqa.course import migration, my_layers
from scratchqa.course.exercises.catalogue import assignment_of
from scratchqa.course.exercises.drills import DRILLS
from scratchqa.course.exercises.kinds import Derive, Hunt
from scratchqa.course.instructor.plan import Plan
from scratchqa.course.instructor.questions import questions
from scratchqa.course.marking.submissions import Submission
from scratchqa.course.migration.source import _MOVED, upgraded_source
from scratchqa.course.student import self_check
from scratchqa.course.student.folder import Folder
from scratchqa.course.student.handouts import handouts, starters
from scratchqa.layers.user_files import load_layers
from tests.course.solutions import BY_AUTOGRAD, ROOT, STORED, TRAP, write
from tests.lessons.notebooks import LESSONS, paste_solutions

SPECIMENS = sorted(path.stem for path in STORED.glob("*.zip"))
SOLVED = [name for name in SPECIMENS if name not in ("format-1", "format-2")]
OLDER = ["solved-1", "solved-2"]


@pytest.fixture
def unpack(tmp_path):
    def unpacked(specimen, name="course"):
        shutil.unpack_archive(STORED / f"{specimen}.zip", tmp_path / name)
        return tmp_path / name

    return unpacked


def upgraded(folder):
    """`course start`. Returns its notes."""
    return Folder.read(folder).start(Plan.read(folder / "course.toml"), "ann")[1]


def contents(folder):
    files = [p for p in folder.rglob("*") if p.is_file() and "__pycache__" not in p.parts]
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in files}


def points(folder, names=()):
    return {result.exercise: result.points for result in self_check.check(folder, names)}


@pytest.mark.parametrize("stored", json.loads((STORED / "plans-2.json").read_bytes()))
def test_a_stored_plan_keeps_its_exercises_points_questions_and_files(stored, tmp_path):
    plan = Plan.read(write(tmp_path, {"plan.toml": stored["plan"]}) / "plan.toml")
    assert " ".join(f"{q.name}:{q.points}" for q in questions(plan)) == stored["questions"]
    for each in plan, Plan.read(write(tmp_path, plan.files()) / "course.toml"):
        exercises = (f"{e.name}:{type(e).__name__}:{worth:g}" for e, worth in each.points.items())
        assert " ".join(exercises) == stored["exercises"]
    assert " ".join(sorted(handouts(plan) | starters(plan, "ann"))) == stored["files"]


def test_a_stored_folder_keeps_every_word_of_its_assignments_handouts(unpack):
    before = contents(folder := unpack("solved-2"))
    now = handouts(Plan.read(folder / "course.toml"))
    assert "capstone/README.md" in now
    for name in now.keys() - {"README.md", "test_course.py"}:
        assert now[name] == upgraded_source(before[name].decode()), name


def test_an_older_plan_may_list_a_later_assignment(tmp_path):
    text = 'format = 2\nassignments = ["generator", "capstone"]'
    plan = Plan.read(write(tmp_path, {"plan.toml": text}) / "plan.toml")
    assert "lora" in {exercise.name for exercise in plan.points}
    assert sum(question.points for question in questions(plan)) == 10 + 15


@pytest.mark.slow
@pytest.mark.parametrize(("specimen", "is_upgraded"), [("solved-1", False), ("solved-2", True)])
def test_a_learner_alone_gets_the_new_assignments_and_keeps_their_work(
    specimen, is_upgraded, unpack, course
):
    folder, alone = unpack(specimen), unpack(specimen, "alone")
    for each in folder, alone:
        write(each, {"foundations/answers.md": "Mine.", "new.toml": "format = 3"})
    course("start", ".", inside="alone")
    if is_upgraded:
        course("start", ".", inside="course")
    course("start", ".", "--config", "new.toml", inside="course")

    assert Plan.read(folder / "course.toml").points == Plan.read(None).points
    kept, now = contents(alone), contents(folder)
    assert {"answering/span_loss.py", "generator/lora.py", "capstone/my_system.py"} <= now.keys()
    assert b"a better answering system" in now["capstone/README.md"]
    worked = json.loads(kept["points.json"]).keys() - {"rms_norm", "rotary", "layer_norm"}
    own = [name for name in kept if Path(name).stem in worked and name[0] != "."]
    assert len(own) > 20
    assert all(now[name] == kept[name] for name in [*own, "foundations/answers.md"])


@pytest.mark.parametrize("specimen", ["format-1", "format-2"])
@pytest.mark.slow
def test_a_partly_worked_folder_keeps_its_marks_and_its_starters_run(specimen, unpack, monkeypatch):
    folder = unpack(specimen)
    assert not [note for note in upgraded(folder) if "stale" in note]
    stored = json.loads((folder / "points.json").read_bytes())
    if specimen == "format-1":  # which gave nothing for one right gradient of three
        stored["linear"] += 0.33
    assert points(folder, stored) == pytest.approx(stored)
    for starter in folder.glob("*/*.py"):
        monkeypatch.syspath_prepend(starter.parent)
        runpy.run_path(starter)


@pytest.mark.parametrize("specimen", OLDER)
def test_right_work_keeps_its_marks_as_a_submission_and_after_the_upgrade(specimen, unpack):
    folder = unpack(specimen)
    plan, work = Plan.read(folder / "course.toml"), Submission.read({"ann": folder})
    full = {"cosine_attention": 2, "conv2d": 2, "swish": 3}
    assert {e.name: plan.result(e, work).points for e in plan.points if e.name in full} == full
    assert not [note for note in upgraded(folder) if "stale" in note]
    assert points(folder, ["swish"]) == {"swish": 3}
    for file in folder.glob("*/*.py"):  # so they run with no help from the marker
        if file.stem in full:
            assert load_layers(file)


@pytest.mark.slow
@pytest.mark.parametrize("specimen", SOLVED)
def test_right_work_keeps_every_mark(specimen, unpack, torch):
    """The package holds no trap and no derived backward pass, so the tests' own stand in."""
    folder = unpack(specimen)
    plan = Plan.read(folder / "course.toml")
    for exercise in plan.points:
        file = folder / assignment_of(exercise) / f"{exercise.name}.py"
        if isinstance(exercise, Hunt):
            file.with_stem(f"{exercise.name}_trap").write_text(TRAP.format(root=str(ROOT)))
        if isinstance(exercise, Derive):
            ending = BY_AUTOGRAD.format(root=str(ROOT), layer=exercise.right.__name__)
            file.write_text(file.read_text("utf-8") + ending, "utf-8")
    full = {exercise.name: worth for exercise, worth in plan.points.items()}
    work = Submission.read({"ann": folder})
    assert {e.name: plan.result(e, work).points for e in plan.points} == full
    upgraded(folder)
    assert points(folder) == full
    for file in folder.glob("**/*.py"):
        if migration.BACKUP not in file.parts:
            assert upgraded_source(text := file.read_text("utf-8")) == text


def test_the_networks_that_a_learner_solved_and_saved_pass_after_the_upgrade(unpack):
    upgraded(folder := unpack("solved-2"))
    saved = {cls.__name__: cls for cls in load_layers(folder / "lessons" / "my_layers")}
    shares = {name: DRILLS[name].mark(saved[name]).share for name in saved.keys() & DRILLS.keys()}
    names = "AnswerNetwork", "ParaphraseNetwork", "DocumentNetwork", "TurnMatcher"
    assert shares == dict.fromkeys(names, 1)


def test_an_older_folder_says_how_to_upgrade_it(unpack, cli, monkeypatch):
    monkeypatch.chdir(folder := unpack("solved-2"))
    before, advice = contents(folder), "Run 'scratchqa course start .'"
    train = "train", "ap-mpcnn", "--data", "sample", "--out", "runs/a", "--layers", "."
    for status, _, said in cli("course", "check"), cli(*train):
        assert (status, advice in said) == (2, True)
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "-k", "tanh or exercise"]
    assert advice in subprocess.run(command, capture_output=True, text=True).stdout
    monkeypatch.chdir("lessons")
    with pytest.raises(InputError, match=advice):
        my_layers("xnet")
    assert contents(folder) == before

    monkeypatch.chdir(folder)
    assert ".backup" in cli("course", "start", ".")[2]
    assert cli("course", "check", "tanh")[::2] == (0, "")


@pytest.mark.parametrize("specimen", OLDER)
def test_an_upgrade_backs_up_what_it_changes_and_a_second_changes_nothing(specimen, unpack):
    folder = unpack(specimen)
    lessons = [paste_solutions(path) for path in folder.glob("lessons/*.ipynb")]
    odd = {"notes/broken.ipynb": "{", "venv/lib.py": "from scratchqa.backend import sigmoid"}
    before = contents(write(folder, odd))
    assert "notes/broken.ipynb cannot be read, so it is left as it is." in upgraded(folder)
    after = contents(folder)
    worked = json.loads(before["points.json"]).keys() | {path.stem for path in lessons}
    own = [name for name in before if Path(name).stem in worked and name[0] != "."]
    own += [*odd, *(name for name in before if "my_layers" in name)]
    assert all(before[name] == after.get(f".backup/{name}", after[name]) for name in own)
    assert sum(before[name] != after[name] for name in own) > 20
    assert all(before[name] == after[name] for name in odd)
    assert not [name for name in after if name.endswith(".new")]
    upgraded(folder)
    assert contents(folder) == after


@pytest.mark.parametrize("stride", [47, pytest.param(3, marks=pytest.mark.slow)])
@pytest.mark.parametrize("specimen", OLDER)
def test_an_upgrade_that_is_stopped_at_any_write_is_finished_by_the_next(
    specimen, stride, unpack, monkeypatch
):
    def stopping_at(last):
        writes = count(1)

        def replace(draft, path):
            if next(writes) == last:
                raise KeyboardInterrupt
            return rename(draft, path)

        return replace

    monkeypatch.setattr("os.fsync", lambda _: None)
    upgraded(whole := unpack(specimen))
    rename = Path.replace
    for last in count(stride, stride):
        folder = unpack(specimen, str(last))
        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", stopping_at(last))
            try:
                upgraded(folder)
                break
            except KeyboardInterrupt:
                assert migration.needs_upgrade(folder / "course.toml")
        upgraded(folder)
        assert contents(folder) == contents(whole)
    assert last > stride


def test_a_backup_is_never_replaced(tmp_path):
    for note in ("# one", "# two"):
        write(tmp_path, {"a.py": f"import scratchqa.normal  {note}"})
        migration.upgrade_files(tmp_path)
    assert sorted(text[-3:] for text in contents(tmp_path / ".backup").values()) == [b"one", b"two"]


def test_a_folder_of_format_1_gets_each_lesson_once_and_keeps_the_one_that_was_worked_in(unpack):
    folder = unpack("format-1")
    worked = folder / "lessons" / "07_lstm.ipynb"
    mine = worked.read_text("utf-8").replace("SEED = 0", "SEED = 5")
    worked.write_text(mine, "utf-8")
    assert "It is now lesson 9" in "".join(upgraded(folder))
    names = sorted(path.name[3:] for path in folder.glob("lessons/*.ipynb"))
    assert len(names) == len(set(names)) == len(LESSONS)
    assert worked.read_text("utf-8") == mine.replace("layers.lstm.", "layers.recurrent.lstm.")
    assert "(07_lstm.ipynb)" in (folder / "lessons" / "README.md").read_text("utf-8")
    assert "`layer_norm.py` | derive" in (folder / "xnet" / "README.md").read_text("utf-8")


@pytest.mark.slow
def test_an_instructors_older_files_are_upgraded_in_memory_and_a_changed_one_is_stale(
    unpack, course, tmp_path
):
    swish = (unpack("solved-2") / "extra" / "swish.py").read_text("utf-8")
    files = {
        "plan.toml": 'format = 2\n[exercises]\n"swish.py" = 3',
        "swish.py": swish.replace("scratchqa.backend", "gates"),
        "gates.py": "from scratchqa.backend import sigmoid",
    }
    write(tmp_path, files)
    assert "the solution 3" in course("validate", "--config", "plan.toml")
    assert "extra/swish.py is stale" in course("start", "course", "--config", "plan.toml")
    assert all(Path(name).read_text() == text for name, text in files.items())


def test_feedback_on_an_older_submission_has_the_students_own_line_numbers(unpack):
    source = "from scratchqa.backend import (\n    Array,\n    sigmoid,\n)\n1 +"
    plan = Plan.read(None)
    tanh = next(exercise for exercise in plan.points if exercise.name == "tanh")
    assert "line 5" in plan.result(tanh, Submission.of({"tanh.py": source})).marks[0].feedback


def test_a_file_keeps_its_bytes_and_its_mode(tmp_path):
    start, end = b"\xef\xbb\xbffrom scratchqa.backend import Array", b"  # caf\xe9\r\nx = (\r\n"
    (file := tmp_path / "a.py").write_bytes(start + b", sigmoid" + end)
    file.chmod(0o750)
    mode = file.stat().st_mode
    migration.upgrade_files(tmp_path)
    assert file.read_bytes() == start + b"\r\nfrom scratchqa.functions import sigmoid" + end
    assert file.stat().st_mode == mode


TRAIN = 'scratchqa.train("mt-hcnn", data, settings=settings)\n'
TABLE = "from scratchqa.layers.table import LIBRARY, LayerTable\n"
REWRITES = [
    (
        "if x:\n    from scratchqa.backend import (  # why\n        Array, sigmoid as s,\n    )\n",
        "if x:\n    from scratchqa.backend import Array\n"
        "    from scratchqa.functions import sigmoid as s  # why\n",
    ),
    ("from scratchqa.layers.linear import Linear", "from scratchqa.layers import Linear"),
    ("from scratchqa.layers import draw", "from scratchqa.layers import random_arrays as draw"),
    ("from scratchqa.normal import *", "from scratchqa.functions import *"),
    ("%time scratchqa.normal.normal_cdf(x)", "%time scratchqa.functions.normal_cdf(x)"),
    ("scratchqa.course.capstone.timetable(9, 0)", "scratchqa.course.timetable(9, 0)"),
    (
        TABLE + "def __init__(self, n, layers: LayerTable = LIBRARY):\n"
        "    self.a = layers[Scan](n, layers=layers)  # layers[Scan]\nlayers[n]",
        "\ndef __init__(self, n):\n    self.a = Scan(n)  # layers[Scan]\nlayers[n]",
    ),
    (
        TABLE + "def __init__(\n    self,\n    layers: LayerTable = LIBRARY,\n):\n"
        "    super().__init__(layers)",
        "\ndef __init__(\n    self,\n):\n    super().__init__()",
    ),
    (
        "Conv2D(1, f(2), margins=margins).margins  # margins",
        "Conv2D(1, f(2), padding=margins).padding  # margins",
    ),
    (
        "class Conv2D:\n def __init__(self, margins): self.margins = margins\n def padding(x): ...",
        "class Conv2D:\n def __init__(self, padding): self.margins = padding\n def padding(x): ...",
    ),
    (TRAIN + '{"l1": 0, "wrongs": 2}', TRAIN + '{"lambda_adversary": 0, "negatives": 2}'),
    (TRAIN + '{"preset": "paper"}', TRAIN + '{"preset": "large"}'),
    ("!scratchqa train xnet --set preset=paper", "!scratchqa train xnet --set preset=large"),
    (
        TRAIN + "m = t.model.eval()\nm.shared(batch.meetings), t.model.encoder, m.settings",
        TRAIN + "m = t.model.eval()\nm.network.shared(batch.pairs), t.model.network.encoder, "
        "m.settings",
    ),
    (
        TRAIN + "t.model.domain_losses",
        TRAIN + "t.model.loss.domain_losses",
    ),
    (
        "m.scoring_batches(f(a, b))[0]",
        "[m.batch(data, pairs) for data in [f(a, b)] "
        "for pairs in m.scoring_batches(data, m.scoring_words)][0]",
    ),
    (
        "class A(Network):\n  def backward(self, back, d_loss):\n    d, _ = back.loss(d_loss)",
        "class A(Network):\n  def backward(self, back, d_column):\n    d = d_column[:, 0]",
    ),
    (
        "class A(Network):\n  def backward(self, saved, g):\n    d = saved.loss(g)[0]",
        "class A(Network):\n  def backward(self, saved, g):\n    d = (g[:, 0], None)[0]",
    ),
]
UNTOUCHED = [
    "class A(Layer):\n  def backward(self, back, d_loss):\n    d, _ = back.loss(d_loss)",
    "# from scratchqa.backend import sigmoid",
    "from scratchqa.backend import (Array,  # mine\n  array_module)",
    "layers = SimpleNamespace(linear=1)\nlayers.linear, self.layers.linear",
    "class Conv2D:\n    def __init__(self, padding):\n        self.margins = padding",
    'train("transformer", data, settings={"preset": "paper"})',
    'settings = {"l1": 0.5, "penalty": "l2"}',
    TRAIN + "self.meetings(a, b), self.model.encoder, mine.encoder",
]


@pytest.mark.parametrize(("old", "new"), REWRITES + [(text, text) for text in UNTOUCHED])
def test_only_what_an_earlier_release_named_is_rewritten_and_only_once(old, new):
    assert upgraded_source(old) == new == upgraded_source(new)


def test_every_name_that_moved_leads_to_one_that_exists():
    for old in _MOVED:
        package, _, name = f"scratchqa.{old}".rpartition(".")
        names = {}
        exec(upgraded_source(f"from {package} import {name}"), names)
        assert name in names


def test_nothing_in_a_new_folder_is_rewritten(start):
    before = contents(folder := start())
    assert not migration.upgrade_files(folder)
    assert contents(folder) == before
