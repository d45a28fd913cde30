"""The handouts' experiments run, and depend on every gradient that a student writes."""

import re
import runpy
import sys
import warnings
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from safetensors.numpy import load_file

from scratchqa import Index, ReadingExample, load_data
from scratchqa.course.exercises.catalogue import ASSIGNMENTS, HANDOUTS
from scratchqa.course.exercises.kinds import Derive, Rewrite
from scratchqa.course.exercises.starters import library_starter
from scratchqa.course.student.finished_layers import written_layers
from scratchqa.data import PlainText
from scratchqa.pipelines import stages
from scratchqa.utils import nests
from tests.course.solutions import solution, table, write
from tests.small import SMALL, train_small

SAMPLES = {"wikiqa": "sample", "mrpc": "sample-pairs", "scitldr": "sample-documents"}
SAMPLES |= {"sgd-buses-small": "sample-hire", "sgd-flights": "sample-repairs"}
SAMPLES |= dict.fromkeys(["squad", "xquad.jsonl", "tinyshakespeare"], "sample-reading")
SAMPLES |= {"squad-sentences": "sample"}
IN_PROGRAMS = "marginal_likelihood", "dora", "distillation_loss"  # which no `train` command uses


def cut_short(command, cli):
    """A handout's `train` command, with a small model and a few sample examples."""
    words = command.split()
    sizes = SMALL.get(words[1], {}) | {"epochs": 2}
    if words[1] == "generator" and "squad" in words:
        sizes |= {"rank": 2, "batch_size": 2}  # LoRA's `down` has no gradient in the first step
    for place, word in enumerate(words):
        if word in SAMPLES:
            examples = cli("data", SAMPLES[word], "--jsonl")[1].splitlines(keepends=True)
            words[place] = f"{word}.jsonl"
            Path(words[place]).write_text("".join(examples[:6]))
    words += [f"--set={key}={value}" for key, value in sizes.items()]
    return [*words, "--dev", words[3], "--vectors", "random", "--overwrite"]


def commands(assignment, cli):
    """Those that train on the student's layers."""
    handout = Path(assignment, "README.md").read_text()
    return [cut_short(line, cli) for line in re.findall(r"scratchqa (train .*--layers.*)", handout)]


@pytest.fixture
def solve(start, torch, request):
    """Go into a new folder. Returns a function that solves an assignment there."""

    def solved(assignment):
        for exercise in ASSIGNMENTS[assignment]:
            files = solution(exercise)
            if type(exercise) is Rewrite:  # without the other layers of its file in the library
                files = {f"{exercise.name}.py": library_starter(exercise.right, removed=())}
            write(Path(assignment), files)
            request.addfinalizer(lambda name=exercise.name: sys.modules.pop(name, None))

    start()
    return solved


@pytest.fixture
def program(monkeypatch, capsys):
    """Run a file as Python would. Returns what it printed."""

    def run(file, *arguments):
        monkeypatch.syspath_prepend(Path(file).parent.resolve())
        monkeypatch.setattr("sys.argv", [file, *arguments])
        runpy.run_path(file, run_name="__main__")
        return capsys.readouterr().out

    return run


def gradients_of(exercise):
    """The places of the inputs that have a gradient, and the names of the layer's own weights."""
    layer, inputs = exercise.right.example(np.random.default_rng(0))
    places = [n for n, x in enumerate(inputs) if nests.flattened(x).size]
    return places + [name for name, p in layer.parameters().items() if p.trainable]


def corrupted(backward, gradient):
    def wrong(self, saved, d_y):
        if isinstance(gradient, str):
            if not (parameter := self.parameters()[gradient]).trainable:
                return backward(self, saved, d_y)
            before, d_x = parameter.grad.copy(), backward(self, saved, d_y)
            parameter.grad = before - 1000 * (parameter.grad - before)
            return d_x
        if not isinstance(d_x := backward(self, saved, d_y), tuple):
            return -1000 * d_x
        return tuple(-1000 * d if n == gradient else d for n, d in enumerate(d_x))

    return wrong


@pytest.mark.parametrize("assignment", [name for name in ASSIGNMENTS if name != "capstone"])
@pytest.mark.slow
def test_corrupting_any_gradient_changes_what_the_handouts_commands_learn(
    assignment, cli, solve, monkeypatch
):
    solve(assignment)

    def weights(command):
        status, _, said = cli(*command)
        assert status == 0, said
        assert "fails its gradient check" not in said
        [file] = Path(command[command.index("--out") + 1]).glob("weights-*")
        return nests.flattened(dict(sorted(load_file(file).items())))

    right = [(command, weights(command)) for command in commands(assignment, cli)]

    # From here on, the student's files are read once, and are not checked again for each run.
    own, _ = written_layers(Path(assignment))
    monkeypatch.setattr(sys.modules["scratchqa.cli.train"], "own_layers", lambda _: own)
    monkeypatch.setattr("scratchqa.training.run.review", lambda *_: None)
    assert all(np.array_equal(weights(command), before) for command, before in right)
    for exercise in (e for e in ASSIGNMENTS[assignment] if e.name not in IN_PROGRAMS):
        classes = vars(sys.modules[exercise.name]) if isinstance(exercise, Derive) else {}
        cls = (classes or {cls.__name__: cls for cls in own})[exercise.right.__name__]
        for gradient in gradients_of(exercise):
            with monkeypatch.context() as patch:
                patch.setattr(cls, "backward", corrupted(cls.backward, gradient))
                changed = (not np.array_equal(weights(c), before) for c, before in right)
                assert any(changed), (exercise.name, gradient)


