"""Generate the notebooks from their sources: python lessons/build.py"""

from pathlib import Path

import jupytext
import nbformat

HERE = Path(__file__).parent
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


def notebook(source: Path) -> nbformat.NotebookNode:
    """The same source always gives the same file."""
    built = jupytext.read(source, fmt="py:percent")
    built.metadata = nbformat.from_dict({"kernelspec": KERNEL, "language_info": {"name": "python"}})
    for number, cell in enumerate(built.cells):
        cell.id = f"cell-{number}"
        cell.metadata = nbformat.from_dict({k: v for k, v in cell.metadata.items() if k == "tags"})
    return built


if __name__ == "__main__":
    for source in sorted(HERE.glob("sources/*.py")):
        nbformat.write(notebook(source), HERE / f"{source.stem}.ipynb")
