"""A learner who solves a lesson in a kernel of its own, and then runs its "Try it"."""

import re
from typing import NamedTuple

from tests.lessons.notebooks import FOLDER, answers, code_cells

_CLAIMS = """
import sys
sys.path.append({root!r})
from tests.lessons.{module} import {name}
{name}(**globals())
"""


class Outputs(NamedTuple):
    """For each cell, the list of its outputs."""

    cells: list
    answers: list
    seconds: float  # of processor time, up to the lesson's last cell

    @property
    def all(self):
        return [output for outputs in self.cells + self.answers for output in outputs]

    @property
    def printed(self):
        return "".join(output.get("text", "") for output in self.all)


def executed(cells, here):
    """Each cell's outputs. An error in one is raised here."""
    import nbclient
    from nbformat import v4

    notebook = v4.new_notebook(cells=[v4.new_code_cell(cell) for cell in cells])
    nbclient.execute(notebook, str(here), kernel_name="python3", coalesce_streams=True)
    return [cell.outputs for cell in notebook.cells]


def solve(lesson, here, seed=0, real=False):
    """Work the copy in the folder `here`. It fails unless the lesson goes as its text says."""
    cells = code_cells(lesson, solved=True, seed=seed, folder=here)
    cells[0] = cells[0].replace("REAL = False", f"REAL = {real}")
    module = "real_claims" if real else "claims"
    claims = _CLAIMS.format(root=str(FOLDER.parent), module=module, name=lesson[3:])
    clock = "import time\nprint(time.process_time())"
    found = executed([*cells, clock, *answers(lesson), claims], here)
    (seconds,), *of_answers, _ = found[len(cells) :]
    outputs = Outputs(found[: len(cells)], of_answers, float(seconds.text))

    exercises = sum("@your_turn" in cell for cell in cells)
    assert outputs.printed.count("goes on with your ") == exercises > 0, lesson
    assert any("image/png" in output.get("data", ()) for output in outputs.all), lesson
    assert all(map(shows_something, outputs.answers)), f'A "Try it" of {lesson} shows nothing.'
    return outputs


def shows_something(outputs):
    return any(o.get("data") or (o.get("name") == "stdout" and o["text"].strip()) for o in outputs)


def layers_used(outputs):
    """The names of the learner's layers that the lesson's models say that they ran."""
    return set(re.findall(r"\w+", " ".join(re.findall("Using your (.*)", outputs.printed))))