@pytest.mark.slow
def test_the_late_model_learns_by_either_loss(solve, program):
    solve("answering")
    said = program("answering/late_model.py", "sample")
    marginal, listwise = map(float, re.search(r"MAP +(\S+) +(\S+)", said).groups())
    assert min(marginal, listwise) > 0.6


@pytest.mark.slow
def test_the_small_llama_learns_from_a_teacher_and_by_either_adapter(solve, program, monkeypatch):
    def sample(name, split):
        notes = PlainText.of(name, "To be, or not to be. " * 50)
        return load_data("sample-reading", split) if name == "squad" else notes

    solve("generator")
    monkeypatch.setattr("scratchqa.load_data", sample)
    said = program("generator/small_llama.py", "--steps", "10")
    _, _, distilled, unadapted, lora, dora = map(float, re.findall(r"dev loss (\S+)", said))
    assert distilled < np.log(256) - 1
    assert max(lora, dora) < unadapted
    assert lora != dora


@pytest.mark.slow
def test_each_stage_of_the_capstone_goes_into_the_system_as_its_handout_says(
    solve, program, cli, monkeypatch
):
    def load(name, **options):
        loaded.append(name)
        return real_load(name, **options)

    def measured(source):
        Path("capstone/my_system.py").write_text(source)
        program("capstone/my_system.py", "sample-reading", "dev", "--questions", "4")
        return table("runs/capstone-dev.csv", "question").values()

    solve("capstone")
    train_small("reader", out="default")
    for stage, default in {"retriever": "bm25", "reranker": "none", "reader": "default"}.items():
        monkeypatch.setitem(Index.__init__.__kwdefaults__, stage, default)
    loaded, real_load = [], stages.load
    monkeypatch.setattr(stages, "load", load)
    handout, starter = (Path("capstone", f).read_text() for f in ("README.md", "my_system.py"))
    starter = starter.replace("import argparse", "from my_model import MyModel\nimport argparse")
    baseline = "super().__init__(documents)"

    rows = re.findall(r"`scratchqa (train .* --out (\S+))` \| `(.*)` \|", handout)
    assert len(rows) == 4
    for command, folder, line in rows:
        assert cli(*cut_short(command, cli))[0] == 0
        with warnings.catch_warnings(action="ignore"):  # of a generator with no reranker
            assert len(measured(starter.replace(baseline, line))) == 4
        assert folder in loaded

    method = re.search(r"```python\n(.*?)```", handout, re.DOTALL)[1].replace("0.5", "1")
    rows = measured(starter.replace(baseline, f"{baseline}\n{method}"))
    assert not any(row["yours"] for row in rows)
    assert any(row["baseline"] for row in rows)


@pytest.fixture(scope="module")
def measurement():
    return SimpleNamespace(**runpy.run_path(HANDOUTS / "capstone.py.txt"))


@pytest.mark.parametrize(
    ("right", "found", "reranked", "answer", "f1", "outcome"),
    [
        (["at nine"], "a", "a", "nine", 2 / 3, "right"),
        ([], "a", "a", None, 1, "right"),
        ([], "a", "a", "nine", 0, "wrongly answered"),
        (["nine"], "bc", "bc", None, 0, "lost by the search"),
        (["nine"], "abcde", "bcdea", "six", 0, "lost by the reranker"),
        (["nine"], "abcde", "bcdae", None, 0, "wrongly declined"),
        (["nine"], "a", "a", "six", 0, "wrongly read"),
    ],
)
def test_the_capstone_blames_the_first_stage_that_failed(
    right, found, reranked, answer, f1, outcome, measurement
):
    def hits(sources):
        return [SimpleNamespace(source=source) for source in sources]

    reply = SimpleNamespace(answer=answer, passages=hits(reranked))
    system = SimpleNamespace(ask=lambda _: reply, search=lambda *_: hits(found))
    example = ReadingExample("When?", "We open at nine.", right)
    assert measurement.judged(system, example, "a") == (answer, pytest.approx(f1), outcome)
    assert outcome in measurement.OUTCOMES


def test_the_capstones_dev_and_test_questions_share_no_passage(measurement):
    (documents, dev), (_, test) = (
        measurement.documents_and_questions("sample-reading", split, 1000)
        for split in ("dev", "test")
    )
    assert len(dev) + len(test) == len(load_data("sample-reading", "test").examples)
    assert {source for _, source in dev}.isdisjoint(source for _, source in test)
    assert all(documents[source] == example.passage for example, source in dev + test)


def test_the_capstones_interval_is_about_two_standard_errors_to_each_side(measurement):
    leads = np.tile([0.0, 1.0], 200)  # whose mean has a standard error of 0.025
    assert measurement.interval(leads) == pytest.approx([0.451, 0.549], abs=0.005)
