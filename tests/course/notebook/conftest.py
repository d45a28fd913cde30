import pytest

from tests.course.notebook.tanh_cells import IMPORTS
from tests.lessons.notebooks import run


@pytest.fixture
def notebook(tmp_path, monkeypatch, capsys):
    """Run cells in one notebook, whose variables are its `names`. Returns what they printed."""
    monkeypatch.chdir(tmp_path)

    def run_cells(*cells):
        run(cells, run_cells.names)
        return capsys.readouterr().out

    run_cells.names = run([IMPORTS])
    return run_cells
