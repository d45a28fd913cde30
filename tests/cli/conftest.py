import pytest

from scratchqa.cli import main


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run a command as the shell would. Returns its status, output and errors."""

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["scratchqa", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run
