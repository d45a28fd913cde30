"""The notebooks as handed out, and with their solutions pasted in."""

import json
import linecache
import re
from itertools import count
from pathlib import Path

FOLDER = Path(__file__).parents[2] / "lessons"
LESSONS = [path.stem for path in sorted(FOLDER.glob("*.ipynb"))]
_numbers = count()


def code_cells(lesson, solved=False, seed=0, folder=FOLDER):
    cells = json.loads((folder / f"{lesson}.ipynb").read_bytes())["cells"]
    code = [cell for cell in (_solved(cells) if solved else cells) if cell["cell_type"] == "code"]
    return ["".join(cell["source"]).replace("SEED = 0", f"SEED = {seed}") for cell in code]


def paste_solutions(path):
    """Work a notebook as a learner would, and save it."""
    notebook = json.loads(path.read_bytes())
    notebook["cells"] = list(_solved(notebook["cells"]))
    path.write_text(json.dumps(notebook, indent=1), "utf-8")
    return path


def _solved(cells):
    for number, cell in enumerate(cells):
        if "exercise" in cell["metadata"].get("tags", ()):
            below = "".join(cells[number + 1]["source"])
            cell = cell | {"source": re.search("Solution.*```python\n(.*)```", below, re.DOTALL)[1]}
        yield cell


def answers(lesson):
    """The code in the folded answer to each "Try it"."""
    cells = json.loads((FOLDER / f"{lesson}.ipynb").read_bytes())["cells"]
    prompts = [text for c in cells if "**Try it.**" in (text := "".join(c["source"]))]
    return [re.search("Answer.*```python\n(.*)```", text, re.DOTALL)[1] for text in prompts]


def run(cells, names=None):
    """Run cells without a kernel. Returns their variables."""
    names = names or {"__name__": "__main__"}
    for number, cell in zip(_numbers, cells):
        lines = cell.splitlines(keepends=True)  # as IPython does, so that the source can be found
        linecache.cache[f"<cell {number}>"] = len(cell), None, lines, f"<cell {number}>"
        exec(compile(cell, f"<cell {number}>", "exec"), names)
    return names
