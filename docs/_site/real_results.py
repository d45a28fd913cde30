"""A Sphinx extension that shows the recorded results of real data, for the cells tagged `real`.

The site runs the lessons on the sample, which is too small to make every point. The records are in
lessons/real, and `python -m tests.lessons.record` writes them.
"""

import json
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

from nbformat import v4
from sphinx.application import Sphinx

RECORDS = Path(__file__).parents[2] / "lessons" / "real"
ON_THE_SAMPLE = "*The outputs on this page are the sample's, unless they are labelled as real.*"
FOLD = {
    "code_prompt_show": "Show the same on the sample",
    "code_prompt_hide": "The same on the sample",
}


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("source-read", add_results)
    return {"parallel_read_safe": True}


def add_results(app: Sphinx, name: str, source: list[str]) -> None:
    if (path := RECORDS / f"{Path(name).name}.json").exists():
        notebook = json.loads(source[0])
        notebook["cells"] = list(with_results(notebook["cells"], json.loads(path.read_bytes())))
        source[0] = json.dumps(notebook)


def with_results(cells: list[Any], record: dict[str, Any]) -> Iterator[Any]:
    """A `real` cell is there twice: with its record, and then run on the sample, and folded."""
    label = f"**Real results.** `REAL = True` moves the lesson to {record['data']}, and gives:"
    places = count()
    for cell in cells:
        place = next(places) if cell["cell_type"] == "code" else None
        if place == 0:
            yield v4.new_markdown_cell(ON_THE_SAMPLE)
        if "real" not in cell["metadata"].get("tags", ()):
            yield cell
            continue
        outputs = [v4.new_output("display_data", {"text/markdown": label})]
        outputs += record["outputs"][str(place)]
        yield cell | {"metadata": {"tags": ["skip-execution"]}, "outputs": outputs}
        folded = {"tags": ["remove-input", "hide-output"], "mystnb": FOLD}
        yield v4.new_code_cell("".join(cell["source"]), metadata=folded)
    if record["outputs"]:
        for name, credit in record["credits"].items():
            yield v4.new_markdown_cell(f"*The real data is {name}: {credit}.*")
