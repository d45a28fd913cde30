"""The handouts' experiments depend on every gradient that a student writes."""

import re
import sys
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

from scratchqa.course.exercises.catalogue import ASSIGNMENTS, MODEL_FILES
from scratchqa.course.exercises.kinds import Derive
from scratchqa.course.student.finished_layers import written_layers
from scratchqa.utils import nests
from tests.course.solutions import solution, write
from tests.small import SMALL

SAMPLES = {"wikiqa": "sample", "mrpc": "sample-pairs", "scitldr": "sample-documents"}
SAMPLES |= {"sgd-buses-small": "sample-hire", "sgd-flights": "sample-repairs"}


def commands(assignment, cli):
    """The handout's commands that train on the student's layers, on a few sample examples."""
    for line in re.findall(
        r"scratchqa (train .*--layers.*)", Path(assignment, "README.md").read_text()
    ):
        words = line.split()
        for place, word in enumerate(words):
            if word in SAMPLES:
                examples = cli("data", SAMPLES[word], "--jsonl")[1].splitlines(keepends=True)
                words[place] = f"{word}.jsonl"
                Path(words[place]).write_text("".join(examples[:6]))
        sizes = SMALL.get(words[1], {}) | {"epochs": 2}
        words += [f"--set={key}={value}" for key, value in sizes.items()]
        yield [*words, "--dev", words[3], "--vectors", "random", "--overwrite"]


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


@pytest.mark.parametrize("assignment", MODEL_FILES)
@pytest.mark.slow
def test_corrupting_any_gradient_changes_what_the_handouts_commands_learn(
    assignment, cli, torch, tmp_path, monkeypatch, request
):
    assert cli("course", "start", tmp_path)[0] == 0
    monkeypatch.chdir(tmp_path)
    for exercise in ASSIGNMENTS[assignment]:
        write(tmp_path / assignment, solution(exercise))
        request.addfinalizer(lambda name=exercise.name: sys.modules.pop(name, None))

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
    for exercise in ASSIGNMENTS[assignment]:
        classes = vars(sys.modules[exercise.name]) if isinstance(exercise, Derive) else {}
        cls = (classes or {cls.__name__: cls for cls in own})[exercise.right.__name__]
        for gradient in gradients_of(exercise):
            with monkeypatch.context() as patch:
                patch.setattr(cls, "backward", corrupted(cls.backward, gradient))
                changed = (not np.array_equal(weights(c), before) for c, before in right)
                assert any(changed), (exercise.name, gradient)
